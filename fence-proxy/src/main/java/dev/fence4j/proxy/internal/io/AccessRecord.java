package dev.fence4j.proxy.internal.io;

import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.proxy.internal.rules.Ruling;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Follows one request from its arrival to its event: the target, the ruling and the traffic. */
final class AccessRecord {
  private final Endpoint target;
  private final @Nullable Request plainHttp;
  private final Instant time = Instant.now();
  private final long startNanos = System.nanoTime();
  private Ruling ruling = Ruling.UNLISTED;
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
   */
  boolean needsTunnel() {
    return plainHttp == null || plainHttp.wantsUpgrade();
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

  /** Counts what passes over {@code origin} from here on. */
  void meter(Wire origin) {
    metered = origin;
    writtenBefore = origin.bytesWritten();
    readBefore = origin.bytesRead() - origin.inbox().readableBytes();
  }

  Event.Builder toEvent(@Nullable Failure failure) {
    String rule = ruling.rule();
    return Event.builder(Event.CONNECT, target.toString(), Event.Source.PROXY)
        .verdict(ruling.verdict())
        .rule(failure == null || ruling.refuses() ? rule : rule + "; failed: " + failure.reason())
        .time(time)
        .traffic(
            metered == null ? 0 : metered.bytesWritten() - writtenBefore,
            metered == null ? 0 : metered.bytesRead() - readBefore,
            Duration.ofNanos(System.nanoTime() - startNanos));
  }

  /** Records a refusal because the proxy is full, and returns the failure to throw. */
  Failure overloaded(String reason) {
    ruling = Ruling.refuse(reason);
    return new Failure(Failure.Kind.OVERLOADED, ruling.rule());
  }
}
