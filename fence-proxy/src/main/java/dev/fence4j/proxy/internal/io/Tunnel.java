package dev.fence4j.proxy.internal.io;

import org.jspecify.annotations.Nullable;

/**
 * Relays bytes both ways. Each direction ends on its own, so a reply may follow a half-close. A
 * reset is passed on as a reset, since an end would make cut data look whole.
 */
final class Tunnel implements Stage {
  private final Connection connection;
  private final Wire client;
  private final Wire origin;
  private final @Nullable WebSocketScrubber frames;

  /** {@code frames} is null unless this is a WebSocket to a host that has a key. */
  Tunnel(Connection connection, Wire origin, @Nullable WebSocketScrubber frames) {
    this.frames = frames;
    this.connection = connection;
    this.origin = origin;
    client = connection.client();
    client.resetUnlessEnded();
    origin.resetUnlessEnded();
  }

  @Override
  public Stage advance() {
    origin.send(client.inbox());
    passEnd(client, origin);
    try {
      if (frames == null) {
        client.send(origin.inbox());
      } else {
        frames.relay(origin.inbox(), client::send);
      }
    } catch (Failure failure) {
      connection.report(failure);
      return connection.aborting();
    }
    passEnd(origin, client);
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

  private static void passEnd(Wire from, Wire to) {
    if (from.isInputEnded() && !from.isReset()) {
      to.endOutput();
    }
  }
}
