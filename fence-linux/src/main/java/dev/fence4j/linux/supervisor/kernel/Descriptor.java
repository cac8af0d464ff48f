package dev.fence4j.linux.supervisor.kernel;

import static dev.fence4j.launcher.kernel.Abi.AT_EMPTY_PATH;
import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.O_CLOEXEC;
import static dev.fence4j.launcher.kernel.Abi.SHUT_RDWR;
import static dev.fence4j.launcher.kernel.Abi.SOL_SOCKET;

import dev.fence4j.launcher.kernel.Syscall;
import java.nio.ByteBuffer;
import java.util.Optional;

/** A file descriptor of the JVM's, with one owner. */
public final class Descriptor implements AutoCloseable {
  private static final int F_DUPFD_CLOEXEC = 1030;
  private static final int SO_PROTOCOL = 38;
  private static final int MSG_ERRQUEUE = 0x2000;

  /** An ICMP error quotes no more of a datagram. */
  private static final int MAX_QUOTED = 576;

  public final int number;
  private boolean closed;

  public Descriptor(long number) {
    this.number = (int) number;
  }

  public static Descriptor open(String path, int flags) throws Errno {
    return new Descriptor(Kernel.call(Syscall.OPENAT, AT_FDCWD, path, flags | O_CLOEXEC));
  }

  public static Descriptor socket(int family, int type, int protocol) throws Errno {
    return new Descriptor(Kernel.call(Syscall.SOCKET, family, type | O_CLOEXEC, protocol));
  }

  /** Copies a descriptor of another process. */
  public static Descriptor borrow(int process, int number) throws Errno {
    try (Descriptor handle = new Descriptor(Kernel.call(Syscall.PIDFD_OPEN, process, 0))) {
      return new Descriptor(Kernel.call(Syscall.PIDFD_GETFD, handle.number, number, 0));
    }
  }

  public Descriptor duplicate() throws Errno {
    return new Descriptor(Kernel.call(Syscall.FCNTL, number, F_DUPFD_CLOEXEC, 0));
  }

  /** A path that leads to the open file itself, whatever its name now is. */
  public String link() {
    return "/proc/self/fd/" + number;
  }

  public Status status() throws Errno {
    return Status.of(number, "", AT_EMPTY_PATH);
  }

  public int socketOption(int level, int name) throws Errno {
    ByteBuffer value = Kernel.struct(4);
    Kernel.call(Syscall.GETSOCKOPT, number, level, name, value, Kernel.struct(4).putInt(0, 4));
    return value.getInt(0);
  }

  public int protocol() throws Errno {
    return socketOption(SOL_SOCKET, SO_PROTOCOL);
  }

  /** The start of the oldest datagram in a socket's error queue. It never waits. */
  public Optional<ByteBuffer> takeUndelivered() {
    ByteBuffer data = Kernel.struct(MAX_QUOTED);
    try {
      long size = Kernel.call(Syscall.RECVFROM, number, data, MAX_QUOTED, MSG_ERRQUEUE);
      return Optional.of(data.slice(0, (int) size));
    } catch (Errno queueIsEmpty) {
      return Optional.empty();
    }
  }

  public void setSocketOption(int level, int name, int value) throws Errno {
    Kernel.call(Syscall.SETSOCKOPT, number, level, name, Kernel.struct(4).putInt(0, value), 4);
  }

  /** Shuts a socket down in both directions, which wakes any thread that waits on it. */
  public void shutDown() {
    shutDown(SHUT_RDWR);
  }

  public void shutDown(int direction) {
    try {
      Kernel.call(Syscall.SHUTDOWN, number, direction);
    } catch (Errno notConnected) {
      // Linux reports this, but shuts the socket down anyway.
    }
  }

  @Override
  public void close() {
    try {
      // A second close could hit a file that another thread has opened since.
      if (!closed) {
        closed = true;
        Kernel.call(Syscall.CLOSE, number);
      }
    } catch (Errno e) {
      // Linux frees the number whatever it reports.
    }
  }
}
