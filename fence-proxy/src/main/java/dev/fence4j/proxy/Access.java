package dev.fence4j.proxy;

import static java.util.Objects.requireNonNull;

import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One request for a host, from its arrival to its event. */
final class Access {
  private final Endpoint target;
  private final @Nullable Request plainHttp;
  private final Instant time = Instant.now();
  private final long startNanos = System.nanoTime();
  private Decision decision = Decision.UNLISTED;
  private @Nullable Wire metered;
  private long writtenBefore;
  private long readBefore;

  /** {@code plainHttp} is null for a tunnel. */
  Access(Endpoint target, @Nullable Request plainHttp) {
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
   * Whether an upstream must give it a tunnel. An upgrade needs one: an upstream that passed on a
   * 101 without switching would take the client's raw bytes for requests that nobody judged.
   */
  boolean needsTunnel() {
    return plainHttp == null || plainHttp.wantsUpgrade();
  }

  Decision decision() {
    return decision;
  }

  /** Records a decision, and ends the request if it is a refusal. */
  void submitTo(Decision decision) throws Failure {
    this.decision = decision;
    if (decision.refuses()) {
      throw new Failure(Failure.Kind.DENIED, decision.rule());
    }
  }

  /** Counts what passes over {@code origin} from here on. */
  void meter(Wire origin) {
    metered = origin;
    writtenBefore = origin.bytesWritten();
    readBefore = origin.bytesRead() - origin.inbox().readableBytes();
  }

  Event.Builder toEvent(@Nullable Failure failure) {
    boolean explained = failure == null || decision.refuses();
    return Event.builder(Event.CONNECT, target.toString(), Event.Source.PROXY)
        .verdict(decision.verdict())
        .rule(
            explained
                ? decision.rule()
                : decision.rule() + "; failed: " + requireNonNull(failure).reason())
        .time(time)
        .traffic(
            metered == null ? 0 : metered.bytesWritten() - writtenBefore,
            metered == null ? 0 : metered.bytesRead() - readBefore,
            Duration.ofNanos(System.nanoTime() - startNanos));
  }

  /** Ends the request because the proxy is full. */
  Failure overloaded(String reason) {
    decision = Decision.refuse(reason);
    return new Failure(Failure.Kind.OVERLOADED, decision.rule());
  }
}
