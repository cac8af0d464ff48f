package dev.fence4j.config;

import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** What one launch was given, kept while it lives so that a change can be held against it. */
final class Lease {
  private static final long POLL_MILLIS = 10;

  final Path directory;
  final Stack stack;
  final Sandbox sandbox;

  final Object tag = new Object();

  /** The host's policy for it now, which a change replaces even if the launch is left running. */
  volatile Policy hostPolicy;

  /** Set once the call that launches has returned: from then on it is live or over. */
  volatile boolean settled;

  Lease(Policy hostPolicy, Path directory, Stack stack, Sandbox sandbox) {
    this.hostPolicy = hostPolicy;
    this.directory = directory;
    this.stack = stack;
    this.sandbox = sandbox;
  }

  private boolean owns(Plan plan) {
    return plan.policy().tags().contains(tag);
  }

  private List<Plan> live() {
    return sandbox.liveLaunches().stream().filter(this::owns).toList();
  }

  boolean isOver() {
    return settled && live().isEmpty();
  }

  /** The plans of those that are live. One that is still in its trial is waited for. */
  static List<Plan> plans(Collection<Lease> leases) throws InterruptedException {
    List<Plan> plans = new ArrayList<>();
    for (Lease lease : leases) {
      while (!lease.settled && lease.live().isEmpty()) {
        Thread.sleep(POLL_MILLIS);
      }
      plans.addAll(lease.live());
    }
    return List.copyOf(plans);
  }
}
