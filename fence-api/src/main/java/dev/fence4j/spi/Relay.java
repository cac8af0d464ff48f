package dev.fence4j.spi;

import dev.fence4j.Endpoint;
import java.net.InetSocketAddress;
import java.util.Optional;

/** A TCP listener on the child's own loopback whose connections are carried to the proxy. */
public interface Relay {
  /** Where to listen, inside the fence. */
  InetSocketAddress listener();

  /**
   * If present, the relay first asks the proxy for a tunnel to this endpoint, so that any client
   * reaches a listed port of the host. Otherwise bytes pass unchanged.
   */
  Optional<Endpoint> tunnel();
}
