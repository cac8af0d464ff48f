package dev.fence4j.proxy;

import dev.fence4j.Event;
import dev.fence4j.Event.Verdict;

/** The proxy's verdict on a host and port, with its reason. Immutable. */
public final class Decision {
  private final Verdict verdict;
  private final String rule;

  Decision(Verdict verdict, String rule) {
    this.verdict = verdict;
    this.rule = rule;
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
