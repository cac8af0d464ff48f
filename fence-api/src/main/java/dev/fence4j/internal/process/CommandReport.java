package dev.fence4j.internal.process;

import dev.fence4j.Ending;
import dev.fence4j.Event;
import dev.fence4j.ResourceLimits;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What the launcher has said of one command's usage and ending. Thread-safe. Its lines are these,
 * where N is the number of a session's command, or 0 for the whole boundary:
 *
 * <pre>
 * reaped exited|signalled MICROSECONDS BYTES   the command has ended; what its reaped tree used
 * used N MICROSECONDS BYTES                    what the watcher has measured
 * ended N ENDING                               the watcher is killing it
 * refused-forks N COUNT                        the kernel refused so many more
 * too-many-processes N                         the watcher found too many
 * oom-kill N N                                 the kernel killed a process; up to two suspects, or 0
 * counting                                     a cgroup has counters, which CATCH_UP reports
 * caught-up                                    the answer to CATCH_UP
 * </pre>
 */
public final class CommandReport {
  private static final int SIGNAL_BASE = 128;
  private static final int LAST_SIGNAL = 64;

  private long micros;
  private long peak;
  private @Nullable Ending limit;
  private @Nullable Ending reaped;
  private boolean sawOomKill;

  /** Takes the lines of a wrapper that has this one command. */
  public Consumer<List<String>> reader(ResourceLimits limits, Consumer<Event> events) {
    return words -> {
      take(words);
      refusal(words, limits).map(Event.Builder::build).ifPresent(events);
    };
  }

  /** A line of another form is ignored, since a wrapper's own messages may be among them. */
  public synchronized void take(List<String> words) {
    String verb = words.get(0);
    if (words.size() == 4 && (verb.equals("reaped") || verb.equals("used"))) {
      micros = Math.max(micros, number(words, 2));
      peak = Math.max(peak, number(words, 3));
      if (verb.equals("reaped")) {
        reaped = words.get(1).equals("exited") ? Ending.EXITED : Ending.SIGNALLED;
      }
    } else if (words.size() == 3 && verb.equals("ended") && limit == null) {
      limit = limitNamed(words.get(2)).orElse(null);
    }
    sawOomKill |= verb.equals("oom-kill");
  }

  private static Optional<Ending> limitNamed(String name) {
    return Ending.known().stream().filter(ending -> ending.toString().equals(name)).findFirst();
  }

  /** The word at that place as a number, or 0. */
  public static long number(List<String> words, int at) {
    try {
      return at < words.size() ? Long.parseLong(words.get(at)) : 0;
    } catch (NumberFormatException notANumber) {
      return 0;
    }
  }

  /** The event that a line stands for, if any. */
  public static Optional<Event.Builder> refusal(List<String> words, ResourceLimits limits) {
    boolean killed = words.get(0).equals("too-many-processes");
    if (!killed && !words.get(0).equals("refused-forks")) {
      return Optional.empty();
    }
    return limits
        .processes()
        .map(
            most ->
                Event.builder(Event.FORK, "beyond " + most + " processes", Event.Source.KERNEL)
                    .rule(killed ? "limitProcesses; the command was killed" : "limitProcesses")
                    .count(Math.max(1, number(words, 2))));
  }

  synchronized boolean isReaped() {
    return reaped != null;
  }

  public synchronized Duration cpuTime() {
    return Duration.ofNanos(micros * 1_000);
  }

  public synchronized long peakMemory() {
    return peak;
  }

  /** With no word from a launcher, a status above 128 is taken for a signal, as in a shell. */
  synchronized Ending ending(int exitCode, boolean timedOut, boolean stopped) {
    if (limit != null) {
      return limit;
    } else if (timedOut || stopped) {
      return timedOut ? Ending.TIMED_OUT : Ending.STOPPED;
    } else if (sawOomKill && exitCode == CommandSocket.KILLED) {
      return Ending.MEMORY_LIMIT;
    } else if (reaped != null) {
      return reaped;
    }
    boolean bySignal = exitCode > SIGNAL_BASE && exitCode <= SIGNAL_BASE + LAST_SIGNAL;
    return bySignal ? Ending.SIGNALLED : Ending.EXITED;
  }
}
