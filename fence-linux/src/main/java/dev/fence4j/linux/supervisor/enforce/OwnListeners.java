package dev.fence4j.linux.supervisor.enforce;

import static dev.fence4j.launcher.kernel.Abi.ENFILE;

import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import dev.fence4j.linux.supervisor.kernel.SocketTable.IpSocket;
import dev.fence4j.linux.supervisor.kernel.SocketTable.UnixListener;
import dev.fence4j.linux.supervisor.kernel.Status;
import java.net.InetAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Tells the launch's own servers from the host's. It remembers only which sockets the child
 * listened on; it asks the kernel each time who listens at an address, since that can change.
 */
public final class OwnListeners {
  private static final int LIMIT = 4_096;

  /** Who would answer at an address. If the host shares it, that is the host. */
  enum Holder {
    NOBODY,
    CHILD,
    HOST
  }

  private final SocketTable table;
  private final int launcher;
  private final Set<Integer> inodes = new HashSet<>();

  /** {@code launcher} is the id of a process that has the launch's mounts. */
  public OwnListeners(SocketTable table, int launcher) {
    this.table = table;
    this.launcher = launcher;
  }

  public void add(int inode) throws Errno {
    if (inodes.size() == LIMIT) {
      Set<Integer> open = new HashSet<>();
      table.tcpListeners(0).forEach(listener -> open.add(listener.inode()));
      table.unixListeners().forEach(listener -> open.add(listener.inode()));
      if (!inodes.retainAll(open)) {
        throw new Errno(ENFILE);
      }
    }
    inodes.add(inode);
  }

  boolean includes(int inode) {
    return inodes.contains(inode);
  }

  Holder ofPort(InetAddress ip, int port) throws Errno {
    return holder(
        table.tcpListeners(port).stream()
            .filter(listener -> listener.port() == port)
            .filter(listener -> listener.ip().equals(ip) || listener.ip().isAnyLocalAddress())
            .map(IpSocket::inode));
  }

  Holder ofAbstractName(String name) throws Errno {
    return ofUnix(listener -> listener.name().equals(name));
  }

  /** The caller holds the file open, so its inode number cannot be reused. */
  Holder ofFile(Status file) throws Errno {
    int device = deviceOf(file.mount());
    return ofUnix(
        listener -> listener.fileInode() == (int) file.inode() && listener.fileDevice() == device);
  }

  private Holder ofUnix(Predicate<UnixListener> there) throws Errno {
    return holder(table.unixListeners().stream().filter(there).map(UnixListener::inode));
  }

  private Holder holder(Stream<Integer> sockets) {
    List<Integer> all = sockets.toList();
    return all.isEmpty() ? Holder.NOBODY : inodes.containsAll(all) ? Holder.CHILD : Holder.HOST;
  }

  /** On btrfs and overlayfs, {@code statx} gives another device than the table does. */
  private int deviceOf(long mount) throws Errno {
    return ProcessTree.read("/proc/" + launcher + "/mountinfo")
        .lines()
        .filter(line -> line.startsWith(mount + " "))
        .map(line -> line.split("[ :]", 5))
        .map(fields -> Integer.parseInt(fields[2]) << 20 | Integer.parseInt(fields[3]))
        .findFirst()
        .orElse(-1);
  }
}
