package dev.fence4j.proxy;

import dev.fence4j.Event;
import dev.fence4j.Event.Verdict;
import dev.fence4j.Mode;

/** What the proxy makes of a host and port, and why. Immutable. */
public final class Decision {
  /** No rule names the host: the one refusal that a {@link Decider} may overturn. */
  static final Decision UNLISTED = refuse("not on the allow list");

  private final Verdict verdict;
  private final String rule;

  private Decision(Verdict verdict, String rule) {
    this.verdict = verdict;
    this.rule = rule;
  }

  static Decision allow(String rule) {
    return new Decision(Verdict.ALLOWED, rule);
  }

  static Decision refuse(String rule) {
    return new Decision(Verdict.REFUSED, rule);
  }

  Decision under(Mode mode) {
    return mode == Mode.MONITOR && refuses() ? new Decision(Verdict.WOULD_REFUSE, rule) : this;
  }

  boolean refuses() {
    return verdict == Verdict.REFUSED;
  }

  boolean isUnlisted() {
    return this == UNLISTED;
  }

  /** What would become of the request. */
  public Verdict verdict() {
    return verdict;
  }

  /** The rule or reason in words, as an {@link Event} would give it. */
  public String rule() {
    return rule;
  }

  @Override
  public String toString() {
    return verdict + ": " + rule;
  }
}
