package dev.fence4j;

import dev.fence4j.internal.state.State;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts a sandbox's launches, and ends those that are left when it or the JVM shuts down. */
final class Launches {
  /** A process counts as alive until its output is delivered, which a blocked sink can prevent. */
  private static final Duration OUTPUT_PATIENCE = Duration.ofSeconds(10);

  private final State state;
  private final Providers providers;
  private final EventQueue events;
  private final Threads threads = new Threads();
  private final Set<LiveLaunch> live = ConcurrentHashMap.newKeySet();

  /**
   * The live launches that the host asked for, as against trials, each with a test of whether the
   * host's handle shows it as ended.
   */
  private final Map<LiveLaunch, BooleanSupplier> hosted = new ConcurrentHashMap<>();

  private final Thread shutdownHook = new Thread(this::close, "fence-shutdown");

  /** Shared while a launch is being started, so that closing never misses one. */
  private final ReadWriteLock starting = new ReentrantReadWriteLock();

  final List<LaunchListener> listeners = new CopyOnWriteArrayList<>();
  private volatile boolean closed;

  Launches(State state, Providers providers, @Nullable Consumer<Event> listener) {
    this.state = state;
    this.providers = providers;
    events = new EventQueue(listener);
    try {
      Runtime.getRuntime().addShutdownHook(shutdownHook);
    } catch (IllegalStateException openedFromAHook) {
      // Should that hook not close it, the next sandbox reaps its files.
    }
  }

  void checkOpen() {
    if (closed) {
      throw new IllegalStateException("The sandbox is closed");
    }
  }

  long droppedEvents() {
    return events.dropped();
  }

  Plan plan(Draft draft, Choice choice) throws FenceException {
    return Setup.preview(draft, choice, providers);
  }

  Outcome run(Draft draft, Choice choice) throws FenceException, InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    FencedProcess process = start(draft, choice, true);
    try {
      return process.outcome();
    } catch (InterruptedException e) {
      process.abandon();
      throw e;
    }
  }

  /** Runs a trial, within {@link #whileOpen}. The host does not hear of its refusals. */
  Outcome runQuietly(Draft draft, Choice choice) throws FenceException {
    FencedProcess process = start(draft, choice, true, true);
    Waits.uninterruptibly(process::waitFor);
    return process.outcomeNow();
  }

  /** Something that makes files or processes for the sandbox. */
  interface Work<T> {
    T get() throws FenceException;
  }

  /** Holds {@link #close} off until the work is done. */
  <T> T whileOpen(Work<T> work) throws FenceException {
    starting.readLock().lock();
    try {
      checkOpen();
      return work.get();
    } finally {
      starting.readLock().unlock();
    }
  }

  private <T> T explained(Work<T> launch) throws FenceException {
    return whileOpen(
        () -> {
          try {
            return launch.get();
          } catch (FenceException e) {
            throw state.explain(e);
          }
        });
  }

  Launch wrap(Draft draft, Choice choice) throws FenceException {
    return explained(
        () -> {
          LiveLaunch launch = track(new Setup(draft, choice, providers, events));
          publish(launch, () -> true);
          return new Launch(launch);
        });
  }

  FencedProcess start(Draft draft, Choice choice, boolean capture) throws FenceException {
    return explained(() -> start(draft, choice, capture, false));
  }

  private FencedProcess start(Draft draft, Choice choice, boolean capture, boolean trial)
      throws FenceException {
    Command.Settings settings = draft.command().settings();
    InputStream input = open(settings.stdin);
    Setup setup;
    Process wrapper;
    try {
      setup = new Setup(draft, choice, providers, trial ? event -> {} : events);
      wrapper = spawn(setup);
    } catch (FenceException | RuntimeException e) {
      closeAfter(e, input);
      throw e;
    }
    LiveLaunch launch = track(setup);
    Consumer<String> scan = trial ? lines -> {} : launch::scan;
    Streams streams = new Streams(wrapper, settings, input, capture, launch, scan, threads);
    FencedProcess process = new FencedProcess(wrapper, launch, streams);
    if (!trial) {
      publish(launch, () -> !process.isAlive());
    }
    threads.execute(process::supervise);
    return process;
  }

  List<Plan> plans() {
    return hosted.keySet().stream().map(LiveLaunch::plan).toList();
  }

  void stop(Collection<Plan> plans) {
    Map<LiveLaunch, BooleanSupplier> stopped = new HashMap<>(hosted);
    stopped.keySet().removeIf(launch -> !plans.contains(launch.plan()));
    end(List.copyOf(stopped.keySet()));
    try {
      Waits.poll(
          OUTPUT_PATIENCE, () -> stopped.values().stream().allMatch(BooleanSupplier::getAsBoolean));
    } catch (IOException e) {
      throw new AssertionError("The test does no I/O", e);
    }
  }

  /** All are told first, so that they share one grace period. */
  private static void end(List<LiveLaunch> launches) {
    launches.forEach(LiveLaunch::stop);
    launches.forEach(LiveLaunch::finish);
  }

  private void forget(LiveLaunch launch) {
    live.remove(launch);
    if (hosted.remove(launch) != null) {
      listeners.forEach(listener -> listener.ended(launch.plan()));
    }
  }

  private LiveLaunch track(Setup setup) {
    LiveLaunch launch = new LiveLaunch(setup, threads, this::forget);
    live.add(launch);
    launch.startTimeout();
    return launch;
  }

  /** From here on another thread can stop the launch. */
  private void publish(LiveLaunch launch, BooleanSupplier hasEnded) {
    hosted.put(launch, hasEnded);
    // A failure to read its input may have ended it already.
    if (!live.contains(launch)) {
      hosted.remove(launch);
    }
    listeners.forEach(listener -> listener.started(launch.plan()));
  }

  /** Returns once the command runs; otherwise ends the wrapper, undoes the set-up and throws. */
  private Process spawn(Setup setup) throws FenceException {
    ProcessBuilder builder = new ProcessBuilder(setup.wrapping().argv());
    builder.directory(setup.plan().directory().toFile()).environment().clear();
    builder.environment().putAll(setup.wrapping().environment());
    Streams.redirect(builder, setup.command().settings());
    Process wrapper = null;
    Optional<String> failure;
    try {
      wrapper = builder.start();
      failure = setup.control().awaitStart(wrapper);
      if (failure.isEmpty()) {
        return wrapper;
      }
    } catch (IOException e) {
      failure = Optional.of(e.toString());
    }
    LiveLaunch stillborn = new LiveLaunch(setup, threads, launch -> {});
    stillborn.kill();
    stillborn.finish();
    if (wrapper != null) {
      Waits.uninterruptibly(wrapper.destroyForcibly()::waitFor);
    }
    FenceException error =
        setup.wrapping().diagnose(Text.printable(failure.get().replace('\n', ' ')));
    stillborn.failures().forEach(error::addSuppressed);
    throw error;
  }

  private static @Nullable InputStream open(Input input) throws FenceException {
    try {
      return input.open();
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Cannot open the command's input: " + Text.printable(e.toString()),
          "Correct the path that was given to Input.from.",
          e);
    }
  }

  private static void closeAfter(Exception failure, @Nullable InputStream input) {
    try {
      if (input != null) {
        input.close();
      }
    } catch (IOException e) {
      failure.addSuppressed(e);
    }
  }

  synchronized void close() {
    if (closed) {
      return;
    }
    starting.writeLock().lock();
    try {
      closed = true;
    } finally {
      starting.writeLock().unlock();
    }
    end(List.copyOf(live));
    try {
      state.close(live.isEmpty());
    } catch (IOException e) {
      Log.warn("Could not remove the sandbox's files: " + e);
    }
    threads.close();
    events.close();
    try {
      Runtime.getRuntime().removeShutdownHook(shutdownHook);
    } catch (IllegalStateException calledAtShutdown) {
      // The hook has run, or will find nothing to do.
    }
  }
}
