package dev.fence4j;

import static java.util.Objects.requireNonNull;

import java.time.Instant;

/** A change to a session's host rules. Immutable. */
public final class HostChange {
  private final Instant time;
  private final boolean allows;
  private final String entry;

  private HostChange(Instant time, boolean allows, String entry) {
    this.time = time;
    this.allows = allows;
    this.entry = entry;
  }

  /** For a host's own tests; a session makes these itself. */
  public static HostChange of(Instant time, boolean allows, String entry) {
    return new HostChange(requireNonNull(time), allows, requireNonNull(entry));
  }

  /** When it took effect. */
  public Instant time() {
    return time;
  }

  /** True for an allow, which includes a yes to a question. False for a deny. */
  public boolean allows() {
    return allows;
  }

  /** The host entry, in canonical form. */
  public String entry() {
    return entry;
  }

  @Override
  public String toString() {
    return (allows ? "allow " : "deny ") + entry;
  }
}
