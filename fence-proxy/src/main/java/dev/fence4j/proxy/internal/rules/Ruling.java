package dev.fence4j.proxy.internal.rules;

import dev.fence4j.Event.Verdict;
import dev.fence4j.Mode;
import dev.fence4j.internal.net.HostRules;

/** The verdict on a host or an address, with the rule or reason in words. */
public record Ruling(Verdict verdict, String rule) {
  /** No rule names the host. It is the only refusal that a decider may overturn. */
  public static final Ruling UNLISTED = refuse(HostRules.UNLISTED);

  public static Ruling allow(String rule) {
    return new Ruling(Verdict.ALLOWED, rule);
  }

  public static Ruling refuse(String rule) {
    return new Ruling(Verdict.REFUSED, rule);
  }

  public Ruling under(Mode mode) {
    return mode == Mode.MONITOR && refuses() ? new Ruling(Verdict.WOULD_REFUSE, rule) : this;
  }

  public boolean refuses() {
    return verdict == Verdict.REFUSED;
  }

  public boolean isUnlisted() {
    return refuses() && rule.equals(UNLISTED.rule);
  }
}
