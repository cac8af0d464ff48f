package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** Kills a busy host JVM, opens a sandbox and looks at once at what is left. */
record Kills(Fixture fixture, Table table) {
  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

  void run() throws Exception {
    int count = fixture.scaled(50);
    try (Sandbox sandbox = fixture.sandbox().build()) {
      fixture.warmUp(sandbox);
      // The parent of such folders stays.
      sandbox.newFolder();
    }
    table.row(
        count + " kills of a busy host JVM",
        () -> {
          Snapshot before = Snapshot.take();
          int files = Snapshot.files().size();
          int reaped = 0;
          int strays = 0;
          long startUp = 0;
          for (int turn = 0; turn < count; turn++) {
            long start = System.nanoTime();
            Process host = startHost();
            if (turn % 5 == 4) {
              // While it opens its sandbox, runs the trial or makes its first launches.
              Fixture.pause(fixture.random.nextLong(startUp));
            } else {
              require(host.getInputStream().read() >= 0, "the host did not get going");
              startUp = System.nanoTime() - start;
              Fixture.pause(fixture.random.nextLong(SECOND / 2));
            }
            require(host.isAlive(), "the host failed by itself");
            host.destroyForcibly().waitFor();
            reaped += Snapshot.files().size() - files;
            try (Sandbox next = fixture.sandbox().build()) {
              // A backend's own leftovers, such as containers, go when it is next used.
              if (!fixture.isNative()) {
                fixture.ordinary(next, 0);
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
        Snapshot.files().stream()
            .filter(Pattern.compile("-bin/jna\\d+\\.tmp$").asPredicate())
            .toList();
    for (String stray : strays) {
      Files.delete(Path.of(stray));
    }
    return strays.size();
  }

  private Process startHost() throws Exception {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:-UsePerfData",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
            "-Duser.home=" + System.getProperty("user.home"),
            "-cp",
            System.getProperty("java.class.path"),
            Kills.class.getName(),
            fixture.backend)
        .redirectError(Redirect.INHERIT)
        .start();
  }

  /** The host: keeps two trees running, and starts and ends launches until it is killed. */
  public static void main(String[] args) throws Exception {
    Fixture fixture = new Fixture(args[0], 100, 0);
    Sandbox sandbox = fixture.sandbox().build();
    Files.writeString(sandbox.newFolder().resolve("scratch"), "");
    Path folder = Fixture.workspace(3);
    Command tree = fixture.hardToKill(folder);
    sandbox.start(fixture.policy(folder), tree);
    Fixture.spawn(sandbox.wrap(fixture.policy(folder), tree));
    List<Future<Boolean>> loops =
        List.of(
            Table.inBackground(() -> launchForever(fixture, sandbox)),
            Table.inBackground(() -> wrapForever(fixture, sandbox)));
    System.out.println("busy");
    while (loops.stream().noneMatch(Future::isDone)) {
      Fixture.pause(TimeUnit.MILLISECONDS.toNanos(20));
    }
    try {
      loops.stream().filter(Future::isDone).findFirst().orElseThrow().get();
    } catch (ExecutionException e) {
      System.getLogger("soak").log(System.Logger.Level.ERROR, "A launch failed", e);
    }
    System.exit(1);
  }

  private static boolean launchForever(Fixture fixture, Sandbox sandbox) throws Exception {
    for (int turn = 0; ; turn++) {
      fixture.ordinary(sandbox, turn);
    }
  }

  /** With nothing spawned, most of the time goes on making and removing the launch's files. */
  private static boolean wrapForever(Fixture fixture, Sandbox sandbox) throws Exception {
    Policy policy = fixture.policy(Fixture.workspace(0));
    while (true) {
      sandbox.wrap(policy, Fixture.shell(Fixture.workspace(0), "true")).close();
    }
  }
}
