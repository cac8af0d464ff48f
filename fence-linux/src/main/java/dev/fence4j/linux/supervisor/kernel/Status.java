package dev.fence4j.linux.supervisor.kernel;

import dev.fence4j.launcher.kernel.Syscall;
import java.nio.ByteBuffer;

/** What {@code statx} says of a file. */
public record Status(int mode, long inode, long mount) {
  private static final int BASICS_AND_MOUNT = 0x17ff;
  private static final int TYPE = 0170000;

  public static Status of(int folder, String path, int flags) throws Errno {
    ByteBuffer s = Kernel.struct(256);
    Kernel.call(Syscall.STATX, folder, path, flags, BASICS_AND_MOUNT, s);
    return new Status(s.getChar(28), s.getLong(32), s.getLong(144));
  }

  public boolean isSocket() {
    return (mode & TYPE) == 0140000;
  }
}
