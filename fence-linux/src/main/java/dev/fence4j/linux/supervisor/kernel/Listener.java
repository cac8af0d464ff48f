package dev.fence4j.linux.supervisor.kernel;

import static dev.fence4j.launcher.kernel.Abi.ENOENT;

import dev.fence4j.launcher.kernel.Syscall;
import java.nio.ByteBuffer;

/** A seccomp listener. Once it is closed, every trapped call fails with ENOSYS. Thread-safe. */
public final class Listener implements AutoCloseable {
  private static final long RECEIVE = 0xc0502100L;
  private static final long SET_FLAGS = 0x40082104L;
  private static final int WAKE_ON_THIS_CORE = 1;

  public final Descriptor descriptor;
  private boolean closed;

  public Listener(Descriptor descriptor) {
    this.descriptor = descriptor;
    try {
      Kernel.call(Syscall.IOCTL, descriptor.number, SET_FLAGS, WAKE_ON_THIS_CORE);
    } catch (Errno before66) {
      // It only saves time.
    }
  }

  /** Takes no lock, so only the thread that closes the listener may call it. */
  ByteBuffer receive() throws Errno {
    ByteBuffer notice = Kernel.struct(80);
    Kernel.call(Syscall.IOCTL, descriptor.number, RECEIVE, notice);
    return notice;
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
