package dev.fence4j.linux.supervisor.report;

import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Remembers which program opened each recent connection to the proxy. Thread-safe. */
public final class Clients {
  private static final int LIMIT = 1_024;

  private final SocketTable table;
  private final Map<Integer, String> byInode = new LinkedHashMap<>();

  public Clients(SocketTable table) {
    this.table = table;
  }

  public synchronized void note(int inode, String program) {
    byInode.put(inode, program);
    if (byInode.size() > LIMIT) {
      byInode.remove(byInode.keySet().iterator().next());
    }
  }

  synchronized Optional<String> programAt(InetSocketAddress client, InetSocketAddress proxy) {
    try {
      return Optional.ofNullable(byInode.remove(table.connection(client, proxy)));
    } catch (Errno closedAlready) {
      return Optional.empty();
    }
  }
}
