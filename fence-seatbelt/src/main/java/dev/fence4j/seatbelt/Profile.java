package dev.fence4j.seatbelt;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A rendered Seatbelt profile.
 *
 * @param text the SBPL, for {@code sandbox-exec -f}
 * @param parameters the values of paths that are very long or hold a control character
 */
record Profile(String text, Map<String, String> parameters) {
  /** The start of a command line that runs a shell script under this profile, saved as a file. */
  List<String> shell(Path sandboxExec, Path file) {
    List<String> argv = new ArrayList<>(List.of(sandboxExec.toString(), "-f", file.toString()));
    parameters.forEach((name, value) -> argv.add("-D" + name + "=" + value));
    argv.addAll(List.of("--", "/bin/sh", "-c"));
    return argv;
  }
}
