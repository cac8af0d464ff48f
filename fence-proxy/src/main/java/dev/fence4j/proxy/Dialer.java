package dev.fence4j.proxy;

import dev.fence4j.proxy.internal.io.Sockets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;

/** Opens the proxy's outgoing connections. A test supplies one so that nothing is sent. */
@FunctionalInterface
public interface Dialer {
  /**
   * Starts to connect to an address that has passed the guard. Runs on the event loop, so it must
   * not block.
   *
   * @return a channel that is connected or whose connection is pending; the proxy closes it
   */
  SocketChannel dial(InetSocketAddress address) throws IOException;

  /** Connects by TCP. */
  static Dialer system() {
    return address -> {
      SocketChannel channel = SocketChannel.open(Sockets.family(address));
      try {
        channel.configureBlocking(false);
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        channel.connect(address);
        return channel;
      } catch (IOException | RuntimeException e) {
        channel.close();
        throw e;
      }
    };
  }
}
