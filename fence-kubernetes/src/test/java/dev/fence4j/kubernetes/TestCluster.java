package dev.fence4j.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Plan;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.nio.file.Path;

/** The cluster that {@code src/test/sh/cluster} started. The tests never use any other. */
final class TestCluster {
  static final String IMAGE = "fence-test:tools";

  /** The contract's second JVMs get properties, and not this one's variables. */
  private static final String PROPERTY = "fence.cluster";

  private static final String FOLDER =
      System.getProperty(PROPERTY, System.getenv().getOrDefault("FENCE_CLUSTER", ""));

  private TestCluster() {}

  /** A named skip, or a failure where everything must be present. */
  static Path need() {
    String lack =
        "No test cluster: run src/test/sh/cluster start DIR, and export FENCE_CLUSTER=DIR";
    if (Boolean.getBoolean("fence.required") && System.getProperty("os.name").equals("Linux")) {
      assertThat(FOLDER).as(lack).isNotEmpty();
    }
    assumeTrue(!FOLDER.isEmpty(), lack);
    System.setProperty(PROPERTY, FOLDER);
    return Path.of(FOLDER);
  }

  /** With exactly the role that the docs give, in a namespace that allows only restricted pods. */
  static Kubernetes.Builder backend() {
    return Kubernetes.builder().kubeconfig(need().resolve("role")).image(IMAGE);
  }

  static String podOf(Plan plan) {
    return "fence-" + plan.launchId().replace('_', '-');
  }

  static KubernetesClient administrator() {
    Config config = Config.fromKubeconfig(need().resolve("admin").toFile());
    config.setNamespace("fence");
    return new KubernetesClientBuilder().withConfig(config).build();
  }
}
