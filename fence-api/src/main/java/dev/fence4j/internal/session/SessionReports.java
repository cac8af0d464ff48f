package dev.fence4j.internal.session;

import dev.fence4j.Ending;
import dev.fence4j.ResourceLimits;
import dev.fence4j.internal.events.EventLog;
import dev.fence4j.internal.process.CommandReport;
import dev.fence4j.internal.process.Control;
import dev.fence4j.internal.process.RunningCommand;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.internal.util.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** Gives each command of a session what the watcher of its boundary says of it. Thread-safe. */
final class SessionReports {
  private static final Duration CATCH_UP_TIMEOUT = Duration.ofSeconds(5);

  private final String sessionId;
  private final ResourceLimits limits;
  private final SessionCommands commands;
  private final EventLog log;
  private final Control control;
  private final Queue<CompletableFuture<Boolean>> waiting = new ConcurrentLinkedQueue<>();
  private volatile boolean hasCounters;
  private volatile boolean outOfTime;
  private volatile boolean ended;

  SessionReports(
      String sessionId,
      ResourceLimits limits,
      SessionCommands commands,
      EventLog log,
      Control control) {
    this.sessionId = sessionId;
    this.limits = limits;
    this.commands = commands;
    this.log = log;
    this.control = control;
    control.reportTo(this::take);
  }

  private void take(List<String> words) {
    long number = CommandReport.number(words, 1);
    Caller caller = new Caller(Optional.empty(), number);
    CommandReport.refusal(words, limits)
        .ifPresent(event -> log.event(caller.addTo(event, sessionId).build()));
    switch (words.get(0)) {
      case "counting" -> hasCounters = true;
      case "caught-up" -> Optional.ofNullable(waiting.poll()).ifPresent(one -> one.complete(true));
      case "oom-kill" -> takeOomKill(words);
      case "used", "ended" -> {
        outOfTime |= words.contains(Ending.CPU_TIME_LIMIT.toString());
        // The whole session's usage is no command's.
        if (number != 0 || words.get(0).equals("ended")) {
          commands.reports(number).forEach(report -> report.take(words));
        }
      }
      default -> {}
    }
  }

  /**
   * The victim was gone before the watcher looked. If another command, or what one has left
   * running, could have been the victim, only a status can tell.
   */
  private void takeOomKill(List<String> words) {
    List<CommandReport> reports = commands.reports(0);
    reports.forEach(report -> report.take(words));
    boolean isOnlySuspect =
        CommandReport.number(words, 2) == 0
            && commands.reports(CommandReport.number(words, 1)).equals(reports);
    if (reports.size() == 1 && isOnlySuspect) {
      reports.get(0).take(List.of("ended", "0", Ending.MEMORY_LIMIT.toString()));
      commands.running().stream()
          .filter(command -> reports.contains(command.report))
          .forEach(RunningCommand::kill);
    }
  }

  /** Takes in all that concerns a command which has just ended. */
  void catchUp() {
    control.takeReports();
    if (!hasCounters) {
      return;
    }
    CompletableFuture<Boolean> answer = new CompletableFuture<>();
    waiting.add(answer);
    control.askToCatchUp();
    try {
      if (!ended) {
        Waits.forResult(answer, CATCH_UP_TIMEOUT);
      }
    } catch (ExecutionException | TimeoutException launcherIsHeldUp) {
      // What it reports later goes to the session.
      answer.cancel(false);
      waiting.removeIf(CompletableFuture::isCancelled);
    }
  }

  /** Call it once the boundary has gone. */
  void end() {
    ended = true;
    waiting.forEach(answer -> answer.complete(false));
  }

  /** Whether the session ended because its processor time was used up. */
  boolean ranOutOfTime() {
    control.takeReports();
    return outOfTime;
  }
}
