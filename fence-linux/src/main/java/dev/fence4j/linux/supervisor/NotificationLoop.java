package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AF_UNIX;
import static dev.fence4j.launcher.kernel.Abi.EINVAL;
import static dev.fence4j.launcher.kernel.Abi.ENOSYS;
import static dev.fence4j.launcher.kernel.Abi.O_CLOEXEC;
import static dev.fence4j.launcher.kernel.Abi.SHUT_RDWR;
import static dev.fence4j.launcher.kernel.Abi.SOCK_STREAM;
import static dev.fence4j.launcher.kernel.Abi.SOL_SOCKET;

import dev.fence4j.Watching;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Kernel;
import dev.fence4j.linux.supervisor.kernel.Listener;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.linux.supervisor.kernel.NativeThreads;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import dev.fence4j.linux.supervisor.report.FileReporter;
import dev.fence4j.linux.supervisor.report.Reporter;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * The thread that takes the reports of one launch's broker, and answers the calls that it forwards.
 * However the thread ends, from then on those calls fail.
 */
final class NotificationLoop implements Closeable {
  private static final int POLLIN = 1;
  private static final int SO_PEERCRED = 17;
  private static final long SWEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

  private final Reporter reporter;
  private final Supervisor launch;

  /** Shutting it down also wakes the thread, to tell it to end. */
  private final Descriptor server;

  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

  /** Completes once the reports can be caught up with, or never will be. */
  private final CompletableFuture<Runnable> catchUp = new CompletableFuture<>();

  private NotificationLoop(Reporter reporter, Supervisor launch, Descriptor server) {
    this.reporter = reporter;
    this.launch = launch;
    this.server = server;
  }

  static NotificationLoop open(String socket, Reporter reporter, Supervisor launch) throws Errno {
    Descriptor server = Descriptor.socket(AF_UNIX, SOCK_STREAM, 0);
    try {
      Address.ofPath(socket).use(Syscall.BIND, server);
      Kernel.call(Syscall.LISTEN, server.number, 1);
    } catch (Errno e) {
      server.close();
      throw e;
    }
    NotificationLoop loop = new NotificationLoop(reporter, launch, server);
    reporter.status(Watching.unavailable("the launch has handed the supervisor no listener"));
    reporter.statusIsKnownAfter(loop.catchUp);
    if (ExtendedRequest.purposeOf(launch.request()) == ExtendedRequest.Purpose.SESSION) {
      // A session's first command can end before the thread has taken over.
      reporter.catchUpWith(() -> loop.catchUp.join().run());
    }
    NativeThreads.execute(loop::run);
    return loop;
  }

  private void run() {
    try {
      takeOver();
    } catch (Errno | IOException | RuntimeException | Error e) {
      reporter.status(
          Watching.partial("the supervisor failed, and so did the calls that needed it: " + e));
      ended.completeExceptionally(e);
    } finally {
      catchUp.complete(() -> {});
      ended.complete(true);
    }
  }

  private void takeOver() throws Errno, IOException {
    ByteBuffer error = Kernel.struct(4);
    List<Descriptor> received;
    // The broker waits for nobody, so a short launch may have ended before this thread begins.
    try (Descriptor launcher =
        new Descriptor(Kernel.call(Syscall.ACCEPT4, server.number, 0, 0, O_CLOEXEC))) {
      await(launcher, launcher, 0);
      received = Kernel.receive(launcher, error).orElse(List.of());
    } catch (Errno e) {
      if (e.number == EINVAL) {
        // The server was shut down, and nothing had connected.
        return;
      }
      throw e;
    }
    try {
      if (error.getInt(0) != 0) {
        reporter.status(Watching.unavailable(Prerequisites.explain(error.getInt(0))));
      } else if (received.size() >= 3) {
        serve(received);
      }
    } finally {
      received.forEach(Descriptor::close);
    }
  }

  /** Takes the descriptors that {@code greet_supervisor} in {@code broker.c} sent. */
  private void serve(List<Descriptor> received) throws Errno, IOException {
    Descriptor calls = received.get(1);
    Descriptor reports = received.get(2);
    ProcessTree tree = new ProcessTree(calls.socketOption(SOL_SOCKET, SO_PEERCRED));
    try (Listener listener = new Listener(received.get(0));
        SocketTable table = new SocketTable(received.size() > 3 ? received.get(3) : null);
        FileReporter files =
            new FileReporter(
                reports, launch.access(), new Names(launch.request().charset()), reporter);
        Dispatcher dispatcher =
            new Dispatcher(
                launch.config(), launch.request(), launch.access(), reporter, tree, table)) {
      reporter.status(Watching.ON);
      Runnable deliver =
          () -> {
            files.catchUp();
            dispatcher.catchUp();
          };
      reporter.catchUpWith(deliver);
      catchUp.complete(deliver);
      try {
        long swept = System.nanoTime();
        while (await(calls, reports, dispatcher.holdsSockets() ? SWEEP_NANOS : 0)) {
          files.catchUp();
          answerNext(calls, listener, dispatcher::answer);
          if (System.nanoTime() - swept >= SWEEP_NANOS) {
            dispatcher.sweep();
            swept = System.nanoTime();
          }
        }
      } finally {
        calls.shutDown();
        while (answerNext(calls, listener, call -> call.finish(ENOSYS))) {
          // The broker keeps the listener open, so these calls would wait for ever.
        }
      }
    }
  }

  /** Returns whether there was a call. */
  private static boolean answerNext(Descriptor calls, Listener listener, Consumer<Call> answer)
      throws Errno {
    Optional<Call> next = Call.receive(calls, listener);
    if (next.isPresent()) {
      try (Call call = next.get()) {
        answer.accept(call);
      } catch (RuntimeException | Error e) {
        next.get().finish(ENOSYS);
        throw e;
      }
    }
    return next.isPresent();
  }

  /**
   * Waits until there is something to read, or with 0 nanoseconds for ever. Returns false once the
   * broker has gone or the thread is told to end.
   */
  private boolean await(Descriptor one, Descriptor other, long nanos) throws Errno {
    ByteBuffer all = Kernel.struct(24).putInt(0, one.number).putInt(4, POLLIN);
    all.putInt(8, other.number).putInt(12, POLLIN).putInt(16, server.number);
    Kernel.call(Syscall.PPOLL, all, 3, nanos == 0 ? 0 : Kernel.struct(16).putLong(8, nanos));
    return ((all.getShort(6) | all.getShort(14) | all.getShort(22)) & ~POLLIN) == 0;
  }

  @Override
  public void close() throws IOException {
    try {
      Kernel.call(Syscall.SHUTDOWN, server.number, SHUT_RDWR);
      // Close it only after the thread ends, or the thread could poll a reused number.
      CompletableFuture<Boolean> closed = ended.whenComplete((done, failure) -> server.close());
      // Not orTimeout: the JDK's timer thread would keep this class loader for good.
      Waits.forResult(closed, CLOSE_TIMEOUT);
    } catch (Errno | ExecutionException | TimeoutException e) {
      throw new IOException("The supervisor did not end in order", e);
    } finally {
      NativeThreads.unbindLater();
    }
  }
}
