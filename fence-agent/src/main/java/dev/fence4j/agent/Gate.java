package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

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
 * Lets a command inside wait for a judgement that only the host can make, such as whether the
 * machine is idle. Immutable, and usable in many launches at once.
 *
 * <p>Inside, {@code "$FENCE_GATE" make test} asks, runs the command once the gate opens, and then
 * says that it is done. It exits with 125, without running the command, if it cannot ask, if
 * another request of the launch is outstanding, or if the gate stays shut. Only the presence of
 * marker files crosses the fence.
 */
public final class Gate extends Part {
  /** The variable that names the waiter. */
  public static final String VARIABLE = "FENCE_GATE";

  private static final Duration MAX_TIMEOUT = Duration.ofDays(365);

  /** How much longer than the host the waiter waits, in case the host has stopped answering. */
  private static final long WAITER_MARGIN_SECONDS = 10;

  /** The host's side. It is called on a thread of its own for each request. */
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
  void addTo(Recipe recipe) throws IOException {
    if (recipe.command().environment().containsKey(VARIABLE)) {
      throw new IllegalArgumentException("A launch takes one gate: join the judges into one");
    }
    Path asks = recipe.launchFolder("gate-asks", "requests at the gate");
    Path answers = recipe.readOnlyFolder("gate", "the gate's waiter and answers");
    Path waiter = answers.resolve("wait");
    Files.writeString(waiter, script(asks, answers));
    Files.setPosixFilePermissions(waiter, PosixFilePermissions.fromString("r-x------"));
    recipe.env(VARIABLE, waiter.toString());
    if (!recipe.planOnly()) {
      recipe.afterEnd(GateKeeper.start(recipe.run(), judge, timeout, asks, answers)::stop);
    }
  }

  private String script(Path asks, Path answers) throws IOException {
    try (InputStream in = requireNonNull(Gate.class.getResourceAsStream("gate.sh"))) {
      return "#!/bin/sh\nasks=%s\nanswers=%s\nseconds=%s\n%s"
          .formatted(
              Text.shellWord(asks.toString()),
              Text.shellWord(answers.toString()),
              timeout.toSeconds() + WAITER_MARGIN_SECONDS,
              new String(in.readAllBytes(), UTF_8));
    }
  }
}
