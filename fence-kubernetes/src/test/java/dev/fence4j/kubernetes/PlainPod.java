package dev.fence4j.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.ExecWatch;
import io.fabric8.kubernetes.client.dsl.PodResource;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/** A restricted pod with no fence, which the tests' administrator makes. */
final class PlainPod implements AutoCloseable {
  private final PodResource pod;
  private final String address;

  PlainPod(KubernetesClient admin, String... command) {
    String name = "plain-" + UUID.randomUUID();
    String yaml =
        """
        {apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {restartPolicy: Never,
          securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}},
          containers: [{name: plain, image: "%s", securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}
        """
            .formatted(name, TestCluster.IMAGE);
    Pod wanted = admin.getKubernetesSerialization().unmarshal("---\n" + yaml, Pod.class);
    wanted.getSpec().getContainers().get(0).setCommand(List.of(command));
    admin.pods().resource(wanted).create();
    pod = admin.pods().withName(name);
    address = pod.waitUntilReady(2, TimeUnit.MINUTES).getStatus().getPodIP();
  }

  String address() {
    return address;
  }

  /** Returns the standard output, once the pod's server has made its file. */
  String run(String... command) throws Exception {
    List<String> argv =
        new ArrayList<>(
            List.of(
                "sh", "-c", "until [ -e /tmp/arrivals ]; do sleep 0.05; done; exec \"$@\"", "sh"));
    argv.addAll(List.of(command));
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    try (ExecWatch call = pod.writingOutput(output).exec(argv.toArray(String[]::new))) {
      assertThat(call.exitCode().get()).isZero();
    }
    return output.toString(UTF_8);
  }

  @Override
  public void close() {
    pod.withGracePeriod(0).delete();
  }
}
