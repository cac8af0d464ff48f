package dev.fence4j.proxy;

import java.util.concurrent.CompletionStage;

/**
 * Decides on hosts that no rule names, for example by asking the user while a launch runs. Must be
 * thread-safe. In a sandbox it serves every launch whose policy allows at least one host: any other
 * launch has no proxy, so nobody is asked.
 */
@FunctionalInterface
public interface Decider {
  /**
   * Called once per host and proxy, off the event loop, and never for a host that a rule denies.
   * Anything but {@code true} refuses. The address guard still applies to an approved host.
   *
   * @param host a canonical name or address; the answer holds for all of its ports
   */
  CompletionStage<Boolean> decide(String host);
}
