package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AF_UNIX;
import static dev.fence4j.launcher.kernel.Abi.ENOENT;
import static dev.fence4j.launcher.kernel.Abi.O_CLOEXEC;
import static dev.fence4j.launcher.kernel.Abi.SHUT_RDWR;
import static dev.fence4j.launcher.kernel.Abi.SOCK_STREAM;

import dev.fence4j.Watching;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Kernel;
import dev.fence4j.linux.supervisor.kernel.Listener;
import dev.fence4j.linux.supervisor.kernel.NativeThreads;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import dev.fence4j.linux.supervisor.report.Reporter;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;

/**
 * The thread that takes one launch's listener from the launcher, and answers its calls until no
 * process is left. However it ends, the listener closes, and from then on trapped calls fail.
 */
final class NotificationLoop implements Closeable {
  private static final int POLLIN = 1;
  private static final long SWEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

  private final Reporter reporter;
  private final BiFunction<ProcessTree, SocketTable, Dispatcher> dispatchers;

  /** Shutting it down also wakes the thread, to tell it to end. */
  private final Descriptor server;

  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

  private NotificationLoop(
      Reporter reporter,
      BiFunction<ProcessTree, SocketTable, Dispatcher> dispatchers,
      Descriptor server) {
    this.reporter = reporter;
    this.dispatchers = dispatchers;
    this.server = server;
  }

  static NotificationLoop open(
      String socket,
      Reporter reporter,
      BiFunction<ProcessTree, SocketTable, Dispatcher> dispatchers)
      throws Errno {
    Descriptor server = Descriptor.socket(AF_UNIX, SOCK_STREAM, 0);
    try {
      Address.ofPath(socket).use(Syscall.BIND, server);
      Kernel.call(Syscall.LISTEN, server.number, 1);
    } catch (Errno e) {
      server.close();
      throw e;
    }
    NotificationLoop loop = new NotificationLoop(reporter, dispatchers, server);
    reporter.status(Watching.unavailable("the launch has handed the supervisor no listener"));
    NativeThreads.execute(loop::run);
    return loop;
  }

  private void run() {
    try {
      takeOver();
    } catch (Errno | RuntimeException | Error e) {
      reporter.status(
          Watching.partial("the supervisor failed, and so did the calls that needed it: " + e));
      ended.completeExceptionally(e);
    } finally {
      ended.complete(true);
    }
  }

  private void takeOver() throws Errno {
    if (poll(server, 0) != POLLIN) {
      return;
    }
    ByteBuffer message = Kernel.struct(8);
    List<Integer> received = List.of();
    try (Descriptor launcher =
        new Descriptor(Kernel.call(Syscall.ACCEPT4, server.number, 0, 0, O_CLOEXEC))) {
      if ((poll(launcher, 0) & POLLIN) != 0) {
        received = Kernel.receive(launcher.number, message);
      }
    }
    if (received.isEmpty()) {
      if (message.getInt(4) != 0) {
        reporter.status(Watching.unavailable(Prerequisites.explain(message.getInt(4))));
      }
      return;
    }
    try (Listener listener = new Listener(new Descriptor(received.get(0)));
        SocketTable table =
            new SocketTable(received.size() > 1 ? new Descriptor(received.get(1)) : null);
        Dispatcher dispatcher = dispatchers.apply(new ProcessTree(message.getInt(0)), table)) {
      reporter.status(Watching.ON);
      serve(listener, dispatcher);
    }
  }

  private void serve(Listener listener, Dispatcher dispatcher) throws Errno {
    long swept = System.nanoTime();
    while (true) {
      boolean holding = dispatcher.holdsSockets();
      int events = poll(listener.descriptor, holding ? SWEEP_NANOS : 0);
      if (events == POLLIN) {
        answerNext(listener, dispatcher);
      } else if (events != 0) {
        return;
      }
      if (!holding) {
        swept = System.nanoTime();
      } else if (System.nanoTime() - swept >= SWEEP_NANOS) {
        dispatcher.sweep();
        swept = System.nanoTime();
      }
    }
  }

  private static void answerNext(Listener listener, Dispatcher dispatcher) throws Errno {
    try {
      dispatcher.answer(new Call(listener));
    } catch (Errno e) {
      // ENOENT: a signal interrupted the call before it was received.
      if (e.number != ENOENT) {
        throw e;
      }
    }
  }

  /**
   * Returns the descriptor's events, -1 once told to end, or 0 on a timeout. With 0 nanoseconds it
   * waits for ever.
   */
  private int poll(Descriptor descriptor, long nanos) throws Errno {
    ByteBuffer both = Kernel.struct(16).putInt(0, descriptor.number).putInt(4, POLLIN);
    both.putInt(8, server.number);
    Kernel.call(Syscall.PPOLL, both, 2, nanos == 0 ? 0 : Kernel.struct(16).putLong(8, nanos));
    return both.getShort(14) != 0 ? -1 : both.getShort(6);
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
