package dev.fence4j.internal.spi;

import dev.fence4j.FenceException;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.spi.Egress;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.security.cert.X509Certificate;
import java.util.Optional;

/** What every {@link Egress} is: it starts a proxy for one boundary. Must be thread-safe. */
@FunctionalInterface
public interface ProxyProvider extends Egress {
  /** Returns once the proxy accepts connections. */
  Session open(ProxyRequest request) throws IOException;

  /** Throws what {@link #open} would for a request with {@link ProxyRequest#httpRules}. */
  default void requireTls() throws FenceException {}

  /** A running proxy. Closing it closes every connection, and delivers all events first. */
  interface Session extends Closeable {
    /** Where it listens, with the assigned port. */
    SocketAddress address();

    /** The root that signs for the hosts of its keys and request rules, if it has any. */
    default Optional<X509Certificate> authority() {
      return Optional.empty();
    }

    /**
     * Listens on one more loopback port, where each client is treated as if it had asked for a
     * tunnel to the target.
     */
    default InetSocketAddress listenFor(Endpoint target) throws IOException {
      throw new IOException("This proxy has no further ports");
    }
  }
}
