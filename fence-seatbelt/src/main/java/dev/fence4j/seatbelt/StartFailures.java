package dev.fence4j.seatbelt;

import dev.fence4j.FenceException;

/** Explains why {@code sandbox-exec} ended before anything ran inside the fence. */
final class StartFailures {
  private StartFailures() {}

  /** The supervisor appends the exit status to the output. */
  static FenceException forFailure(String output) {
    if (output.contains("sandbox_apply")) {
      return failed(
          "This JVM is already inside a Seatbelt sandbox, and they cannot be nested: " + output,
          "Start it outside, or turn off the sandbox of the agent or tool that started it.");
    }
    if (output.endsWith("(status 65)")) {
      return failed(
          "Seatbelt did not compile the profile: " + output,
          "If you gave regex rules, check them. Otherwise report this with your macOS version and"
              + " the profile, which the plan shows.");
    }
    return failed(
        "Seatbelt did not start a shell inside the fence: " + output,
        "Check that the policy leaves /bin, /usr and /System readable.");
  }

  private static FenceException failed(String problem, String remedy) {
    return new FenceException(FenceException.BACKEND_FAILED, problem, remedy);
  }
}
