package dev.fence4j.agent;

import static java.util.Objects.requireNonNull;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Outcome;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.internal.util.Waits;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;

/**
 * One piece of unattended work: some launches, and a private folder for their caches and state.
 * Thread-safe.
 *
 * <p>Each method is {@link Sandbox}'s of the same name, after the parts have added to the policy
 * and the command. Once the run is closed they throw {@link IllegalStateException}.
 */
public final class Run implements Closeable {
  /** The code of a {@link FenceException} for a part that could not be set up. */
  public static final String PART_FAILED = "part-failed";

  private static final long POLL_NANOS = 50_000_000;

  private final Sandbox sandbox;
  private final Path folder;
  private final AtomicLong names = new AtomicLong();
  private final Map<Plan, Recipe> live = new ConcurrentHashMap<>();
  private final Set<String> seeded = new HashSet<>();
  private final Set<String> warnings = new CopyOnWriteArraySet<>();
  private final List<IOException> failures = new CopyOnWriteArrayList<>();

  /** Shared while a launch starts, so that closing never misses one. */
  private final ReadWriteLock starting = new ReentrantReadWriteLock();

  private final Steps atClose = new Steps("run");
  private volatile boolean closed;

  private interface Starter<T> {
    T start(Policy policy, Command command) throws FenceException;
  }

  private Run(Sandbox sandbox, Path folder) {
    this.sandbox = sandbox;
    this.folder = folder;
    atClose.add("remove its folder", () -> Trees.delete(folder));
  }

  /** Starts a run. Close it before the sandbox. */
  public static Run open(Sandbox sandbox) throws FenceException {
    Run run = new Run(sandbox, sandbox.newFolder());
    Thread watcher = new Thread(run::watch, "fence-run");
    watcher.setDaemon(true);
    watcher.start();
    return run;
  }

  /** The private folder. A launch sees only those parts of it that it was granted. */
  public Path folder() {
    return folder;
  }

  /** What the parts have had to say, such as a host pattern that was too broad to allow. */
  public List<String> warnings() {
    return List.copyOf(warnings);
  }

  /** As {@link Sandbox#plan}, with the parts. */
  public Plan plan(Policy policy, Command command, Part... parts) throws FenceException {
    return launch(policy, command, parts, true, sandbox::plan, plan -> plan);
  }

  /** As {@link Sandbox#run}, with the parts. */
  public Outcome run(Policy policy, Command command, Part... parts)
      throws FenceException, InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    FencedProcess process =
        launch(policy, command, parts, false, sandbox::startCaptured, FencedProcess::plan);
    try {
      return process.outcome();
    } catch (InterruptedException e) {
      Waits.uninterruptibly(process.destroyForcibly()::waitFor);
      throw e;
    } finally {
      end(process.plan());
    }
  }

  /** As {@link Sandbox#start}, with the parts. */
  public FencedProcess start(Policy policy, Command command, Part... parts) throws FenceException {
    return launch(policy, command, parts, false, sandbox::start, FencedProcess::plan);
  }

  /** As {@link Sandbox#wrap}, with the parts. */
  public Launch wrap(Policy policy, Command command, Part... parts) throws FenceException {
    return launch(policy, command, parts, false, sandbox::wrap, Launch::plan);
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
      if (closed) {
        return;
      }
      closed = true;
    } finally {
      starting.writeLock().unlock();
    }
    List<Plan> plans = List.copyOf(live.keySet());
    sandbox.stop(plans);
    plans.forEach(this::end);
    failures.addAll(atClose.run());
    if (!failures.isEmpty()) {
      IOException all = new IOException("Clean-up failed: " + failures.get(0).getMessage());
      failures.forEach(all::addSuppressed);
      throw all;
    }
  }

  Sandbox sandbox() {
    return sandbox;
  }

  void warn(String text) {
    if (warnings.add(text)) {
      Log.warn(text);
    }
  }

  void checkOpen() {
    if (closed) {
      throw new IllegalStateException("The run is closed");
    }
  }

  void checkOwns(Recipe recipe, String part) {
    if (!recipe.run().equals(this)) {
      throw new IllegalArgumentException("Another run opened the " + part + ": use that run");
    }
  }

  /** Runs when the run closes, after its launches have ended. */
  void atClose(Recipe.Step step) {
    atClose.add("close a part", step::run);
  }

  /** A new folder that no launch has been granted. */
  Path newFolder(String kind) throws IOException {
    checkOpen();
    return Files.createDirectory(folder.resolve(kind + "-" + names.incrementAndGet()));
  }

  Path sharedFolder(String name) throws IOException {
    return Files.createDirectories(folder.resolve("shared").resolve(name));
  }

  Path seededFolder(String name, Recipe.Seed seed) throws IOException {
    synchronized (seeded) {
      Path shared = sharedFolder(name);
      if (!seeded.contains(name)) {
        try {
          seed.fill(shared);
        } catch (IOException e) {
          Trees.delete(shared);
          throw e;
        }
        seeded.add(name);
      }
      return shared;
    }
  }

  /** Returns once the parts of every launch that has ended have had their say. */
  void settle() {
    // In this order, so that a launch that starts in between is not taken for one that ended.
    Set<Plan> ended = new HashSet<>(live.keySet());
    if (!ended.isEmpty()) {
      sandbox.liveLaunches().forEach(ended::remove);
      ended.forEach(this::end);
    }
  }

  /** A launch of another spawner's ends without a word to this run. */
  private void watch() {
    while (!closed) {
      settle();
      LockSupport.parkNanos(POLL_NANOS);
    }
  }

  private void end(Plan plan) {
    Recipe recipe = live.get(plan);
    if (recipe != null) {
      failures.addAll(recipe.end());
      live.remove(plan);
    }
  }

  private <T> T launch(
      Policy base,
      Command command,
      Part[] parts,
      boolean planOnly,
      Starter<T> starter,
      Function<T, Plan> planOf)
      throws FenceException {
    Recipe recipe = null;
    boolean running = false;
    starting.readLock().lock();
    try {
      Path own = newFolder("launch");
      recipe = new Recipe(this, own, base, command, planOnly);
      recipe.afterEnd(() -> Trees.delete(own));
      Path everyRun = requireNonNull(requireNonNull(folder.getParent()).getParent());
      recipe.policy().denyRead(everyRun, "the folders of runs");
      for (Part part : parts) {
        part.addTo(recipe);
      }
      Policy whole = recipe.finish();
      T started = starter.start(whole, recipe.command());
      if (!planOnly) {
        live.put(planOf.apply(started), recipe);
        running = true;
      }
      return started;
    } catch (IOException e) {
      throw refusal("Cannot set the launch up", e);
    } finally {
      if (recipe != null && !running) {
        failures.addAll(recipe.end());
      }
      starting.readLock().unlock();
    }
  }

  static FenceException refusal(String what, IOException cause) {
    return cause instanceof FenceException refused
        ? refused
        : new FenceException(
            PART_FAILED,
            what + ": " + Text.printable(cause.toString()),
            "Mend the file or folder that this names, and try again.",
            cause);
  }
}
