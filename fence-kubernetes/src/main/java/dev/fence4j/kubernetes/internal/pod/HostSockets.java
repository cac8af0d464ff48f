package dev.fence4j.kubernetes.internal.pod;

import dev.fence4j.kubernetes.internal.cluster.Cluster;
import dev.fence4j.kubernetes.internal.link.Copiers;
import dev.fence4j.kubernetes.internal.link.Link;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;

/**
 * Listens in the launch's folder as the launcher would, for {@code server.c} and {@code ports.c},
 * and passes each connection on to the pod.
 */
final class HostSockets implements Closeable {
  private static final int BACKLOG = 1_024;
  private static final Duration PAUSE_AFTER_ERROR = Duration.ofMillis(100);

  private final PodBoundary pod;
  private final List<ServerSocketChannel> listeners = new ArrayList<>();

  /**
   * The streams that have arrived of each client's next command. Only the accepting thread uses it.
   */
  private final Map<Long, Map<Character, SocketChannel>> waiting = new HashMap<>();

  private interface Handler {
    void take(SocketChannel client) throws IOException;
  }

  HostSockets(PodBoundary pod) throws IOException {
    this.pod = pod;
    listen(pod.launch.commandSocket(), this::takeForCommand);
    if (pod.launch.isSession()) {
      listen(
          pod.launch.portSocket(),
          client ->
              Cluster.THREADS.execute(
                  () -> Copiers.bothWays(client, pod.link.open(Link.PORTS), Cluster.THREADS)));
    }
  }

  private void listen(Path path, Handler handler) throws IOException {
    ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    listeners.add(listener);
    try {
      listener.bind(UnixDomainSocketAddress.of(path), BACKLOG);
    } catch (IOException e) {
      close();
      throw e;
    }
    Cluster.THREADS.execute(
        () -> {
          while (listener.isOpen()) {
            acceptOne(listener, handler);
          }
        });
  }

  private static void acceptOne(ServerSocketChannel listener, Handler handler) {
    SocketChannel client = null;
    try {
      client = listener.accept();
      handler.take(client);
    } catch (IOException closedOrOutOfDescriptors) {
      if (client != null) {
        Copiers.close(client);
      } else if (listener.isOpen()) {
        LockSupport.parkNanos(PAUSE_AFTER_ERROR.toNanos());
      }
    }
  }

  /**
   * A greeting has the connection's kind, and in its second half a number that tells the clients
   * apart.
   */
  private void takeForCommand(SocketChannel client) throws IOException {
    ByteBuffer greeting = ByteBuffer.allocate(RemoteCommand.GREETING_BYTES);
    if (client.read(greeting) != greeting.capacity()) {
      throw new EOFException();
    }
    char kind = (char) greeting.get(0);
    long sender = greeting.getLong(Long.BYTES);
    if (kind == RemoteCommand.PING) {
      Cluster.THREADS.execute(() -> answerPing(client));
    } else if (kind == RemoteCommand.CHANNEL || kind == RemoteCommand.SPAWNED) {
      Map<Character, SocketChannel> streams =
          Objects.requireNonNullElse(waiting.remove(sender), Map.of());
      Cluster.THREADS.execute(
          new RemoteCommand(pod, streams, client, kind == RemoteCommand.SPAWNED));
    } else {
      waiting.computeIfAbsent(sender, key -> new LinkedHashMap<>()).put(kind, client);
    }
  }

  private void answerPing(SocketChannel client) {
    try (client) {
      if (RemoteCommand.isServed(pod)) {
        client.write(ByteBuffer.allocate(1));
      }
    } catch (IOException gone) {
      // Nobody is waiting for the answer.
    }
  }

  @Override
  public void close() {
    listeners.forEach(Copiers::close);
  }
}
