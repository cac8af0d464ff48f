package dev.fence4j.internal.boundary;

import static java.util.concurrent.CompletableFuture.allOf;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.internal.events.EventQueue;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.process.RunningCommand;
import dev.fence4j.internal.process.SpawnedCommand;
import dev.fence4j.internal.process.Threads;
import dev.fence4j.internal.state.State;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts a sandbox's launches, and ends those that are left when it or the JVM shuts down. */
public final class Launches {
  /** A process counts as alive until its output is delivered, which a blocked sink can prevent. */
  private static final Duration OUTPUT_TIMEOUT = Duration.ofSeconds(10);

  /** A launch that Fence spawned. */
  public record Started(ActiveLaunch launch, SpawnedCommand process) {}

  /** Something that makes files or processes for the sandbox. */
  public interface Work<T> {
    T get() throws FenceException;
  }

  private final State state;

  /** How many calls the sandbox's listeners have missed. */
  public final AtomicLong dropped = new AtomicLong();

  /** Takes events for the sandbox's listener. */
  public final Consumer<Event> events;

  private final EventQueue queue = new EventQueue(dropped);
  private final Consumer<LaunchPlan> onStart;
  private final Consumer<LaunchPlan> onEnd;
  public final Threads threads = new Threads();
  private final Map<LaunchPlan, RunningCommand> live = new ConcurrentHashMap<>();
  private final Thread shutdownHook = new Thread(this::close, "fence-shutdown");

  /** Shared while a launch is being started, so that closing never misses one. */
  private final ReadWriteLock starting = new ReentrantReadWriteLock();

  private volatile boolean closed;

  public Launches(
      State state,
      @Nullable Consumer<Event> listener,
      Consumer<LaunchPlan> onStart,
      Consumer<LaunchPlan> onEnd) {
    this.state = state;
    this.onStart = onStart;
    this.onEnd = onEnd;
    events = listener == null ? event -> {} : event -> queue.addEvent(() -> listener.accept(event));
    try {
      Runtime.getRuntime().addShutdownHook(shutdownHook);
    } catch (IllegalStateException openedFromAHook) {
      // If that hook does not close the sandbox, the next sandbox removes its files.
    }
  }

  public void checkOpen() {
    if (closed) {
      throw new IllegalStateException("The sandbox is closed");
    }
  }

  /** Keeps {@link #close} waiting until the work is done. */
  public <T> T whileOpen(Work<T> work) throws FenceException {
    starting.readLock().lock();
    try {
      checkOpen();
      return work.get();
    } finally {
      starting.readLock().unlock();
    }
  }

  /** Prepares a launch for another spawner. Call it within {@link #whileOpen}. */
  public ActiveLaunch wrap(
      SelectedBackend backend, ResolvedCommand command, Consumer<Event> listener)
      throws FenceException {
    ActiveLaunch launch = ActiveLaunch.prepare(backend, command, listener, threads, false);
    launch.command().delivered.complete(true);
    track(launch.plan(), launch.command());
    return launch;
  }

  /**
   * Prepares a launch and spawns it. Call it within {@link #whileOpen}.
   *
   * @param capture whether piped output is kept and piped input is empty
   */
  public Started start(
      SelectedBackend backend, ResolvedCommand command, boolean capture, Consumer<Event> listener)
      throws FenceException {
    return withInput(
        command.spec(),
        input -> {
          ActiveLaunch launch = ActiveLaunch.prepare(backend, command, listener, threads, true);
          Process wrapper = launch.start(command.directory());
          track(launch.plan(), launch.command());
          Consumer<String> lines = backend.spec().isTrial() ? text -> {} : launch::scan;
          return new Started(
              launch, new SpawnedCommand(wrapper, launch.command(), input, capture, lines));
        });
  }

  /** Starts a command, given the bytes to feed it, if any. */
  public interface Starter {
    Started start(@Nullable InputStream input) throws FenceException;
  }

  /** Opens the command's input before anything is made, and closes it if the start fails. */
  public static Started withInput(CommandSpec command, Starter starter) throws FenceException {
    InputStream input = command.streams().openInput();
    try {
      return starter.start(input);
    } catch (FenceException | RuntimeException e) {
      try (input) {
        // Nothing else will close it now.
      } catch (IOException closing) {
        e.addSuppressed(closing);
      }
      throw e;
    }
  }

  /** Counts a launch or a session as live until it has been cleaned up. */
  public void track(LaunchPlan plan, RunningCommand command) {
    command.begin(
        () -> {
          live.put(plan, command);
          onStart.accept(plan);
        },
        () -> {
          // In this order, so that stopping and closing wait for the listeners too.
          onEnd.accept(plan);
          live.remove(plan);
        });
  }

  /** The live launches, trials aside. */
  public List<LaunchPlan> plans() {
    return live.entrySet().stream()
        .filter(entry -> !entry.getKey().request.isTrial() && !entry.getValue().isClean())
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Stops those that are live, and waits for their clean-up and their output. */
  public void stop(List<LaunchPlan> plans) {
    checkNotInListener();
    List<RunningCommand> stopped = plans.stream().map(live::get).filter(Objects::nonNull).toList();
    end(stopped);
    Stream<CompletableFuture<Boolean>> outputs = stopped.stream().map(each -> each.delivered);
    try {
      Waits.forResult(allOf(outputs.toArray(CompletableFuture<?>[]::new)), OUTPUT_TIMEOUT);
    } catch (ExecutionException | TimeoutException sinkIsBlocked) {
      // The launches have ended, and only the host can unblock its sink.
    }
  }

  /** All are stopped before any is waited for, so that they share one grace period. */
  private static void end(List<RunningCommand> launches) {
    launches.forEach(RunningCommand::stop);
    launches.forEach(RunningCommand::finish);
  }

  /** A listener runs under its command's lock, so waiting for launches there could deadlock. */
  private void checkNotInListener() {
    if (live.values().stream().anyMatch(Thread::holdsLock)) {
      throw new IllegalStateException("A launch listener must stop or close on another thread");
    }
  }

  public void close() {
    checkNotInListener();
    closeOnce();
  }

  private synchronized void closeOnce() {
    if (closed) {
      return;
    }
    starting.writeLock().lock();
    try {
      closed = true;
    } finally {
      starting.writeLock().unlock();
    }
    end(List.copyOf(live.values()));
    try {
      state.close(live.isEmpty());
    } catch (IOException e) {
      Log.warn("Could not remove the sandbox's files: " + e);
    }
    threads.close();
    queue.close();
    try {
      Runtime.getRuntime().removeShutdownHook(shutdownHook);
    } catch (IllegalStateException calledAtShutdown) {
      // The hook has run, or will find nothing to do.
    }
  }
}
