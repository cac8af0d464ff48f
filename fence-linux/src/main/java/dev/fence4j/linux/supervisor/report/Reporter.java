package dev.fence4j.linux.supervisor.report;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.Event;
import dev.fence4j.Watching;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.internal.spi.ExtendedObserver;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import dev.fence4j.spi.Observer;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;

/** Turns what the supervisor saw into events, with the program and the command that made each. */
public final class Reporter {
  private static final int MAX_CLIENTS = 1_024;

  private final Observer observer;
  private final SupervisorConfig config;
  private final Names names;
  private final String launchId;

  /** Who is behind each recent connection to the proxy, by inode. The proxy reads it too. */
  private final Map<Integer, Caller> clients = new LinkedHashMap<>();

  public Reporter(Observer observer, SupervisorConfig config, Names names, String launchId) {
    this.launchId = launchId;
    this.observer = observer;
    this.config = config;
    this.names = names;
  }

  public void report(Call call, String operation, String target, boolean allowed) {
    report(call.caller(), operation, target, allowed, Optional.empty());
  }

  void report(
      ByteBuffer caller, String operation, String target, boolean allowed, Optional<String> why) {
    if (config.monitor() || (config.watch() && !allowed)) {
      Event.Verdict refused = config.monitor() ? Event.Verdict.WOULD_REFUSE : Event.Verdict.REFUSED;
      Event.Builder event = Event.builder(operation, names.text(target), Event.Source.KERNEL);
      read(caller).addTo(event, launchId);
      why.ifPresent(event::rule);
      observer.event(event.verdict(allowed ? Event.Verdict.ALLOWED : refused).build());
    }
  }

  public Caller callerOf(Call call) {
    return read(call.caller());
  }

  /** For a refusal that is known only after its call has been answered. */
  public void refusedConnection(Caller caller, String target) {
    Event.Builder event = Event.builder(Event.CONNECT, target, Event.Source.KERNEL);
    observer.event(caller.addTo(event, launchId).build());
  }

  /**
   * The broker sends a command's number, and what /proc shows: a name and a line break, or nothing
   * if the caller has gone.
   */
  private Caller read(ByteBuffer field) {
    long command = Integer.toUnsignedLong(field.order(ByteOrder.nativeOrder()).getInt());
    String text = ISO_8859_1.decode(field).toString();
    int end = text.indexOf('\0');
    String name = (end < 0 ? text : text.substring(0, end)).strip();
    return new Caller(name.isEmpty() ? Optional.empty() : Optional.of(names.text(name)), command);
  }

  /** Has the task run before a refusal is read from the child's output. */
  public void catchUpWith(Runnable task) {
    observer.catchUpWith(task);
  }

  /** The status is provisional until the future completes. */
  public void statusIsKnownAfter(Future<?> takenOver) {
    if (observer instanceof ExtendedObserver core) {
      core.watchingIsKnownAfter(takenOver);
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
    if (observer instanceof ExtendedObserver core) {
      core.identifyCallers(client -> callerAt(table, client, proxy));
    }
  }

  /** Remembers which program makes this connection to the proxy. */
  public void noteClient(Call call) throws Errno {
    int inode = call.socketInode();
    addClient(inode, callerOf(call));
  }

  private synchronized void addClient(int inode, Caller caller) {
    clients.put(inode, caller);
    if (clients.size() > MAX_CLIENTS) {
      clients.remove(clients.keySet().iterator().next());
    }
  }

  private synchronized Caller callerAt(
      SocketTable table, InetSocketAddress client, InetSocketAddress proxy) {
    try {
      return Objects.requireNonNullElse(
          clients.remove(table.connection(client, proxy)), Caller.UNKNOWN);
    } catch (Errno closedAlready) {
      return Caller.UNKNOWN;
    }
  }
}
