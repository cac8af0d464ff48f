package dev.fence4j.proxy;

import java.util.Optional;
import java.util.concurrent.CompletionStage;

/**
 * Decides on hosts that no rule names, for example by asking the user while a launch runs. Must be
 * thread-safe. In a sandbox it serves every launch whose policy allows at least one host. A policy
 * with none means no network, and no answer changes that.
 */
@FunctionalInterface
public interface Decider {
  /**
   * Called once per host and proxy, off the event loop, and never for a host that a rule denies.
   * Anything but {@code true} refuses. The address guard still applies to an approved host.
   */
  CompletionStage<Boolean> decide(Question question);

  /** The host that a client asked for, and the client's launch. Immutable. */
  final class Question {
    private final String host;
    private final Optional<String> launchId;

    Question(String host, Optional<String> launchId) {
      this.host = host;
      this.launchId = launchId;
    }

    /** A canonical name or address, safe to print. The answer holds for all of its ports. */
    public String host() {
      return host;
    }

    /**
     * The {@link dev.fence4j.Plan#launchId} of that launch; empty for a proxy that is used alone.
     */
    public Optional<String> launchId() {
      return launchId;
    }
  }
}
