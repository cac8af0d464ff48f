package dev.fence4j.proxy;

import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Ends a connection after its last reply. What the client still sends is read and dropped, for a
 * while: closing over unread bytes would reset the connection and could lose the reply.
 */
final class Closing implements Stage {
  private static final long LINGER_NANOS = SECONDS.toNanos(2);

  private final Connection connection;
  private final boolean inOrder;

  Closing(Connection connection) {
    this(connection, /* inOrder= */ true);
  }

  /** Out of order, it sends no FIN, so a client that is set to be reset is. */
  Closing(Connection connection, boolean inOrder) {
    this.connection = connection;
    this.inOrder = inOrder;
    connection.report(null);
    connection.clearDeadline();
    connection.replaceOrigin(null);
    if (inOrder) {
      connection.client().endOutput();
    }
  }

  @Override
  public Stage advance() {
    Wire client = connection.client();
    client.inbox().skipBytes(client.inbox().readableBytes());
    if (client.isFlushed()) {
      if (!inOrder || client.isInputEnded() || connection.isPastDeadline()) {
        connection.close();
      } else {
        connection.ensureDeadline(LINGER_NANOS);
      }
    }
    return this;
  }
}
