package dev.fence4j.benchmarks;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Set;
import java.util.stream.Stream;

/** Warm launch-to-exit of {@code true}, beside the srt on the PATH with one grant and one host. */
public final class SrtBenchmark {
  private static final int WARM_UP = 10;
  private static final int ROUNDS = 60;
  private static final String SETTINGS =
      """
      {"network": {"allowedDomains": ["example.org"], "deniedDomains": []},
       "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}}
      """;

  private SrtBenchmark() {}

  public static void main(String[] args) throws Exception {
    Path root = Files.createTempDirectory("fence-benchmark").toRealPath();
    Path work = Files.createDirectory(root.resolve("work"));
    Path settings = Files.writeString(root.resolve("settings.json"), SETTINGS);
    ProcessBuilder bare =
        new ProcessBuilder("srt", "--settings", settings.toString(), "--", "true");
    bare.directory(Files.createDirectory(root.resolve("bare")).toFile());
    // Some variables, such as NODE_EXTRA_CA_CERTS, would slow the baseline alone.
    bare.environment().keySet().retainAll(Set.of("PATH", "HOME"));
    bare.environment().put("TMPDIR", root.toString());

    Command command = Command.of("true").withDirectory(work);
    Policy hosts = Policy.builder().allowWrite(work).allowHost("example.org").build();
    Policy workspace = hosts.toBuilder().workspace(work).build();
    try (Sandbox sandbox = Sandbox.builder().backend("srt").build()) {
      new Rounds(WARM_UP, ROUNDS)
          .addBaseline("Bare srt", () -> bare.start().waitFor())
          .add("Fence: a write grant and a host list", () -> sandbox.run(hosts, command).exitCode())
          .add(
              "Fence: a workspace and a host list",
              () -> sandbox.run(workspace, command).exitCode())
          .print();
    } finally {
      try (Stream<Path> paths = Files.walk(root)) {
        for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(path);
        }
      }
    }
  }
}
