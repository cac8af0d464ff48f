package dev.fence4j.srt;

import dev.fence4j.FenceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Turns what srt said before it gave up into a cause and what to type. */
final class Diagnosis {
  /** How bwrap, and then srt's own helper, report a user namespace that they may not use. */
  private static final List<String> NAMESPACE_ERRORS =
      List.of("namespace", "uid map", "uid_map", "setgroups", "unshare", "RTM_NEW", "make / slave");

  /** Each setting that forbids user namespaces, and what undoes it. */
  private static final Map<String, String> SWITCHES =
      Map.of(
          "kernel.apparmor_restrict_unprivileged_userns=1", "0",
          "kernel.unprivileged_userns_clone=0", "1",
          "user.max_user_namespaces=0", "15000");

  private Diagnosis() {}

  static FenceException of(String output) {
    return of(output, Diagnosis::sysctl);
  }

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
    if (NAMESPACE_ERRORS.stream().noneMatch(output::contains)) {
      return new FenceException(
          FenceException.BACKEND_FAILED,
          "srt did not start the command: " + output,
          "Mend what the message names, or choose another backend.");
    }
    String remedy =
        "Run outside this container or sandbox, or start the container with --security-opt"
            + " seccomp=unconfined, apparmor=unconfined and systempaths=unconfined.";
    for (Map.Entry<String, String> off : SWITCHES.entrySet()) {
      String name = off.getKey().substring(0, off.getKey().indexOf('='));
      if (off.getKey().equals(name + "=" + sysctl.apply(name))) {
        remedy = "Run: sudo sysctl -w " + name + "=" + off.getValue();
      }
    }
    return new FenceException(
        FenceException.BACKEND_FAILED,
        "srt needs user namespaces, one inside another, and is refused them here (" + output + ").",
        remedy);
  }

  private static String sysctl(String name) {
    try {
      return Files.readAllLines(Path.of("/proc/sys", name.replace('.', '/'))).get(0);
    } catch (IOException kernelLacksIt) {
      return "";
    }
  }
}
