package dev.fence4j.linux.supervisor.enforce;

import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import java.util.HashMap;
import java.util.Map;

/**
 * A session's direct connections to listed ports of the host's loopback. They pass no proxy, so a
 * copy of each socket is kept, with which a later deny can shut it down. Thread-safe.
 */
public final class ListedConnections implements AutoCloseable {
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
    held.hold(inode, socket.duplicate(), call.proc("fd/" + call.number(0)));
    targets.put(inode, to);
  }

  public boolean isEmpty() {
    return held.isEmpty();
  }

  /** Shuts down those that are no longer allowed, and those that the child has closed. */
  public synchronized void sweep() {
    held.sweep();
    targets.keySet().removeIf(inode -> !held.includes(inode));
    targets.forEach(
        (inode, to) -> {
          if (destinations.listedAs(to.ip(), to.port()).isEmpty()) {
            held.release(inode);
          }
        });
  }

  @Override
  public synchronized void close() {
    held.close();
  }
}
