package dev.fence4j.proxy.internal.io;

import static java.util.Objects.requireNonNull;

import dev.fence4j.shaded.netty.handler.codec.http.HttpMethod;
import dev.fence4j.shaded.netty.handler.codec.http.HttpResponse;
import java.util.function.Function;

/** Asks a company's proxy for a tunnel. If it refuses, the client learns only the status. */
final class UpstreamHandshake implements Stage {
  private final Connection connection;
  private final Function<Origin, Stage> next;
  private final Origin origin;
  private final ResponseReader reader = new ResponseReader(HttpMethod.CONNECT);

  UpstreamHandshake(Connection connection, Origin origin, Function<Origin, Stage> next) {
    this.connection = connection;
    this.next = next;
    this.origin = origin;
    origin.wire().send(Heads.connect(origin.target(), requireNonNull(origin.upstream())));
  }

  @Override
  public Stage advance() throws Failure {
    Wire wire = origin.wire();
    for (HttpResponse head = reader.readHead(wire.inbox());
        head != null;
        head = reader.readHead(wire.inbox())) {
      int status = head.status().code();
      if (status >= 300) {
        throw refusal(status);
      }
      if (status >= 200) {
        // The wire now leads to the host itself, which must never get the upstream's credentials.
        return next.apply(
            new Origin(wire, origin.target(), origin.address(), origin.ruling(), null));
      }
    }
    if (wire.isInputEnded()) {
      throw new Failure(Failure.Kind.UNREACHABLE, "the upstream proxy closed the connection");
    }
    if (connection.isPastDeadline()) {
      throw new Failure(Failure.Kind.TIMED_OUT, "the upstream proxy did not answer in time");
    }
    return this;
  }

  @Override
  public int parsedBytes() {
    return reader.body().parsedBytes();
  }

  static Failure refusal(int status) {
    String hint = status == 407 ? "; check the credentials in the host's proxy setting" : "";
    return new Failure(Failure.Kind.UNREACHABLE, "the upstream proxy answered " + status + hint);
  }
}
