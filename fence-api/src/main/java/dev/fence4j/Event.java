package dev.fence4j;

import static java.util.Objects.requireNonNull;

import dev.fence4j.internal.util.JsonText;
import dev.fence4j.internal.util.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A refusal or an observed access. Immutable.
 *
 * <p>The child chooses the target and the program's name: treat both as untrusted text. {@link
 * #toString} escapes their control characters.
 */
public final class Event {
  /** The operation of reading or running a file. The target is a path. */
  public static final String READ = "read";

  /** The operation of creating, changing or removing a file. The target is a path. */
  public static final String WRITE = "write";

  /** The operation of reaching a host. The target is {@code host:port}, or the host alone. */
  public static final String CONNECT = "connect";

  /**
   * An HTTP request to a host that has a key or a request rule. The target is the method, a space,
   * and {@code host:port} with the path, but never the query.
   */
  public static final String REQUEST = "request";

  /**
   * A connection to such a host on which no request could be read. The target is {@code host:port}.
   */
  public static final String INSPECT = "inspect";

  /** The operation of reaching a Unix socket. The target is a path, or {@code @} and a name. */
  public static final String SOCKET = "socket";

  /** The operation of signalling or adjusting another process. The target is its id. */
  public static final String SIGNAL = "signal";

  /** The operation of changing a repository's git settings. The target is the key. */
  public static final String GIT_SETTING = "git-setting";

  /** The operation of starting a process or a thread. The target says what the limit is. */
  public static final String FORK = "fork";

  /** The target of a refusal whose message does not say what was refused. */
  public static final String UNNAMED = "(not named)";

  /** Who saw the access. */
  public enum Source {
    /** The proxy, outside the boundary. */
    PROXY,
    /** The operating system. */
    KERNEL,
    /** Text that the child printed, which it can forge or omit. */
    OUTPUT
  }

  /** What became of the access. */
  public enum Verdict {
    /** The policy lets it through. */
    ALLOWED,
    /** It was stopped. */
    REFUSED,
    /** It went ahead under {@link Mode#MONITOR}. */
    WOULD_REFUSE
  }

  private final String operation;
  private final String target;
  private final Source source;
  private final Verdict verdict;
  private final Instant time;
  private final @Nullable String program;
  private final @Nullable String rule;
  private final @Nullable String launchId;
  private final long bytesSent;
  private final long bytesReceived;
  private final Duration duration;
  private final long count;

  private Event(Builder builder) {
    operation = builder.operation;
    target = builder.target;
    source = builder.source;
    verdict = builder.verdict;
    time = builder.time;
    program = builder.program;
    rule = builder.rule;
    launchId = builder.launchId;
    bytesSent = builder.bytesSent;
    bytesReceived = builder.bytesReceived;
    duration = builder.duration;
    count = builder.count;
  }

  /** Starts an event that is, unless changed, a refusal that happened now. */
  public static Builder builder(String operation, String target, Source source) {
    return new Builder(operation, target, source);
  }

  /** One of this class's constants, or a backend's own word. */
  public String operation() {
    return operation;
  }

  /** The path or host that was asked for. */
  public String target() {
    return target;
  }

  /** Who saw it, and so how far to trust it. */
  public Source source() {
    return source;
  }

  /** What became of it. */
  public Verdict verdict() {
    return verdict;
  }

  /** When it was first seen. */
  public Instant time() {
    return time;
  }

  /** The program that tried, where the source names it. */
  public Optional<String> program() {
    return Optional.ofNullable(program);
  }

  /** The rule or reason behind the verdict, in words. */
  public Optional<String> rule() {
    return Optional.ofNullable(rule);
  }

  /** The {@code Plan.launchId()} of the launch; empty for a proxy that is used alone. */
  public Optional<String> launchId() {
    return Optional.ofNullable(launchId);
  }

  /** Bytes that a network request carried toward its host; otherwise zero. */
  public long bytesSent() {
    return bytesSent;
  }

  /** Bytes that a network request carried back; otherwise zero. */
  public long bytesReceived() {
    return bytesReceived;
  }

  /** How long a network request lasted; otherwise zero. */
  public Duration duration() {
    return duration;
  }

  /** How often it happened. An outcome lists the first of each kind, with the total. */
  public long count() {
    return count;
  }

  /** A builder that starts from this event. */
  public Builder toBuilder() {
    Builder copy = builder(operation, target, source).verdict(verdict).time(time).count(count);
    copy.program = program;
    copy.rule = rule;
    copy.launchId = launchId;
    return copy.traffic(bytesSent, bytesReceived, duration);
  }

  /** One line of JSON, with a key for each value that this event has. Nothing is redacted. */
  public String toJson() {
    JsonText json =
        new JsonText()
            .text("operation", operation)
            .text("target", target)
            .text("source", jsonName(source))
            .text("verdict", jsonName(verdict))
            .text("time", time.toString())
            .number("count", count);
    program().ifPresent(name -> json.text("program", name));
    rule().ifPresent(words -> json.text("rule", words));
    launchId().ifPresent(id -> json.text("launchId", id));
    if (bytesSent != 0 || bytesReceived != 0 || !duration.isZero()) {
      json.number("bytesSent", bytesSent).number("bytesReceived", bytesReceived);
      json.text("duration", duration.toString());
    }
    return json.toString();
  }

  private static String jsonName(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  @Override
  public String toString() {
    String what =
        switch (verdict) {
          case ALLOWED -> "allowed";
          case REFUSED -> "refused";
          case WOULD_REFUSE -> "would refuse";
        };
    String by = program == null ? "" : " by " + program;
    // An allowed connection that could not be made would otherwise read like a success.
    int failed = rule == null || verdict != Verdict.ALLOWED ? -1 : rule.indexOf("; failed: ");
    String failure = rule == null || failed < 0 ? "" : rule.substring(failed);
    String times = count > 1 ? ", " + count + " times" : "";
    return Text.printable(
        what + " " + operation + " " + target + by + times + " [" + source + "]" + failure);
  }

  /** Builds an {@link Event}; for backends, proxies and tests. */
  public static final class Builder {
    private final String operation;
    private final String target;
    private final Source source;
    private Verdict verdict = Verdict.REFUSED;
    private Instant time = Instant.now();
    private @Nullable String program;
    private @Nullable String rule;
    private @Nullable String launchId;
    private long bytesSent;
    private long bytesReceived;
    private Duration duration = Duration.ZERO;
    private long count = 1;

    private Builder(String operation, String target, Source source) {
      this.operation = requireNonNull(operation);
      this.target = requireNonNull(target);
      this.source = requireNonNull(source);
    }

    /** Sets {@link Event#verdict}. */
    public Builder verdict(Verdict verdict) {
      this.verdict = requireNonNull(verdict);
      return this;
    }

    /** Sets {@link Event#time}. */
    public Builder time(Instant time) {
      this.time = requireNonNull(time);
      return this;
    }

    /** Sets {@link Event#program}. */
    public Builder program(String program) {
      this.program = requireNonNull(program);
      return this;
    }

    /** Sets {@link Event#rule}. */
    public Builder rule(String rule) {
      this.rule = requireNonNull(rule);
      return this;
    }

    /** Sets {@link Event#launchId}. The core does this for the events that it is given. */
    public Builder launchId(String launchId) {
      this.launchId = requireNonNull(launchId);
      return this;
    }

    /** Sets what a network request carried, and how long it lasted. */
    public Builder traffic(long bytesSent, long bytesReceived, Duration duration) {
      this.bytesSent = bytesSent;
      this.bytesReceived = bytesReceived;
      this.duration = requireNonNull(duration);
      return this;
    }

    /** For a source that reports several like accesses at once. */
    public Builder count(long count) {
      if (count < 1) {
        throw new IllegalArgumentException("Invalid count " + count + ": use 1 or more");
      }
      this.count = count;
      return this;
    }

    /** The event. The builder may be used again. */
    public Event build() {
      return new Event(this);
    }
  }
}
