package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AT_EMPTY_PATH;

import dev.fence4j.launcher.kernel.Syscall;
import java.nio.ByteBuffer;

/** A file descriptor of the JVM's, with one owner. */
final class Descriptor implements AutoCloseable {
  final int number;
  private boolean closed;

  Descriptor(long number) {
    this.number = (int) number;
  }

  /** A path that leads to the open file itself, whatever its name now is. */
  String link() {
    return "/proc/self/fd/" + number;
  }

  Status status() throws Errno {
    return Status.of(number, "", AT_EMPTY_PATH);
  }

  int socketOption(int level, int name) throws Errno {
    ByteBuffer value = Kernel.struct(4);
    Kernel.call(Syscall.GETSOCKOPT, number, level, name, value, Kernel.struct(4).putInt(0, 4));
    return value.getInt(0);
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
