package dev.fence4j;

import static java.util.Objects.requireNonNull;

import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Whether the operating system reported a launch's accesses. Unless it did, an empty list of
 * refusals means only that the child printed none. Immutable.
 */
public final class Watching {
  /** How much was reported. */
  public enum Status {
    /** The reports that the backend offers all arrived. */
    ON,
    /** Some accesses may be missing. */
    PARTIAL,
    /** The command {@linkplain Command#withWatching turned it off}. */
    OFF,
    /** The backend or the machine cannot report. */
    UNAVAILABLE
  }

  /** The value for {@link Status#ON}. */
  public static final Watching ON = new Watching(Status.ON, null);

  /** The value for {@link Status#OFF}. */
  public static final Watching OFF = new Watching(Status.OFF, null);

  private final Status status;
  private final @Nullable String reason;

  private Watching(Status status, @Nullable String reason) {
    this.status = status;
    this.reason = reason;
  }

  /** For a backend: some reports were lost, and why. */
  public static Watching partial(String reason) {
    return new Watching(Status.PARTIAL, requireNonNull(reason));
  }

  /** For a backend: there are no reports, and why. */
  public static Watching unavailable(String reason) {
    return new Watching(Status.UNAVAILABLE, requireNonNull(reason));
  }

  /** How much was reported. */
  public Status status() {
    return status;
  }

  /** Why it was partial or unavailable. */
  public Optional<String> reason() {
    return Optional.ofNullable(reason);
  }

  @Override
  public String toString() {
    return status.name().toLowerCase(Locale.ROOT) + (reason == null ? "" : ": " + reason);
  }
}
