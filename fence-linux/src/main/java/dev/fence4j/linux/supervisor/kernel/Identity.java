package dev.fence4j.linux.supervisor.kernel;

import dev.fence4j.launcher.kernel.Syscall;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;

/** The user and groups of the JVM, which are also the child's. */
public record Identity(int user, Set<Integer> groups) {
  private static final int MAX_GROUPS = 16_384;

  public static final Identity OWN = own();

  public boolean isRoot() {
    return user == 0;
  }

  private static Identity own() {
    try {
      ByteBuffer list = Kernel.struct(MAX_GROUPS * Integer.BYTES);
      Set<Integer> groups = new HashSet<>(Set.of((int) Kernel.call(Syscall.GETEGID)));
      for (long left = Kernel.call(Syscall.GETGROUPS, MAX_GROUPS, list); left > 0; left--) {
        groups.add(list.getInt());
      }
      return new Identity((int) Kernel.call(Syscall.GETEUID), Set.copyOf(groups));
    } catch (Errno e) {
      throw new IllegalStateException("Cannot read the JVM's user and groups", e);
    }
  }
}
