package dev.fence4j.docker;

import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Path;

/** A host in a JVM of its own. It prints the name of its container once that runs. */
final class HostMain {
  private HostMain() {}

  static Process start(Path client, Path work) throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-Dfence.dockerHost=" + TestEngine.HOST,
            "-cp",
            System.getProperty("java.class.path"),
            HostMain.class.getName(),
            client.toString())
        .directory(work.toFile())
        .redirectError(work.resolveSibling("host.log").toFile())
        .start();
  }

  public static void main(String[] args) throws Exception {
    Engine engine = TestEngine.get().withProgram(Path.of(args[0]));
    try (Sandbox sandbox =
        Sandbox.builder().backend(Rig.busybox().engine(engine).build()).build()) {
      FencedProcess process =
          sandbox.start(Policy.builder().build(), Command.of("sh", "-c", "echo; sleep 600"));
      process.getInputStream().read();
      System.out.println(Rig.containerOf(process));
      process.waitFor();
    }
  }
}
