package dev.fence4j.kubernetes.internal.pod;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.spi.Caller;
import dev.fence4j.kubernetes.internal.cluster.Cluster;
import dev.fence4j.kubernetes.internal.link.Channel;
import dev.fence4j.kubernetes.internal.link.Copiers;
import dev.fence4j.kubernetes.internal.link.Link;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Carries one command between its client and the pod's command server. It passes on what {@code
 * shim.c} says, but holds the exit status back until the output and the files have arrived.
 */
final class RemoteCommand implements Runnable {
  static final int GREETING_BYTES = 16;

  /** The kinds of connection, as in {@code server.c}. */
  static final char INPUT = 'i';

  static final char CHANNEL = 'c';
  static final char PING = 'p';

  /**
   * The channel of a {@link SpawnedClient}. The path of the command's control socket comes first.
   */
  static final char SPAWNED = 'j';

  private static final int KILLED = 137;
  private static final int MAX_REPORTS = 8_192;

  /** As much of a script as needs no credit. */
  private static final int FIRST_PART = 64 << 10;

  private static final Pattern NUMBER = Pattern.compile("\0number\0(\\d+)\0");

  private final PodBoundary pod;
  private final Map<Character, SocketChannel> streams;
  private final SocketChannel client;
  private final boolean isSpawned;

  /** Where the shim's messages go: a spawned client's control socket, and then the client. */
  private final Deque<SocketChannel> hearers = new ArrayDeque<>();

  private final List<Channel> outputs = new ArrayList<>();
  private volatile boolean isStopped;

  RemoteCommand(
      PodBoundary pod,
      Map<Character, SocketChannel> streams,
      SocketChannel client,
      boolean isSpawned) {
    this.pod = pod;
    this.streams = streams;
    this.client = client;
    this.isSpawned = isSpawned;
    hearers.add(client);
  }

  /**
   * Whether the command server answers. If not, this waits until the boundary's end is understood.
   */
  static boolean isServed(PodBoundary pod) {
    Channel channel = open(pod, PING);
    try {
      if (channel.in.read() >= 0) {
        return true;
      }
    } catch (IOException lost) {
      // The boundary is ending too.
    } finally {
      channel.close();
    }
    pod.ended.join();
    return false;
  }

  private static Channel open(PodBoundary pod, char kind) {
    Channel channel = pod.link.open(Link.COMMANDS);
    send(ByteBuffer.allocate(GREETING_BYTES).put((byte) kind).array(), 0, GREETING_BYTES, channel);
    return channel;
  }

  @Override
  public void run() {
    try {
      byte[] script = receiveScript();
      if (!pod.admitCommand()) {
        throw new IOException("the launch is closed or was already spawned");
      }
      pod.files.sendOwnFiles();
      Channel shim = connect(script);
      try {
        follow(shim, launchIdIn(script));
      } finally {
        shim.close();
      }
    } catch (IOException | InterruptedException e) {
      tell(("fence: cannot start the command: " + e.getMessage() + "\n").getBytes(UTF_8));
      streams.values().forEach(Copiers::close);
    } finally {
      hearers.forEach(Copiers::close);
    }
  }

  /** Reads the command's script, having connected to its control socket if it has one. */
  private byte[] receiveScript() throws IOException {
    DataInputStream in = new DataInputStream(Channels.newInputStream(client));
    if (isSpawned) {
      hearers.addFirst(SocketChannel.open(UnixDomainSocketAddress.of(in.readUTF())));
    }
    return in.readNBytes(Integer.reverseBytes(in.readInt()));
  }

  /** The first such words are the directive's, since they come before any that a user wrote. */
  private String launchIdIn(byte[] script) {
    String own = pod.launch.pod().launchId();
    Matcher number = NUMBER.matcher(new String(script, ISO_8859_1));
    return new Caller(Optional.empty(), number.find() ? Long.parseLong(number.group(1)) : 0)
        .launchId(own)
        .orElse(own);
  }

  /**
   * Returns the shim's channel. The server gives a command the streams that came just before it.
   */
  private Channel connect(byte[] script) {
    int first = Math.min(script.length, FIRST_PART);
    List<Runnable> copiers = new ArrayList<>();
    Channel shim =
        pod.link.together(
            () -> {
              streams.forEach((kind, socket) -> copiers.add(openStream(kind, socket)));
              Channel channel = open(pod, CHANNEL);
              ByteBuffer size = ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
              send(size.putInt(script.length).array(), 0, Integer.BYTES, channel);
              send(script, 0, first, channel);
              return channel;
            });
    copiers.forEach(Cluster.THREADS::execute);
    Cluster.THREADS.execute(
        () -> {
          send(script, first, script.length, shim);
          Copiers.toPod(client, shim);
        });
    return shim;
  }

  /** Opens a channel for one of the command's streams, and returns the task that copies it. */
  private Runnable openStream(char kind, SocketChannel socket) {
    Channel channel = open(pod, kind);
    if (kind != INPUT) {
      channel.endWriting();
      outputs.add(channel);
    }
    return () -> copy(kind, socket, channel);
  }

  private static void send(byte[] bytes, int from, int to, Channel channel) {
    try {
      channel.out.write(bytes, from, to - from);
    } catch (IOException refused) {
      // Reading it then ends at once.
    }
  }

  private static void copy(char kind, SocketChannel socket, Channel channel) {
    if (kind == INPUT) {
      Copiers.toPod(socket, channel);
    } else {
      Copiers.fromPod(channel, socket);
    }
    Copiers.close(socket);
  }

  private void follow(Channel shim, String launchId) throws InterruptedException {
    InputStream in = new BufferedInputStream(shim.in);
    boolean hasStarted = passText(in);
    if (hasStarted) {
      tell(new byte[1]);
      if (isSpawned) {
        // Not sooner, or a signal could land in the middle of the script.
        SocketChannel control = hearers.getFirst();
        Cluster.THREADS.execute(() -> passOrders(control, shim));
      }
    }
    int status = hasStarted && passText(in) ? next(in) : -1;
    for (Channel output : outputs) {
      output.awaitTheRest();
    }
    if (!pod.launch.isSession()) {
      pod.endTree();
      pod.ended.join();
    } else if (hasStarted && (status >= 0 || isServed(pod)) && !pod.collect(launchId)) {
      pod.ended.join();
      // The core explains a kill by itself.
      pod.failure()
          .filter(cause -> status != KILLED && status >= 0)
          .ifPresent(pod.report(launchId)::lost);
    }
    if (hasStarted) {
      tell(pod.ended.isDone() ? pod.reports().replace('\0', ' ').getBytes(UTF_8) : new byte[0]);
      byte code = (byte) (status < 0 ? KILLED : status);
      // The 1 tells a spawned client that it was stopped, so it need not wait for a stalled reader.
      tell(isStopped ? new byte[] {0, code, 1} : new byte[] {0, code});
    }
  }

  /** The core sends a signal's number to stop the command, or ends its stream to kill it. */
  private void passOrders(SocketChannel control, Channel shim) {
    try (OutputStream out = shim.out) {
      for (ByteBuffer order = ByteBuffer.allocate(1); control.read(order.clear()) > 0; ) {
        isStopped = true;
        out.write(order.get(0));
      }
      isStopped = true;
    } catch (IOException hasEnded) {
      // Nothing is left to stop.
    }
  }

  /** Passes on what the shim says before its next zero byte. Returns false if none comes. */
  private boolean passText(InputStream in) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    int next;
    while ((next = next(in)) > 0) {
      if (text.size() < MAX_REPORTS) {
        text.write(next);
      }
    }
    tell(text.toByteArray());
    return next == 0;
  }

  private static int next(InputStream in) {
    try {
      return in.read();
    } catch (IOException lost) {
      return -1;
    }
  }

  private void tell(byte[] bytes) {
    for (SocketChannel hearer : bytes.length == 0 ? List.<SocketChannel>of() : hearers) {
      try {
        hearer.write(ByteBuffer.wrap(bytes));
      } catch (IOException gone) {
        // Its end has told the shim to kill the tree.
      }
    }
  }
}
