package dev.fence4j.agent;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.LaunchListener;
import dev.fence4j.Outcome;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.agent.internal.launch.PartFailures;
import dev.fence4j.agent.internal.launch.RunState;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Waits;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * One piece of unattended work: some launches, and a private folder for their caches and state.
 * Thread-safe.
 *
 * <p>Each method is {@link Sandbox}'s of the same name, after the parts have added to the policy
 * and the command. Once the run is closed they throw {@link IllegalStateException}.
 */
public final class Run implements Closeable {
  /** The code of a {@link FenceException} for a part that could not be set up. */
  public static final String PART_FAILED = PartFailures.CODE;

  final RunState state;
  private final Sandbox sandbox;

  /** The clean-up steps of each launch that is being set up. They are the tag on its policy. */
  private final Set<Steps> notStarted = ConcurrentHashMap.newKeySet();

  /** The clean-up steps of each launch that has started and not yet ended. */
  private final Map<Plan, Steps> live = new ConcurrentHashMap<>();

  private final List<IOException> failures = new CopyOnWriteArrayList<>();

  /** Shared while a launch starts, so that closing never misses one. Clean-up never takes it. */
  private final ReadWriteLock starting = new ReentrantReadWriteLock();

  private final LaunchListener listener =
      new LaunchListener() {
        @Override
        public void started(Plan plan) {
          for (Object tag : plan.policy().tags()) {
            if (tag instanceof Steps afterEnd && notStarted.remove(afterEnd)) {
              live.put(plan, afterEnd);
            }
          }
        }

        @Override
        public void ended(Plan plan) {
          cleanUp(plan);
        }
      };

  private interface Starter<T> {
    T start(Policy policy, Command command) throws FenceException;
  }

  private Run(Sandbox sandbox) throws FenceException {
    this.sandbox = sandbox;
    state = new RunState(sandbox);
  }

  /** Starts a run. Close it before the sandbox. */
  public static Run open(Sandbox sandbox) throws FenceException {
    Run run = new Run(sandbox);
    sandbox.addLaunchListener(run.listener);
    return run;
  }

  /** The run's private folder. A launch sees only the subfolders that its parts were given. */
  public Path folder() {
    return state.folder;
  }

  /** The parts' warnings so far, such as about a host pattern that was too broad to allow. */
  public List<String> warnings() {
    return List.copyOf(state.warnings);
  }

  /** As {@link Sandbox#plan}, with the parts. */
  public Plan plan(Policy policy, Command command, Part... parts) throws FenceException {
    return launch(policy, command, parts, true, sandbox::plan);
  }

  /** As {@link Sandbox#run}, with the parts. */
  public Outcome run(Policy policy, Command command, Part... parts)
      throws FenceException, InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    FencedProcess process = launch(policy, command, parts, false, sandbox::startCaptured);
    try {
      return process.outcome();
    } catch (InterruptedException e) {
      Waits.uninterruptibly(process.destroyForcibly()::waitFor);
      throw e;
    }
  }

  /** As {@link Sandbox#start}, with the parts. */
  public FencedProcess start(Policy policy, Command command, Part... parts) throws FenceException {
    return launch(policy, command, parts, false, sandbox::start);
  }

  /** As {@link Sandbox#wrap}, with the parts. */
  public Launch wrap(Policy policy, Command command, Part... parts) throws FenceException {
    return launch(policy, command, parts, false, sandbox::wrap);
  }

  /** As {@link Sandbox#openSession(Policy)}, with the parts, which last as long as the session. */
  public Session openSession(Policy policy, Part... parts) throws FenceException {
    Command defaults = Command.of("true");
    // A toolchain reads the project's settings from the directory.
    return openSession(
        policy,
        policy.workspaces().stream().findFirst().map(defaults::withDirectory).orElse(defaults),
        parts);
  }

  /**
   * As {@link Sandbox#openSession(Policy, Command)}, with the parts. Every command gets their
   * variables. Arguments that a preset adds for its agent are in the session's {@link
   * Plan#command}.
   */
  public Session openSession(Policy policy, Command defaults, Part... parts) throws FenceException {
    return launch(policy, defaults, parts, false, sandbox::openSession);
  }

  /**
   * Stops this run's launches, waits for their clean-up and removes the folder.
   *
   * @throws IOException if a clean-up step of the run or of a part failed; all were tried
   */
  @Override
  public void close() throws IOException {
    starting.writeLock().lock();
    try {
      if (state.closed.getAndSet(true)) {
        return;
      }
    } finally {
      starting.writeLock().unlock();
    }
    List<Plan> plans = List.copyOf(live.keySet());
    sandbox.stop(plans);
    plans.forEach(this::cleanUp);
    sandbox.removeLaunchListener(listener);
    failures.addAll(state.atClose.run());
    Steps.throwIfAny(failures);
  }

  /** Several threads may call this for one launch. Each returns once the steps have run. */
  private void cleanUp(Plan plan) {
    Steps steps = live.get(plan);
    if (steps != null) {
      synchronized (steps) {
        failures.addAll(steps.run());
        live.remove(plan);
      }
    }
  }

  private <T> T launch(
      Policy base, Command command, Part[] parts, boolean planOnly, Starter<T> starter)
      throws FenceException {
    starting.readLock().lock();
    Steps afterEnd = null;
    try {
      LaunchBuilder launch = new LaunchBuilder(state, base, command, planOnly);
      afterEnd = launch.afterEnd;
      notStarted.add(afterEnd);
      for (Part part : parts) {
        part.addTo(launch);
      }
      return starter.start(launch.finish().toBuilder().tag(afterEnd).build(), launch.command);
    } catch (IOException e) {
      throw PartFailures.of("Cannot set the launch up", e);
    } finally {
      if (afterEnd != null && notStarted.remove(afterEnd)) {
        failures.addAll(afterEnd.run());
      }
      starting.readLock().unlock();
    }
  }
}
