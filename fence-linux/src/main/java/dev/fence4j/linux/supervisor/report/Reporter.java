package dev.fence4j.linux.supervisor.report;

import dev.fence4j.Event;
import dev.fence4j.Watching;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import dev.fence4j.spi.Observer;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Turns what the supervisor saw into events, with the name of the program. */
public final class Reporter {
  private static final int MAX_NAMES = 4_096;
  private static final int MAX_CLIENTS = 1_024;

  private final Observer observer;
  private final SupervisorConfig config;
  private final Names names;
  private final Map<Integer, String> programs = new HashMap<>();

  /** The program behind each recent connection to the proxy, by inode. The proxy reads it too. */
  private final Map<Integer, String> clients = new LinkedHashMap<>();

  public Reporter(Observer observer, SupervisorConfig config, Names names) {
    this.observer = observer;
    this.config = config;
    this.names = names;
  }

  /** Call it before the answer, while the caller is certain to be there. */
  public void report(Call call, String operation, String target, boolean allowed) {
    if (config.monitor() || (config.watch() && !allowed)) {
      Event.Verdict refused = config.monitor() ? Event.Verdict.WOULD_REFUSE : Event.Verdict.REFUSED;
      Event.Builder event = Event.builder(operation, names.text(target), Event.Source.KERNEL);
      programOf(call).ifPresent(event::program);
      observer.event(event.verdict(allowed ? Event.Verdict.ALLOWED : refused).build());
    }
  }

  /** Says how much of the launch is being watched. */
  public void status(Watching watching) {
    if (config.watch()) {
      observer.watching(watching);
    }
  }

  /** Lets the proxy's events name the program that made each connection to it. */
  public void identifyClients(SocketTable table, InetSocketAddress proxy) {
    observer.identifyClients(client -> programAt(table, client, proxy));
  }

  /** Remembers which program makes this connection to the proxy. */
  public void noteClient(Call call) throws Errno {
    int inode = call.socketInode();
    programOf(call).ifPresent(program -> addClient(inode, program));
  }

  private synchronized void addClient(int inode, String program) {
    clients.put(inode, program);
    if (clients.size() > MAX_CLIENTS) {
      clients.remove(clients.keySet().iterator().next());
    }
  }

  private synchronized Optional<String> programAt(
      SocketTable table, InetSocketAddress client, InetSocketAddress proxy) {
    try {
      return Optional.ofNullable(clients.remove(table.connection(client, proxy)));
    } catch (Errno closedAlready) {
      return Optional.empty();
    }
  }

  /** The process's name, since a thread's name is often that of its pool. */
  private Optional<String> programOf(Call call) {
    try {
      String name = programs.get(call.thread);
      if (name == null) {
        name =
            names.text(
                ProcessTree.read("/proc/" + ProcessTree.processOf(call.thread) + "/comm").strip());
        if (programs.size() == MAX_NAMES) {
          forgetPrograms();
        }
        programs.put(call.thread, name);
      }
      return Optional.of(name);
    } catch (Errno killedMeanwhile) {
      return Optional.empty();
    }
  }

  public void forgetPrograms() {
    programs.clear();
  }
}
