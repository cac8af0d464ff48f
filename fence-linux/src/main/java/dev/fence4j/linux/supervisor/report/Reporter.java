package dev.fence4j.linux.supervisor.report;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.Event;
import dev.fence4j.Watching;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import dev.fence4j.spi.Observer;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Turns what the supervisor saw into events, with the name of the program. */
public final class Reporter {
  private static final int MAX_CLIENTS = 1_024;

  private final Observer observer;
  private final SupervisorConfig config;
  private final Names names;

  /** The program behind each recent connection to the proxy, by inode. The proxy reads it too. */
  private final Map<Integer, String> clients = new LinkedHashMap<>();

  public Reporter(Observer observer, SupervisorConfig config, Names names) {
    this.observer = observer;
    this.config = config;
    this.names = names;
  }

  public void report(Call call, String operation, String target, boolean allowed) {
    report(call.program(), operation, target, allowed, Optional.empty());
  }

  void report(
      ByteBuffer program, String operation, String target, boolean allowed, Optional<String> why) {
    if (config.monitor() || (config.watch() && !allowed)) {
      Event.Verdict refused = config.monitor() ? Event.Verdict.WOULD_REFUSE : Event.Verdict.REFUSED;
      Event.Builder event = Event.builder(operation, names.text(target), Event.Source.KERNEL);
      programName(program).ifPresent(event::program);
      why.ifPresent(event::rule);
      observer.event(event.verdict(allowed ? Event.Verdict.ALLOWED : refused).build());
    }
  }

  /**
   * The broker sends what /proc shows: a name and a line break, or nothing if the caller has gone.
   */
  private Optional<String> programName(ByteBuffer field) {
    String text = ISO_8859_1.decode(field).toString();
    int end = text.indexOf('\0');
    String name = (end < 0 ? text : text.substring(0, end)).strip();
    return name.isEmpty() ? Optional.empty() : Optional.of(names.text(name));
  }

  /** Has the task run before a refusal is read from the child's output. */
  public void catchUpWith(Runnable task) {
    observer.catchUpWith(task);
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
    programName(call.program()).ifPresent(program -> addClient(inode, program));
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
}
