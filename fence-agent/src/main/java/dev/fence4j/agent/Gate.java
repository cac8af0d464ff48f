package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence4j.Guarantee;
import dev.fence4j.agent.internal.launch.GateKeeper;
import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.internal.util.Text;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Optional;

/**
 * Lets a fenced command wait for a decision that only the host can make, such as whether the
 * machine is idle. Immutable, and usable in many launches at once.
 *
 * <p>Inside the fence, {@code "$FENCE_GATE" make test} sends a request, runs the command once the
 * gate opens, and then reports that it is done. That script exits with 125, without running the
 * command, if it cannot send the request, if the launch has another request outstanding, or if the
 * gate stays shut. The two sides communicate only by creating empty marker files.
 */
public final class Gate extends Part {
  /** The variable that holds the path of the script that waits at the gate. */
  public static final String VARIABLE = "FENCE_GATE";

  private static final Duration MAX_TIMEOUT = Duration.ofDays(365);

  /** The script waits this much longer than the host, in case the host has stopped answering. */
  private static final long WAITER_MARGIN_SECONDS = 10;

  /** Decides whether the gate opens. It is called on a new thread for each request. */
  @FunctionalInterface
  public interface Judge {
    /**
     * Waits until the command may run. It is interrupted at the timeout, and when the waiter or the
     * launch ends. An exception keeps the gate shut.
     *
     * @return a hold, closed once the command is done or the launch ends; empty keeps the gate shut
     */
    Optional<Closeable> await() throws IOException, InterruptedException;
  }

  private final Judge judge;
  private final Duration timeout;

  private Gate(Judge judge, Duration timeout) {
    this.judge = judge;
    this.timeout = timeout;
  }

  /** A gate that stays shut for a request that {@code judge} has not answered in time. */
  public static Gate of(Duration timeout, Judge judge) {
    if (timeout.isNegative() || timeout.isZero() || timeout.compareTo(MAX_TIMEOUT) > 0) {
      throw new IllegalArgumentException(
          "Invalid timeout " + timeout + ": it must be positive, and a year at most");
    }
    return new Gate(requireNonNull(judge), timeout);
  }

  @Override
  void addTo(LaunchBuilder launch) throws IOException {
    if (launch.command.environment().containsKey(VARIABLE)) {
      throw new IllegalArgumentException("A launch takes one gate: join the judges into one");
    }
    // The waiter and the host talk through files, which a pod returns only when its command ends.
    launch.policy.require(Guarantee.LIVE_FILES);
    Path requests = launch.launchFolder("gate-asks", "requests at the gate");
    Path answers = launch.readOnlyFolder("gate", "the gate's waiter and answers");
    Path waiter = answers.resolve("wait");
    Files.writeString(waiter, script(requests, answers));
    Files.setPosixFilePermissions(waiter, PosixFilePermissions.fromString("r-x------"));
    launch.env(VARIABLE, waiter.toString());
    if (!launch.planOnly) {
      GateKeeper keeper = new GateKeeper(launch.run, judge::await, timeout, requests, answers);
      launch.afterEnd.add("close the gate", keeper.start());
    }
  }

  private String script(Path requests, Path answers) throws IOException {
    try (InputStream in = requireNonNull(Gate.class.getResourceAsStream("gate.sh"))) {
      return "#!/bin/sh\nasks=%s\nanswers=%s\nseconds=%s\n%s"
          .formatted(
              Text.shellWord(requests.toString()),
              Text.shellWord(answers.toString()),
              timeout.toSeconds() + WAITER_MARGIN_SECONDS,
              new String(in.readAllBytes(), UTF_8));
    }
  }
}
