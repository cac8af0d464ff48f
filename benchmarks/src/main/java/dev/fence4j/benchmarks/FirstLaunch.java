package dev.fence4j.benchmarks;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Path;
import java.util.List;

/** A new JVM that makes one launch with no hosts, trial included, beside one run of srt. */
public final class FirstLaunch {
  private FirstLaunch() {}

  /** With no argument it does nothing, which shows what the JVM itself takes. */
  public static void main(String[] args) throws Exception {
    if (args.length > 0) {
      Path work = Path.of(args[0]);
      int status;
      try (Sandbox sandbox = Sandbox.open()) {
        Policy policy = Policy.builder().allowWrite(work).build();
        status = sandbox.run(policy, Command.of("true").withDirectory(work)).exitCode();
      }
      System.exit(status);
    }
  }

  static void measure(Bench bench) throws Exception {
    ProcessBuilder srt = bench.srt();
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String jar = Path.of(System.getProperty("java.class.path")).toAbsolutePath().toString();
    String main = FirstLaunch.class.getName();
    new Rounds("First launch", 2, 31)
        .add("srt's own command", () -> srt.start().waitFor())
        .add(
            "A new JVM from start to exit: open, trial, launch, close",
            () -> bench.spawn(List.of(java, "-cp", jar, main, bench.work.toString())))
        .add("The same JVM doing nothing", () -> bench.spawn(List.of(java, "-cp", jar, main)))
        .print();
  }
}
