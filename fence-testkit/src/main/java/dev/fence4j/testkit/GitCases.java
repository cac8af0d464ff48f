package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.fence4j.FenceException;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;

/** What the cases on git in a workspace share. */
@RestsOn("nested-deny")
@SkippedFor("fence-without-git")
abstract class GitCases extends Cases {
  final Policy.Builder workspace() {
    return tolerant().workspace(work);
  }

  /** A backend that cannot says so in the plan. */
  final boolean judgesContent() throws FenceException {
    return sandbox.plan(workspace().build(), sh("true")).warnings().stream()
        .noneMatch(warning -> warning.contains("cannot judge git's settings"));
  }

  /** Runs a script that stops at its first failure. It must succeed. */
  final Outcome git(String script, Object... parameters) throws Exception {
    Outcome outcome = run(workspace(), sh("set -e; " + script, parameters));
    assertEquals(0, outcome.exitCode(), () -> describe(outcome));
    return outcome;
  }

  static boolean names(Outcome outcome, String kind, String name) {
    return outcome.notices().stream()
        .anyMatch(notice -> notice.kind().equals(kind) && notice.path().endsWith(name));
  }
}
