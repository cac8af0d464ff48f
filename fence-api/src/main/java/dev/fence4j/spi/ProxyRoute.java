package dev.fence4j.spi;

/** How a backend's child reaches the proxy, and the listed ports of the host's loopback. */
public enum ProxyRoute {
  /** The proxy listens on a port of the host's loopback, and everything goes through it. */
  PORT,

  /** As {@link #PORT}, but the backend itself lets the child connect to listed loopback ports. */
  PORT_AND_LOOPBACK,

  /**
   * The child has a loopback of its own. The proxy listens on a Unix socket, and the backend
   * provides the {@linkplain WrapRequest#relays relays}.
   */
  RELAY,

  /** As {@link #RELAY}, for a mechanism that can carry connections only to a port of the host's. */
  RELAY_TO_PORT
}
