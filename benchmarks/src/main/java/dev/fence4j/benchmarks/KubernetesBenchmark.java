package dev.fence4j.benchmarks;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.kubernetes.Kubernetes;
import java.nio.file.Files;
import java.util.List;

/** The backend kubernetes beside kubectl, on the cluster and in the namespace that kubectl uses. */
final class KubernetesBenchmark {
  /** So that a namespace which allows only restricted pods takes kubectl's too. */
  private static final String RESTRICTED =
      """
      --overrides=[{"op": "add", "path": "/spec/containers/0/securityContext", "value": {"runAsNonRoot": true, "runAsUser": 1000,
        "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}}}]
      """;

  private KubernetesBenchmark() {}

  static void measure(Bench bench) throws Exception {
    String image = System.getenv("FENCE_BENCHMARK_POD_IMAGE");
    if (image == null) {
      throw new Bench.Unavailable("FENCE_BENCHMARK_POD_IMAGE names no image.");
    }
    Sandbox sandbox =
        bench.sandbox(Sandbox.builder().backend(Kubernetes.builder().image(image).build()));
    Command command = bench.command(List.of("true"));
    Policy workspace = LaunchBenchmarks.workspace(bench);
    List<String> run =
        List.of(
            "kubectl",
            "run",
            "fence-baseline",
            "--image=" + image,
            "--restart=Never",
            "--override-type=json",
            RESTRICTED,
            "--attach",
            "--rm",
            "--quiet",
            "--",
            "true");
    new Rounds("`true` in a new pod", 1, 9)
        .add("`kubectl run --attach --rm`", () -> bench.spawn(run))
        .add("`kubernetes`, a workspace", () -> sandbox.run(workspace, command).exitCode())
        .print();

    Session empty = sandbox.openSession(workspace, command);
    for (int i = 0; i < 5_000; i++) {
      Files.write(
          Files.createDirectories(bench.work.resolve("files/" + i / 20)).resolve("file-" + i),
          new byte[4_096]);
    }
    Session large = sandbox.openSession(workspace, command);
    for (int i = 0; i < 500; i++) {
      empty.run(command);
    }
    List<String> exec =
        List.of(
            "kubectl", "exec", "fence-" + empty.plan().launchId().replace('_', '-'), "--", "true");
    new Rounds("`true` in a running pod", 3, 41)
        .add("`kubectl exec`", () -> bench.spawn(exec))
        .add("In an open session", () -> empty.run(command).exitCode())
        .add("The same, with 5,000 files to look through", () -> large.run(command).exitCode())
        .print();
  }
}
