package dev.fence4j;

import dev.fence4j.internal.events.SuggestedPolicy;
import java.util.List;

/**
 * A policy under which a monitored run would have gone through, for a person to review. The child
 * chose what it touched, so this is no evidence that the access is safe. Immutable.
 */
public final class Suggestion {
  private final SuggestedPolicy suggested;

  Suggestion(SuggestedPolicy suggested) {
    this.suggested = suggested;
  }

  /**
   * The launch's own policy under {@link Mode#ENFORCE}, with the fewest folders and hosts added. It
   * needs no toolchain, and so grants the person's own caches if a build wrote them.
   */
  public Policy policy() {
    return suggested.policy();
  }

  /** The toolchains whose tools the run used, as names for {@code Toolchain.named}. */
  public List<String> toolchains() {
    return suggested.toolchains();
  }

  /**
   * As {@link #policy}, for a launch that has the {@link #toolchains}. Prefer it: it grants none of
   * the caches from which builds outside the sandbox run code.
   */
  public Policy policyWithToolchains() {
    return suggested.withToolchains();
  }

  /**
   * What the run did that is not granted, a line each with the reason: credential stores, the
   * policy's own denies, start-up files, and what only too broad a grant would allow. It leaves out
   * the settings that the {@link #toolchains} pass on.
   */
  public List<String> flagged() {
    return suggested.flagged();
  }

  /** False if accesses went unseen, or there were too many to keep. */
  public boolean complete() {
    return suggested.complete();
  }
}
