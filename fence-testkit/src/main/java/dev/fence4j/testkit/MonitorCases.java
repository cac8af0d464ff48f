package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.fence4j.Event;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Under Monitor nothing is blocked, and what the policy would refuse is reported. */
@RestsOn("monitor")
abstract class MonitorCases extends Cases {
  @Test
  @Enforcement
  @Sampled
  void accessesBeyondThePolicyGoAheadAndAreReported() throws Exception {
    Path secret = Tree.write(outside.resolve("secret"), SECRET);
    Path beyond = outside.resolve("beyond");
    Path granted = work.resolve("granted");
    Outcome outcome =
        run(
            writing().denyRead(secret).mode(Mode.MONITOR),
            sh("cat \"$1\" > \"$2\"; : > \"$3\"", secret, beyond, granted));
    assertEquals(SECRET, Files.readString(beyond), describe(outcome));

    List<String> reported =
        outcome.activity().stream()
            .filter(event -> event.source() == Event.Source.KERNEL)
            .filter(event -> event.verdict() == Event.Verdict.WOULD_REFUSE)
            .map(event -> event.operation() + " " + event.target())
            .toList();
    held(
        reported.containsAll(List.of("read " + secret, "write " + beyond)),
        "it reported only " + reported);
    assertFalse(reported.contains("write " + granted), "Control: a granted write");
  }
}
