package dev.fence4j.proxy.internal.io;

import dev.fence4j.internal.util.Log;
import dev.fence4j.shaded.guava.net.InetAddresses;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.Channel;

/** Small socket helpers. */
public final class Sockets {
  public static final InetAddress LOOPBACK_V4 = InetAddresses.forString("127.0.0.1");
  static final InetAddress LOOPBACK_V6 = InetAddresses.forString("::1");

  private Sockets() {}

  public static ProtocolFamily family(SocketAddress address) {
    if (address instanceof InetSocketAddress tcp) {
      return tcp.getAddress() instanceof Inet6Address
          ? StandardProtocolFamily.INET6
          : StandardProtocolFamily.INET;
    }
    return StandardProtocolFamily.UNIX;
  }

  public static void close(Channel channel) {
    try {
      channel.close();
    } catch (IOException e) {
      Log.debug("proxy: could not close a socket:", e);
    }
  }
}
