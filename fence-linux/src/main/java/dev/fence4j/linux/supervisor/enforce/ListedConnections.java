package dev.fence4j.linux.supervisor.enforce;

import static java.util.Objects.requireNonNull;

import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Kernel;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import java.util.HashMap;
import java.util.Map;

/**
 * A session's direct connections to listed ports of the host's loopback. They pass no proxy, so a
 * copy of each socket is kept, with which a later deny can shut it down. Thread-safe.
 */
public final class ListedConnections implements AutoCloseable {
  /** An address of this many zero bytes has the family AF_UNSPEC. */
  private static final int UNSPECIFIED_SIZE = 16;

  private final Destinations destinations;
  private final HeldSockets held;
  private final Map<Integer, Address> targets = new HashMap<>();

  public ListedConnections(Destinations destinations, ProcessTree tree) {
    this.destinations = destinations;
    // Otherwise a child could hide its socket from one sweep, and so keep it past a deny.
    held = new HeldSockets(tree, Descriptor::shutDown);
  }

  /** Call it before the socket is connected, if its destination was allowed as a listed port. */
  synchronized void add(Call call, int inode, Descriptor socket, Address to) throws Errno {
    if (held.includes(inode)) {
      return;
    }
    held.expectRoom();
    held.hold(inode, socket.duplicate(), call.socketLink());
    targets.put(inode, to);
  }

  public boolean isEmpty() {
    return held.isEmpty();
  }

  /** Resets those that are no longer allowed, and shuts down those that the child has closed. */
  public synchronized void sweep() {
    held.sweep();
    targets.keySet().removeIf(inode -> !held.includes(inode));
    targets.forEach(
        (inode, to) -> {
          if (destinations.listedAs(to.ip(), to.port()).isEmpty()) {
            reset(inode);
          }
        });
  }

  /** Disconnecting sends a reset. An orderly end would make cut data look whole. */
  private void reset(int inode) {
    try (Descriptor socket = held.take(inode)) {
      try {
        Address.parse(Kernel.struct(UNSPECIFIED_SIZE)).use(Syscall.CONNECT, requireNonNull(socket));
      } catch (Errno inUseOnAnOlderKernel) {
        requireNonNull(socket).shutDown();
      }
    }
  }

  @Override
  public synchronized void close() {
    held.close();
  }
}
