package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AF_UNIX;
import static dev.fence4j.launcher.kernel.Abi.ENOENT;
import static dev.fence4j.launcher.kernel.Abi.O_CLOEXEC;
import static dev.fence4j.launcher.kernel.Abi.SHUT_RDWR;
import static dev.fence4j.launcher.kernel.Abi.SOCK_STREAM;

import dev.fence4j.Watching;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.spi.Observer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * The thread that takes one launch's listener from the launcher, and answers its calls until no
 * process is left. However it ends, the listener closes, and from then on trapped calls fail.
 */
final class NotificationLoop implements Closeable {
  private static final int POLLIN = 1;
  private static final long SWEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private final Supervisor launch;
  private final Observer observer;

  /** Shutting it down also wakes the thread, to tell it to end. */
  private final Descriptor server;

  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

  private NotificationLoop(Supervisor launch, Observer observer, Descriptor server) {
    this.launch = launch;
    this.observer = observer;
    this.server = server;
  }

  static NotificationLoop open(Supervisor launch, Observer observer) throws Errno {
    Descriptor server = Kernel.socket(AF_UNIX, SOCK_STREAM, 0);
    try {
      Address.ofPath(new Names(launch.request().charset()).bytes(launch.socket()))
          .use(Syscall.BIND, server);
      Kernel.call(Syscall.LISTEN, server.number, 1);
    } catch (Errno e) {
      server.close();
      throw e;
    }
    NotificationLoop loop = new NotificationLoop(launch, observer, server);
    loop.say(Watching.unavailable("the launch has handed the supervisor no listener"));
    Supervisor.THREADS.execute(loop::run);
    return loop;
  }

  private void say(Watching watching) {
    if (launch.config().watch()) {
      observer.watching(watching);
    }
  }

  private void run() {
    try {
      takeOver();
    } catch (Errno | RuntimeException | Error e) {
      say(Watching.partial("the supervisor failed, and so did the calls that needed it: " + e));
      ended.completeExceptionally(e);
    } finally {
      ended.complete(true);
    }
  }

  private void takeOver() throws Errno {
    if (poll(server, 0) != POLLIN) {
      return;
    }
    ByteBuffer news = Kernel.struct(8);
    List<Descriptor> received = List.of();
    try (Descriptor launcher =
        new Descriptor(Kernel.call(Syscall.ACCEPT4, server.number, 0, 0, O_CLOEXEC))) {
      if ((poll(launcher, 0) & POLLIN) != 0) {
        received = Kernel.receive(launcher, news);
      }
    }
    if (received.isEmpty()) {
      if (news.getInt(4) != 0) {
        say(Watching.unavailable(Prerequisites.explain(news.getInt(4))));
      }
      return;
    }
    try (Listener listener = new Listener(received.get(0));
        SocketTable table = new SocketTable(received.size() > 1 ? received.get(1) : null);
        Dispatcher dispatcher =
            new Dispatcher(launch, observer, new ProcessTree(news.getInt(0)), table)) {
      say(Watching.ON);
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
      dispatcher.answer(listener.receive());
    } catch (Errno e) {
      // ENOENT: a signal took the call back.
      if (e.number != ENOENT) {
        throw e;
      }
    }
  }

  /** The descriptor's events; -1 once told to end; 0 after the time, unless that is 0. */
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
      // Its number must not pass to another file while the thread still polls it.
      CompletableFuture<Boolean> closed = ended.whenComplete((done, failure) -> server.close());
      // Not orTimeout: the JDK's timer thread would keep this class loader for good.
      Waits.forResult(closed, PATIENCE);
    } catch (Errno | ExecutionException | TimeoutException e) {
      throw new IOException("The supervisor did not end in order", e);
    } finally {
      Supervisor.unbindLater();
    }
  }
}
