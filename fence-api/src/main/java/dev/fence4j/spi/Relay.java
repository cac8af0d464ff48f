package dev.fence4j.spi;

import java.net.InetSocketAddress;
import java.util.Optional;

/** A TCP listener on the child's own loopback whose connections are carried to the proxy. */
public interface Relay {
  /** Where to listen, inside the boundary. */
  InetSocketAddress listener();

  /**
   * If present, the relay first asks the proxy for a tunnel to this {@code host:port}, so that any
   * client reaches a listed port of the host. Otherwise bytes pass unchanged.
   */
  Optional<String> tunnel();
}
