package dev.fence4j.config.internal.layers;

import dev.fence4j.LaunchListener;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.config.internal.layers.MachineFolder.Enforcement;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * Knows which layers each live launch started under, so that a change of policy can find it.
 * Thread-safe. No I/O is done under its lock, because each launch's clean-up takes that lock.
 */
public final class LaunchTracker implements LaunchListener {
  /** One call to launch. It is the tag on that launch's policy. */
  public static final class TrackedLaunch {
    private static final AtomicLong COUNT = new AtomicLong();

    public final Path directory;
    public final Enforcement enforcement;
    public final Policy merged;

    /** The host's policy. A change replaces it, even if the launch is left running. */
    public volatile Policy hostPolicy;

    private final long number = COUNT.incrementAndGet();
    private final Thread thread = Thread.currentThread();

    public TrackedLaunch(
        Policy hostPolicy, Path directory, Enforcement enforcement, Policy merged) {
      this.hostPolicy = hostPolicy;
      this.directory = directory;
      this.enforcement = enforcement;
      this.merged = merged;
    }
  }

  private final Set<TrackedLaunch> starting = new HashSet<>();
  private final Map<Plan, TrackedLaunch> live = new LinkedHashMap<>();

  public synchronized void beginStart(TrackedLaunch launch) {
    starting.add(launch);
  }

  /** The launch is live now, or the call that was to start it has returned. */
  public synchronized void endStart(TrackedLaunch launch) {
    starting.remove(launch);
    notifyAll();
  }

  @Override
  public synchronized void started(Plan plan) {
    // A way that builds a new policy loses the tag, so its thread counts too. The newest wins,
    // since a host may reuse the policy of an earlier plan, with that launch's tag.
    Stream<TrackedLaunch> onThisThread =
        starting.stream().filter(launch -> launch.thread.equals(Thread.currentThread()));
    Stream.concat(onThisThread, plan.policy().tags().stream())
        .filter(TrackedLaunch.class::isInstance)
        .map(TrackedLaunch.class::cast)
        .max(Comparator.comparingLong(launch -> launch.number))
        .ifPresent(
            launch -> {
              live.put(plan, launch);
              endStart(launch);
            });
  }

  @Override
  public synchronized void ended(Plan plan) {
    live.remove(plan);
  }

  /** Those that are starting or live. */
  public synchronized List<TrackedLaunch> all() {
    return Stream.concat(live.values().stream(), starting.stream()).distinct().toList();
  }

  /** Waits for those that are still starting, and returns the plans of the live ones. */
  public synchronized List<Plan> plansOf(List<TrackedLaunch> launches) throws InterruptedException {
    while (!Collections.disjoint(starting, launches)) {
      wait();
    }
    return live.keySet().stream().filter(plan -> launches.contains(live.get(plan))).toList();
  }
}
