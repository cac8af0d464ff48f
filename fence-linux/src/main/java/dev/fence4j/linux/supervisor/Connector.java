package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.EAGAIN;
import static dev.fence4j.launcher.kernel.Abi.SHUT_RDWR;

import dev.fence4j.internal.util.Quota;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.Destinations.Permit;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;
import java.util.function.IntConsumer;

/** Makes one launch's connections on other threads, since any of them may block. Thread-safe. */
final class Connector implements AutoCloseable {
  private static final int MAX_THREADS = 32;
  private static final int MAX_WAITING = 256;

  /** {@code then} gets the error or 0, and with it the socket. */
  record Job(Call call, Descriptor socket, Permit permit, IntConsumer then) {
    void end(int errno) {
      permit.close();
      then.accept(errno);
      call.finish(errno);
    }
  }

  private final Queue<Job> waiting = new ArrayDeque<>();
  private final Set<Descriptor> connecting = new HashSet<>();
  private final Quota.Share descriptors = Quota.DESCRIPTORS.newShare();

  synchronized void connect(Job job) {
    if (!descriptors.hasRoom()) {
      job.end(EAGAIN);
    } else if (connecting.size() < MAX_THREADS) {
      connecting.add(job.socket());
      Supervisor.THREADS.execute(() -> work(job));
    } else if (waiting.size() < MAX_WAITING) {
      waiting.add(job);
    } else {
      job.end(EAGAIN);
    }
    account();
  }

  /** A job holds its socket, and for a Unix socket that one's file. */
  private void account() {
    descriptors.add(2L * (connecting.size() + waiting.size()) - descriptors.held());
  }

  private void work(Job first) {
    for (Job job = first; job != null; ) {
      int errno = 0;
      try {
        job.permit().address().use(Syscall.CONNECT, job.socket());
      } catch (Errno e) {
        errno = e.number;
      }
      Job next;
      synchronized (this) {
        connecting.remove(job.socket());
        next = waiting.poll();
        if (next != null) {
          connecting.add(next.socket());
        }
        account();
      }
      job.end(errno);
      job = next;
    }
  }

  /** A Unix connection that is held up ends by itself, with the child's listener. */
  @Override
  public synchronized void close() {
    waiting.forEach(job -> job.end(EAGAIN));
    waiting.clear();
    account();
    for (Descriptor socket : connecting) {
      try {
        Kernel.call(Syscall.SHUTDOWN, socket.number, SHUT_RDWR);
      } catch (Errno notConnecting) {
        // Then nothing waits on it.
      }
    }
  }
}
