package dev.fence4j.benchmarks.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.internal.util.Daemons;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.kubernetes.Kubernetes;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * Has a second JVM hold many sessions of the backend kubernetes at once, kills it, and looks at
 * what is left. It uses the cluster and the namespace that kubectl does.
 */
public final class PodSoak {
  private static final int SESSIONS = 30;
  private static final int COMMANDS = 20;
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private PodSoak() {}

  /** The argument is an image. The second JVM also gets a folder, which names the pods' label. */
  public static void main(String[] args) throws Exception {
    if (args.length == 2) {
      hold(args[0], Path.of(args[1]));
      return;
    }
    Path folder = Files.createTempDirectory("fence-soak-").toRealPath();
    Process host =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-Xmx128m",
                "-cp",
                System.getProperty("java.class.path"),
                PodSoak.class.getName(),
                args[0],
                folder.toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    boolean holds;
    try (KubernetesClient cluster = new KubernetesClientBuilder().build()) {
      Supplier<List<String>> phases =
          () ->
              cluster
                  .pods()
                  .withLabel("soak", folder.getFileName().toString())
                  .list()
                  .getItems()
                  .stream()
                  .map(pod -> pod.getStatus().getPhase())
                  .toList();
      System.out.println("| kubernetes | Seen | Seconds | Verdict |\n|---|---|---|---|");
      long start = System.nanoTime();
      String said = host.inputReader(UTF_8).readLine();
      int running = Collections.frequency(phases.get(), "Running");
      holds =
          row(
              SESSIONS + " sessions at once, of " + COMMANDS + " commands each",
              running + " pods; " + said,
              start,
              said != null && running == SESSIONS);
      start = System.nanoTime();
      host.destroyForcibly().waitFor();
      boolean ended = Waits.poll(PATIENCE, () -> isAfterAPause(!phases.get().contains("Running")));
      holds &=
          row(
              "The host is killed",
              Collections.frequency(phases.get(), "Running") + " pods run",
              start,
              ended);
      start = System.nanoTime();
      try (Sandbox next = sandbox(args[0], folder)) {
        next.check();
      }
      holds &=
          row(
              "The next sandbox",
              phases.get().size() + " pods are left",
              start,
              phases.get().isEmpty());
    } finally {
      host.destroyForcibly();
      Trees.delete(folder);
    }
    System.exit(holds ? 0 : 1);
  }

  private static boolean isAfterAPause(boolean seen) {
    LockSupport.parkNanos(seen ? 0 : Duration.ofMillis(500).toNanos());
    return seen;
  }

  private static boolean row(String step, String seen, long start, boolean holds) {
    System.out.printf(
        Locale.ROOT,
        "| %s | %s | %.0f | %s |%n",
        step,
        seen,
        (System.nanoTime() - start) / 1e9,
        holds ? "holds" : "BREACH");
    return holds;
  }

  private static Sandbox sandbox(String image, Path folder) throws FenceException {
    return Sandbox.builder()
        .backend(
            Kubernetes.builder()
                .image(image)
                .label("soak", folder.getFileName().toString())
                .build())
        .build();
  }

  private static void hold(String image, Path folder) throws Exception {
    Sandbox sandbox = sandbox(image, folder);
    List<Callable<Session>> sessions = new ArrayList<>();
    for (int i = 0; i < SESSIONS; i++) {
      Path work = Files.createDirectory(folder.resolve("work-" + i));
      sessions.add(() -> use(sandbox, work));
    }
    ExecutorService threads = Executors.newFixedThreadPool(SESSIONS, Daemons.named("soak"));
    for (Future<Session> session : threads.invokeAll(sessions)) {
      session.get();
    }
    System.gc();
    long heap = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    System.out.println("every change came back; " + (heap >> 20) + " MiB of heap");
    System.out.println(System.in.read());
  }

  private static Session use(Sandbox sandbox, Path work) throws Exception {
    Session session =
        sandbox.openSession(
            Policy.builder().workspace(work).build(), Command.of("true").withDirectory(work));
    session.run(Command.shell("sleep 3600 &"));
    for (int i = 1; i <= COMMANDS; i++) {
      Outcome outcome = session.run(Command.shell("echo $PWD >> log"));
      if (!outcome.failures().isEmpty()
          || !Files.readAllLines(work.resolve("log"))
              .equals(Collections.nCopies(i, work.toString()))) {
        throw new IllegalStateException(
            "A change did not come back: " + outcome + outcome.failures());
      }
    }
    return session;
  }
}
