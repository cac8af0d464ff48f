package dev.fence4j.benchmarks;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.docker.Docker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Warm launch-to-exit of {@code true} in the image given, beside a hardened {@code docker run}. */
public final class DockerBenchmark {
  private static final int WARM_UP = 10;
  private static final int ROUNDS = 80;
  private static final String HARDENED =
      "docker run --rm --init --cap-drop=ALL --security-opt=no-new-privileges:true"
          + " --pids-limit=512 --network=none --pull=never";

  private DockerBenchmark() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 1) {
      System.err.println("Usage: DockerBenchmark IMAGE");
      System.exit(2);
    }
    Path work = Files.createTempDirectory("fence-benchmark").toRealPath();
    List<String> bare = new ArrayList<>(List.of(HARDENED.split(" ", -1)));
    bare.add(
        "--user="
            + Files.getAttribute(work, "unix:uid")
            + ":"
            + Files.getAttribute(work, "unix:gid"));
    bare.addAll(List.of(args[0], "true"));

    Command command = Command.of("true").withDirectory(work);
    Policy hosts = Policy.builder().allowWrite(work).allowHost("example.org").build();
    Policy workspace = hosts.toBuilder().workspace(work).build();
    Docker docker = Docker.builder().image(args[0]).build();
    try (Sandbox sandbox = Sandbox.builder().backend(docker).build()) {
      new Rounds(WARM_UP, ROUNDS)
          .addBaseline("Bare docker run", () -> new ProcessBuilder(bare).start().waitFor())
          .add("Fence: a write grant and a host list", () -> sandbox.run(hosts, command).exitCode())
          .add(
              "Fence: a workspace and a host list",
              () -> sandbox.run(workspace, command).exitCode())
          .print();
    } finally {
      Files.delete(work);
    }
  }
}
