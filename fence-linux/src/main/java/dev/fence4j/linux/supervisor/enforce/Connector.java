package dev.fence4j.linux.supervisor.enforce;

import static dev.fence4j.launcher.kernel.Abi.EAGAIN;

import dev.fence4j.internal.util.Quota;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.enforce.Destinations.Destination;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.NativeThreads;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;
import java.util.function.IntConsumer;

/** Makes one launch's connections on other threads, since any of them may block. Thread-safe. */
public final class Connector implements AutoCloseable {
  private static final int MAX_THREADS = 32;
  private static final int MAX_WAITING = 256;

  /** One connection. {@code then} gets the error or 0, and from then on owns the socket. */
  record Job(Descriptor socket, Destination destination, IntConsumer then) {
    void end(int errno) {
      destination.close();
      then.accept(errno);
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
      NativeThreads.execute(() -> work(job));
    } else if (waiting.size() < MAX_WAITING) {
      waiting.add(job);
    } else {
      job.end(EAGAIN);
    }
    account();
  }

  /** A job holds its socket, and for a Unix socket also the socket's file. */
  private void account() {
    descriptors.add(2L * (connecting.size() + waiting.size()) - descriptors.held());
  }

  private void work(Job first) {
    for (Job job = first; job != null; ) {
      int errno = 0;
      try {
        job.destination().address().use(Syscall.CONNECT, job.socket());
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

  /** A blocked Unix connection is not woken here. It ends when the child's listener closes. */
  @Override
  public synchronized void close() {
    waiting.forEach(job -> job.end(EAGAIN));
    waiting.clear();
    account();
    connecting.forEach(Descriptor::shutDown);
  }
}
