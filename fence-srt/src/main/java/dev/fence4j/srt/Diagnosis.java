package dev.fence4j.srt;

import dev.fence4j.FenceException;
import dev.fence4j.launcher.kernel.NamespaceRefusal;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Turns the output of a failed srt into an exception that gives the cause and the remedy. */
final class Diagnosis {
  private Diagnosis() {}

  static FenceException of(String output, UnaryOperator<String> sysctl) {
    if (output.contains("shares the host's mounts")) {
      return new FenceException(
          FenceException.TRIAL_FAILED,
          "The backend srt failed its trial: it started the command with no sandbox.",
          "Reinstall " + NpmPackage.NAME + " from a source that you trust.");
    }
    if (output.contains("bwrap accepts")) {
      return new FenceException(
          FenceException.TOO_LARGE,
          "This policy needs more mounts than srt can make, which is about 3,000.",
          "Grant or deny a common folder in place of the many paths in it.");
    }
    Optional<NamespaceRefusal> refusal = NamespaceRefusal.in(output, sysctl);
    if (refusal.isEmpty()) {
      return new FenceException(
          FenceException.BACKEND_FAILED,
          "srt did not start the command: " + output,
          "Fix what the message names, or choose another backend.");
    }
    return new FenceException(
        FenceException.BACKEND_FAILED,
        "srt needs user namespaces, one inside another, and is refused them here (" + output + ").",
        refusal.get().remedy());
  }
}
