package dev.fence4j.proxy.internal.io;

/**
 * One step in a connection's life. A request passes {@code HttpHandshake} or {@code
 * SocksHandshake}, then {@code Filtering}, {@code Resolving} and {@code Connecting}, then {@code
 * Tunnel} or {@code Exchange}. A tunnel to a host that has a key or a request rule goes to {@code
 * Opening} instead, and its requests start at {@code HttpHandshake} again. Each request to such a
 * host passes {@code Inspecting} after {@code Filtering}.
 */
interface Stage {
  /**
   * Does what can be done now. It is called after any change, also when there is nothing to do.
   *
   * @return itself to wait, or the next stage
   * @throws Failure to answer the client with an error and close
   */
  Stage advance() throws Failure;

  /** Gives up, by throwing if the client can still be answered with an error. */
  default Stage fail(Failure failure) throws Failure {
    throw failure;
  }

  /** About how much memory the response's heads take, as far as it has parsed them. */
  default int parsedBytes() {
    return 0;
  }

  /** Whether it goes on after the client has reset the connection, to deliver what is buffered. */
  default boolean handlesReset() {
    return false;
  }

  /** Cancels whatever it is waiting for. */
  default void leave() {}
}
