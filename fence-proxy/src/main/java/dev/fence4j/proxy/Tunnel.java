package dev.fence4j.proxy;

/** Relays bytes both ways. Each direction ends on its own, so a reply may follow a half-close. */
final class Tunnel implements Stage {
  private final Connection connection;
  private final Wire origin;

  Tunnel(Connection connection, Wire origin) {
    this.connection = connection;
    this.origin = origin;
  }

  @Override
  public Stage advance() {
    boolean upEnded = relay(connection.client(), origin);
    boolean downEnded = relay(origin, connection.client());
    if (upEnded && downEnded) {
      connection.close();
    }
    return this;
  }

  private static boolean relay(Wire from, Wire to) {
    to.send(from.inbox());
    if (from.isInputEnded()) {
      to.endOutput();
    }
    return to.isOutputEnded() || (from.isInputEnded() && to.isFlushed());
  }
}
