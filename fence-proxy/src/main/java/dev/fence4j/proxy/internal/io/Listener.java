package dev.fence4j.proxy.internal.io;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.fence4j.internal.util.Log;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A proxy's listening socket. It is bound by the caller, and otherwise used from the loop. */
final class Listener {
  /** A package manager opens hundreds of connections at once; the JDK's default is 50. */
  private static final int BACKLOG = 4096;

  private static final int ACCEPTS_PER_TURN = 16;
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(100);

  private final ServerSocketChannel channel;
  private final SocketAddress address;
  private @Nullable SelectionKey key;
  private Loop.@Nullable Timer retry;

  private Listener(ServerSocketChannel channel) throws IOException {
    this.channel = channel;
    this.address = channel.getLocalAddress();
  }

  static Listener bind(SocketAddress address) throws IOException {
    if (address instanceof InetSocketAddress tcp
        && (tcp.isUnresolved() || !tcp.getAddress().isLoopbackAddress())) {
      throw new IOException(
          "The proxy will not listen on " + address + "; give a loopback address or a Unix socket");
    }
    ServerSocketChannel channel = ServerSocketChannel.open(Sockets.family(address));
    try {
      channel.bind(address, BACKLOG).configureBlocking(false);
      return new Listener(channel);
    } catch (IOException e) {
      channel.close();
      String remedy =
          address instanceof InetSocketAddress
              ? "choose another port, or 0 for any"
              : "give a new path of under 100 bytes, in a folder that exists";
      throw new IOException(
          "The proxy cannot listen on " + address + " (" + e.getMessage() + "); " + remedy, e);
    }
  }

  SocketAddress address() {
    return address;
  }

  void start(Consumer<SocketChannel> onClient) {
    try {
      key = Loop.register(channel, ready -> accept(onClient)).interestOps(OP_ACCEPT);
    } catch (ClosedChannelException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void accept(Consumer<SocketChannel> onClient) {
    try {
      for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        SocketChannel client = channel.accept();
        if (client == null) {
          return;
        }
        onClient.accept(client);
      }
    } catch (IOException e) {
      // Out of descriptors, the socket stays ready, and the loop would spin.
      SelectionKey paused = requireNonNull(key);
      retry = Loop.after(RETRY_NANOS, () -> paused.interestOps(OP_ACCEPT));
      paused.interestOps(0);
      Log.debug("proxy: cannot accept a client:", e);
    }
  }

  void close() {
    if (retry != null) {
      retry.cancel();
    }
    Sockets.close(channel);
  }

  void removeSocketFile() throws IOException {
    if (address instanceof UnixDomainSocketAddress unix) {
      Files.deleteIfExists(unix.getPath());
    }
  }
}
