package dev.fence4j.proxy.internal.io;

import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.proxy.internal.rules.Ruling;
import dev.fence4j.shaded.guava.base.Ascii;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Follows one request from its arrival to its event: the target, the ruling and the traffic. */
final class AccessRecord {
  private static final int MAX_TARGET = 1_000;

  private final Endpoint target;
  private final @Nullable Request plainHttp;
  private final Instant time = Instant.now();
  private final long startNanos = System.nanoTime();
  private Ruling ruling = Ruling.UNLISTED;
  private @Nullable Ruling byRequest;
  private boolean isInspected;
  private @Nullable Wire metered;
  private long writtenBefore;
  private long readBefore;

  /** {@code plainHttp} is null for a tunnel. */
  AccessRecord(Endpoint target, @Nullable Request plainHttp) {
    this.target = target;
    this.plainHttp = plainHttp;
  }

  Endpoint target() {
    return target;
  }

  @Nullable Request plainHttp() {
    return plainHttp;
  }

  /**
   * Whether it needs a tunnel through an upstream. An upgrade needs one: an upstream that passed on
   * a 101 without switching would read the client's raw bytes as requests that no rule has checked.
   * A request in a tunnel needs one as well.
   */
  boolean needsTunnel() {
    return plainHttp == null || plainHttp.wantsUpgrade() || plainHttp.isTunnelled();
  }

  Ruling ruling() {
    return ruling;
  }

  /** Records a ruling, and ends the request if it is a refusal. */
  void apply(Ruling ruling) throws Failure {
    this.ruling = ruling;
    if (ruling.refuses()) {
      throw new Failure(Failure.Kind.DENIED, ruling.rule());
    }
  }

  /** Marks it as a request to a host that has a key or a request rule. */
  void inspect() {
    isInspected = true;
  }

  /**
   * As {@link #apply}, for a ruling on the request itself. It outranks one that allows the host.
   */
  void applyToRequest(Ruling next) throws Failure {
    byRequest = next;
    if (next.refuses()) {
      throw new Failure(Failure.Kind.DENIED, next.rule());
    }
  }

  /** Records that a tunnel to such a host carried no request that could be read. */
  void noteUnread(String reason) {
    isInspected = true;
    byRequest = Ruling.refuse(reason);
  }

  /** Counts what passes over {@code origin} from here on. */
  void meter(Wire origin) {
    metered = origin;
    writtenBefore = origin.bytesWritten();
    readBefore = origin.bytesRead() - origin.inbox().readableBytes();
  }

  Event.Builder toEvent(@Nullable Failure failure) {
    Ruling last =
        byRequest == null || (!byRequest.refuses() && ruling.verdict() != Event.Verdict.ALLOWED)
            ? ruling
            : byRequest;
    String rule = last.rule();
    return event()
        .verdict(last.verdict())
        .rule(failure == null || last.refuses() ? rule : rule + "; failed: " + failure.reason())
        .time(time)
        .traffic(
            metered == null ? 0 : metered.bytesWritten() - writtenBefore,
            metered == null ? 0 : metered.bytesRead() - readBefore,
            Duration.ofNanos(System.nanoTime() - startNanos));
  }

  /** An event for a part of the request that was refused, while the rest goes on. */
  Event.Builder refusal(String reason) {
    return event().verdict(Event.Verdict.REFUSED).rule(reason);
  }

  private Event.Builder event() {
    if (!isInspected || (plainHttp != null && ruling.refuses())) {
      return Event.builder(Event.CONNECT, target.toString(), Event.Source.PROXY);
    } else if (plainHttp == null) {
      return Event.builder(Event.INSPECT, target.toString(), Event.Source.PROXY);
    }
    // The query is left out, since it may hold a token. So is a target that is a URL with a login.
    String path = plainHttp.path().startsWith("/") ? plainHttp.pathWithoutQuery() : "";
    String request = plainHttp.head().method() + " " + target + path;
    return Event.builder(
        Event.REQUEST, Ascii.truncate(request, MAX_TARGET, "..."), Event.Source.PROXY);
  }

  /** Records a refusal because the proxy is full, and returns the failure to throw. */
  Failure overloaded(String reason) {
    ruling = Ruling.refuse(reason);
    return new Failure(Failure.Kind.OVERLOADED, ruling.rule());
  }
}
