package dev.fence4j.internal.session;

import dev.fence4j.Event;
import dev.fence4j.internal.boundary.LaunchPlan;
import dev.fence4j.internal.events.EventLog;
import dev.fence4j.internal.process.CommandReport;
import dev.fence4j.internal.process.RunningCommand;
import dev.fence4j.internal.spi.Caller;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** A session's running commands. It gives each the events that it caused. Thread-safe. */
final class SessionCommands {
  /** How many ended commands can still be named, when a process that one left makes a request. */
  private static final int REMEMBERED = 256;

  private record Entry(LaunchPlan plan, EventLog log, CommandReport report) {}

  private final Map<String, Entry> entries = new ConcurrentHashMap<>();
  private final Map<String, RunningCommand> running = new ConcurrentHashMap<>();
  private final Map<String, List<String>> argvs = new LinkedHashMap<>();

  /** Call it before the command can run, or its first events would go elsewhere. */
  CommandReport expect(LaunchPlan plan, EventLog log) {
    Entry entry = new Entry(plan, log, new CommandReport());
    entries.put(plan.request.launchId(), entry);
    return entry.report();
  }

  void add(String launchId, RunningCommand command) {
    running.put(launchId, command);
  }

  synchronized void remove(String launchId) {
    running.remove(launchId);
    Entry ended = entries.remove(launchId);
    if (ended != null) {
      argvs.put(launchId, ended.plan().request.argv());
    }
    if (argvs.size() > REMEMBERED) {
      argvs.remove(argvs.keySet().iterator().next());
    }
  }

  List<RunningCommand> running() {
    return List.copyOf(running.values());
  }

  /** The report of the command with that number; for 0, those of all. */
  List<CommandReport> reports(long number) {
    return entries.entrySet().stream()
        .filter(entry -> number == 0 || Caller.numberOf(entry.getKey()) == number)
        .map(entry -> entry.getValue().report())
        .toList();
  }

  Stream<LaunchPlan> plans() {
    return entries.values().stream().map(Entry::plan);
  }

  /** The command with this id; or with none, the only one that is running. */
  private Optional<Entry> find(Optional<String> launchId) {
    return launchId.isPresent()
        ? launchId.map(entries::get)
        : Optional.of(List.copyOf(entries.values()))
            .filter(all -> all.size() == 1)
            .map(all -> all.get(0));
  }

  synchronized Optional<List<String>> argvOf(Optional<String> launchId) {
    return find(launchId)
        .map(entry -> entry.plan().request.argv())
        .or(() -> launchId.map(argvs::get));
  }

  /**
   * Returns false for an event that is the session's own, as no running command is known to be its
   * cause.
   */
  boolean route(Event event) {
    Optional<Entry> cause = find(event.launchId());
    cause.ifPresent(entry -> entry.log().event(event));
    if (cause.isEmpty() && event.launchId().isEmpty()) {
      // Better a refusal too many in an outcome than one too few.
      entries.values().forEach(entry -> entry.log().note(event));
    }
    return cause.isPresent();
  }
}
