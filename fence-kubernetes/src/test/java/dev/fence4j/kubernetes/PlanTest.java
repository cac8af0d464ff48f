package dev.fence4j.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Key;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What needs no cluster. */
class PlanTest {
  @TempDir Path work;

  private static Plan plan(Kubernetes.Builder backend, Policy policy, Command command)
      throws FenceException {
    // With no image the check fails before it looks for a cluster.
    try (Sandbox sandbox = Sandbox.builder().backend(backend.build()).build()) {
      return sandbox.plan(policy, command);
    }
  }

  @Test
  void thePlanHasTheManifestAndNoValue() throws Exception {
    Policy policy =
        Policy.builder()
            .workspace(work)
            .limitMemory(1 << 30)
            .limitCpus(1.5)
            .key(Key.of("TOKEN", "dummy-key-1234567890", "api.example.test"))
            .build();
    Plan plan =
        plan(
            Kubernetes.builder().namespace("agents").nodeSelector("pool", "ci").label("team", "a"),
            policy,
            Command.of("make").withDirectory(work).withEnv("GIVEN", "dummy-value"));
    String yaml =
        plan.files().entrySet().stream()
            .filter(file -> file.getKey().endsWith("pod.yaml"))
            .findFirst()
            .orElseThrow()
            .getValue();
    Pod pod = new KubernetesSerialization().unmarshal(yaml, Pod.class);
    assertThat(pod.getMetadata().getNamespace()).isEqualTo("agents");
    assertThat(pod.getSpec().getNodeSelector()).containsEntry("pool", "ci");
    assertThat(pod.getSpec().getAutomountServiceAccountToken()).isFalse();
    assertThat(pod.getSpec().getContainers().get(0).getResources().getLimits())
        .isEqualTo(Map.of("memory", new Quantity("1Gi"), "cpu", new Quantity("1.5")));
    assertThat(yaml).doesNotContain("make", "GIVEN");
    assertThat(plan.toString())
        .contains(yaml.lines().skip(1).findFirst().orElseThrow(), "copied into the pod, and back")
        .doesNotContain("dummy-");
  }

  @Test
  void theKubeconfigIsNeverCopiedIntoAPod() throws Exception {
    Path kubeconfig = Files.createFile(work.resolve("kubeconfig"));
    Command command = Command.of("true").withDirectory(work);
    Policy.Builder policy = Policy.builder().allowRead(work);
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(
            () -> plan(Kubernetes.builder().kubeconfig(kubeconfig), policy.build(), command))
        .withMessageContaining("would be given the kubeconfig");
    assertThat(
            plan(
                    Kubernetes.builder().kubeconfig(kubeconfig),
                    policy.denyRead(kubeconfig).build(),
                    command)
                .files())
        .isNotEmpty();
  }

  @Test
  void aMalformedSettingIsNamedWhereItIsGiven() {
    Kubernetes.Builder builder = Kubernetes.builder();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.namespace("../kube-system"))
        .withMessageContaining("../kube-system");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.image("a b"))
        .withMessageContaining("NAME:TAG");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.label("team", "a\nb"))
        .withMessageContaining("label value");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.label("app.kubernetes.io/managed-by", "me"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.nodeSelector("kubernetes.io/arch", "s390x"))
        .withMessageContaining("arm64");
    assertThatIllegalArgumentException().isThrownBy(() -> builder.connectionTimeout(Duration.ZERO));
  }
}
