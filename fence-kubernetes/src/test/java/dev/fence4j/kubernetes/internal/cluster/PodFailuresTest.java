package dev.fence4j.kubernetes.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.FenceException;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The endings that the tests' node cannot be made to give, from the statuses that a kubelet writes.
 */
class PodFailuresTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {phase: Failed, containerStatuses: [{state: {terminated: {reason: OOMKilled, exitCode: 137}}}]} | lack of memory | limitMemory
          {phase: Failed, reason: Evicted, message: low on ephemeral-storage} | was evicted: low on ephemeral-storage | write less
          {phase: Pending, containerStatuses: [{state: {waiting: {reason: ImagePullBackOff, message: denied}}}]} | its image: denied | pull secret
          {phase: Failed, reason: OutOfpods, message: no room} | has failed: no room | run the command again
          """)
  void eachHasItsCauseAndRemedy(String status, String problem, String remedy) {
    Pod pod =
        new KubernetesSerialization()
            .unmarshal(
                "---\n{apiVersion: v1, kind: Pod, metadata: {name: p}, status: " + status + "}",
                Pod.class);
    FenceException failure = PodFailures.ofEnd(pod).orElseThrow().of("p", "");
    assertThat(failure.problem()).contains(problem);
    assertThat(failure.remedy()).contains(remedy);
  }
}
