package dev.fence4j.proxy;

/**
 * One step in a connection's life. A request passes {@link HttpGreeting} or {@link SocksGreeting},
 * then {@link Judging}, {@link Resolving} and {@link Dialling}, then {@link Tunnel} or {@link
 * Exchange}.
 */
interface Stage {
  /**
   * Does what can be done now. It is called after any change, so it must bear being called for
   * nothing.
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

  /** Withdraws from whatever it waits for. */
  default void leave() {}
}
