package dev.fence4j.spi;

import java.io.Closeable;
import java.io.IOException;
import java.net.SocketAddress;

/**
 * An allow-list proxy: the only way out of a launch that has a host list. Found by {@link
 * java.util.ServiceLoader}, or given to the sandbox's builder. Must be thread-safe.
 */
@FunctionalInterface
public interface Egress {
  /**
   * Starts a proxy for one launch. It accepts HTTP {@code CONNECT} and plain HTTP on return. The
   * launcher's relay speaks to it in frames that only {@code fence-proxy} knows, so pass the
   * request on to that.
   */
  Session open(EgressRequest request) throws IOException;

  /** One launch's proxy. */
  interface Session extends Closeable {
    /** Where it listens, with the assigned port. */
    SocketAddress address();

    /** Stops listening and closes every connection. All events are delivered before it returns. */
    @Override
    void close() throws IOException;
  }
}
