package dev.fence4j.internal.spi;

import dev.fence4j.spi.Egress;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketAddress;

/** What every {@link Egress} is: it starts a proxy for one boundary. Must be thread-safe. */
@FunctionalInterface
public interface ProxyProvider extends Egress {
  /** Returns once the proxy accepts connections. */
  Session open(ProxyRequest request) throws IOException;

  /** A running proxy. Closing it closes every connection, and delivers all events first. */
  interface Session extends Closeable {
    /** Where it listens, with the assigned port. */
    SocketAddress address();
  }
}
