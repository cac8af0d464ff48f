package dev.fence4j.proxy;

import java.util.concurrent.CompletionStage;

/** Decides on hosts that no rule names, for example by asking the user while a launch runs. */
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
