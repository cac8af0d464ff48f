package dev.fence4j.linux.supervisor.kernel;

import static dev.fence4j.launcher.kernel.Abi.ENOENT;

import dev.fence4j.launcher.kernel.Syscall;
import java.nio.ByteBuffer;

/** A copy of the broker's seccomp listener, by which forwarded calls are answered. Thread-safe. */
public final class Listener implements AutoCloseable {
  private final Descriptor descriptor;
  private boolean closed;

  public Listener(Descriptor descriptor) {
    this.descriptor = descriptor;
  }

  synchronized long control(long request, ByteBuffer argument) throws Errno {
    if (closed) {
      throw new Errno(ENOENT);
    }
    return Kernel.call(Syscall.IOCTL, descriptor.number, request, argument);
  }

  @Override
  public synchronized void close() {
    closed = true;
    descriptor.close();
  }
}
