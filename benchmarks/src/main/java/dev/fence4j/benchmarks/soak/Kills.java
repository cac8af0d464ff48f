package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;

import dev.fence4j.Sandbox;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** Kills a busy host JVM, opens a sandbox and looks at once at what is left. */
record Kills(Rig rig, Table table) {
  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

  void run() throws Exception {
    int count = rig.scaled(50);
    try (Sandbox sandbox = rig.sandbox().build()) {
      rig.warmUp(sandbox);
      // The parent of such folders stays.
      sandbox.newFolder();
    }
    table.row(
        count + " kills of a busy host JVM",
        () -> {
          Census before = Census.take();
          int files = Census.files().size();
          int reaped = 0;
          int strays = 0;
          long startUp = 0;
          for (int turn = 0; turn < count; turn++) {
            long start = System.nanoTime();
            Process victim = victim();
            if (turn % 5 == 4) {
              // While it opens its sandbox, runs the trial or makes its first launches.
              Rig.pause(rig.random.nextLong(startUp));
            } else {
              require(victim.getInputStream().read() >= 0, "the host did not get going");
              startUp = System.nanoTime() - start;
              Rig.pause(rig.random.nextLong(SECOND / 2));
            }
            require(victim.isAlive(), "the host failed by itself");
            victim.destroyForcibly().waitFor();
            reaped += Census.files().size() - files;
            try (Sandbox next = rig.sandbox().build()) {
              // A backend's own leftovers, such as containers, go when it is next used.
              if (!rig.isNative()) {
                rig.ordinary(next, 0);
                before.awaitProcesses();
              }
            }
            before.awaitHelpers();
            strays += removeStrays();
            before.requireNothingLeft("kill " + turn);
          }
          require(reaped > 0, "no kill left anything to reap");
          return "%,d files and folders reaped; no survivor; %d files of a JVM's start left"
              .formatted(reaped, strays);
        });
  }

  /** A starting JVM unpacks JNA. A sandbox removes such a file only once it is a minute old. */
  private static int removeStrays() throws IOException {
    List<String> strays =
        Census.files().stream()
            .filter(Pattern.compile("-bin/jna\\d+\\.tmp$").asPredicate())
            .toList();
    for (String stray : strays) {
      Files.delete(Path.of(stray));
    }
    return strays.size();
  }

  private Process victim() throws Exception {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:-UsePerfData",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
            "-Duser.home=" + System.getProperty("user.home"),
            "-cp",
            System.getProperty("java.class.path"),
            Victim.class.getName(),
            rig.backend)
        .redirectError(Redirect.INHERIT)
        .start();
  }
}
