package dev.fence4j.proxy.internal.io;

/**
 * Relays bytes both ways. Each direction ends on its own, so a reply may follow a half-close. A
 * reset is passed on as a reset, since an end would make cut data look whole.
 */
final class Tunnel implements Stage {
  private final Connection connection;
  private final Wire client;
  private final Wire origin;

  Tunnel(Connection connection, Wire origin) {
    this.connection = connection;
    this.origin = origin;
    client = connection.client();
    client.resetUnlessEnded();
    origin.resetUnlessEnded();
  }

  @Override
  public Stage advance() {
    relay(client, origin);
    relay(origin, client);
    if (origin.isReset() && client.isFlushed()) {
      connection.report(new Failure(Failure.Kind.UNREACHABLE, "the host reset the connection"));
      connection.close();
    } else if ((client.isReset() && origin.isFlushed())
        || (client.isOutputEnded() && origin.isOutputEnded())) {
      connection.close();
    }
    return this;
  }

  @Override
  public boolean handlesReset() {
    return true;
  }

  private static void relay(Wire from, Wire to) {
    to.send(from.inbox());
    if (from.isInputEnded() && !from.isReset()) {
      to.endOutput();
    }
  }
}
