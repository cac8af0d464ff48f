package dev.fence4j.linux.supervisor.kernel;

import static dev.fence4j.launcher.kernel.Abi.ENOENT;
import static dev.fence4j.launcher.kernel.Abi.O_CLOEXEC;

import dev.fence4j.launcher.kernel.Syscall;
import java.nio.ByteBuffer;

/** A seccomp listener. Once it is closed, every trapped call fails with ENOSYS. Thread-safe. */
public final class Listener implements AutoCloseable {
  private static final long RECEIVE = 0xc0502100L;
  private static final long SEND = 0xc0182101L;
  private static final long ID_VALID = 0x40082102L;
  private static final long ADD_DESCRIPTOR = 0x40182103L;
  private static final long SET_FLAGS = 0x40082104L;
  private static final int WAKE_ON_THIS_CORE = 1;
  private static final int CONTINUE = 1;
  private static final int AND_SEND = 2;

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

  void expectWaiting(long id) throws Errno {
    control(ID_VALID, Kernel.struct(8).putLong(0, id));
  }

  void answer(long id, int errno, boolean proceed) {
    try {
      control(
          SEND,
          Kernel.struct(24).putLong(0, id).putInt(16, -errno).putInt(20, proceed ? CONTINUE : 0));
    } catch (Errno callerWasKilled) {
      // Nobody is left to tell.
    }
  }

  /** Answers with a copy of the descriptor, and returns its number in the caller. */
  int give(long id, Descriptor given, int flags) throws Errno {
    ByteBuffer request = Kernel.struct(24).putLong(0, id).putInt(8, AND_SEND);
    request.putInt(12, given.number).putInt(20, flags & O_CLOEXEC);
    return (int) control(ADD_DESCRIPTOR, request);
  }

  private synchronized long control(long request, ByteBuffer argument) throws Errno {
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
