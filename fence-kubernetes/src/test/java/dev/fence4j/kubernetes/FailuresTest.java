package dev.fence4j.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.launcher.Launcher;
import dev.fence4j.launcher.kernel.Architecture;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each way in which a pod fails has its own cause and remedy, and leaves no pod. */
@Timeout(120)
class FailuresTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  @TempDir Path work;
  private KubernetesClient admin;
  private String namespace;

  /** A namespace of its own, so that no other test's pods are counted, or deleted as ended. */
  @BeforeEach
  void makeNamespace() {
    admin = TestCluster.administrator();
    namespace = "failures-" + UUID.randomUUID();
    apply("{apiVersion: v1, kind: Namespace, metadata: {name: NAMESPACE}}");
    admin
        .serviceAccounts()
        .inNamespace(namespace)
        .withName("default")
        .waitUntilCondition(Objects::nonNull, 1, TimeUnit.MINUTES);
  }

  @AfterEach
  void close() {
    if (admin != null) {
      admin.close();
    }
  }

  private void apply(String yaml) {
    admin.resource("---\n" + yaml.replace("NAMESPACE", namespace)).create();
  }

  private Kubernetes.Builder backend() {
    return TestCluster.backend()
        .kubeconfig(TestCluster.need().resolve("admin"))
        .namespace(namespace);
  }

  private List<Pod> pods() {
    return admin.pods().inNamespace(namespace).list().getItems();
  }

  private Session open(Sandbox sandbox) throws FenceException {
    return sandbox.openSession(
        Policy.builder().allowWrite(work).build(), Command.of("true").withDirectory(work));
  }

  private void assertRefused(Kubernetes.Builder backend, String problem, String remedy)
      throws FenceException {
    try (Sandbox sandbox = Sandbox.builder().backend(backend.build()).build()) {
      FenceException refusal = catchThrowableOfType(FenceException.class, () -> open(sandbox));
      assertThat(refusal.problem()).contains(problem);
      assertThat(refusal.remedy()).contains(remedy);
    }
    assertThat(pods()).isEmpty();
  }

  @Test
  void anImageThatCannotBeHad() throws Exception {
    // A name that is not valid fails with no registry being asked.
    assertRefused(backend().image("No/Such:image"), "cannot get its image", "image's name");
  }

  @Test
  void noNodeFits() throws Exception {
    assertRefused(
        backend().nodeSelector("disk", "none").startTimeout(Duration.ofSeconds(2)),
        "was given no node within 2 s",
        "node selector");
  }

  @Test
  void theQuotaIsUsedUp() throws Exception {
    apply(
        "{apiVersion: v1, kind: ResourceQuota, metadata: {name: none, namespace: NAMESPACE}, spec:"
            + " {hard: {pods: '0'}}}");
    admin
        .resourceQuotas()
        .inNamespace(namespace)
        .withName("none")
        .waitUntilCondition(
            quota -> quota.getStatus() != null && !quota.getStatus().getUsed().isEmpty(),
            1,
            TimeUnit.MINUTES);
    assertRefused(backend(), "exceeded quota", "quota is used up");
  }

  @Test
  void aPermissionIsMissing() throws Exception {
    assertRefused(TestCluster.backend().namespace(namespace), "cannot list resource", "role.yaml");
    apply(
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: no-exec,"
            + " namespace: NAMESPACE}, rules: [{apiGroups: [''], resources: [pods, configmaps],"
            + " verbs: ['*']}]}");
    apply(
        """
        {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: no-exec, namespace: NAMESPACE},
         roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: no-exec}, subjects: [{kind: ServiceAccount, name: host, namespace: fence}]}
        """);
    assertRefused(
        TestCluster.backend().namespace(namespace), "Cannot exec in the pod", "role.yaml");
  }

  @Test
  void aContextThatIsNotThereIsNotReplacedByTheCurrentOne() throws Exception {
    assertRefused(backend().context("production"), "no context \"production\"", "get-contexts");
  }

  @Test
  void aConfigMapThatIsNotTheLauncher() throws Exception {
    String name =
        "fence-launcher-"
            + Text.sha256(Launcher.bundled(Architecture.processor())).substring(0, 16);
    apply(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: "
            + name
            + ", namespace: NAMESPACE}, immutable: true, binaryData: {fence-launcher: AAAA}}");
    assertRefused(backend(), "is not Fence's launcher", "delete it");
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          the container "mesh" | Object.spec{initContainers: [Object.spec.initContainers{name: 'mesh', image: 'fence-test:tools', restartPolicy: 'Always'}]}
          which may hold a token | Object.spec{volumes: [Object.spec.volumes{name: 'token', secret: Object.spec.volumes.secret{secretName: 'token'}}]}
          the node's network | Object.spec{hostNetwork: true}
          """)
  void admissionAddsSomething(String named, String change) throws Exception {
    apply(
        """
        {apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicy, metadata: {name: NAMESPACE}, spec: {
          matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}},
            resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]},
          reinvocationPolicy: Never,
          mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'changed': 'yes'}}, spec: %s}"}}]}}
        """
            .formatted(change));
    apply(
        "{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicyBinding,"
            + " metadata: {name: NAMESPACE}, spec: {policyName: NAMESPACE}}");
    Pod sample =
        new PodBuilder()
            .withNewMetadata()
            .withName("sample")
            .endMetadata()
            .withNewSpec()
            .addNewContainer()
            .withName("a")
            .withImage("a")
            .endContainer()
            .endSpec()
            .build();
    assertThat(
            Waits.poll(
                PATIENCE,
                () ->
                    admin
                        .pods()
                        .inNamespace(namespace)
                        .resource(sample)
                        .dryRun()
                        .create()
                        .getMetadata()
                        .getLabels()
                        .containsKey("changed")))
        .isTrue();
    assertRefused(backend(), named, "admission");
  }

  @Test
  void anEvictedPodsChangesComeBackAndALostConnectionsDoNot(@TempDir Path settings)
      throws Exception {
    try (CuttableRelay relay = new CuttableRelay(TestCluster.need().resolve("admin"), settings);
        Sandbox sandbox =
            Sandbox.builder().backend(backend().kubeconfig(relay.kubeconfig).build()).build()) {
      Session evicted = open(sandbox);
      FencedProcess running = writeAndWait(evicted, "kept");
      admin.pods().inNamespace(namespace).withName(TestCluster.podOf(evicted.plan())).evict();
      assertEnded(evicted, running, "was evicted", "Its changes have come back");
      assertThat(work.resolve("kept")).exists();

      Session cutOff = open(sandbox);
      running = writeAndWait(cutOff, "lost");
      relay.cut();
      assertEnded(cutOff, running, "lost its connection", "is lost");
      assertThat(work.resolve("lost")).doesNotExist();
    }
    assertThat(pods()).isEmpty();
  }

  private static FencedProcess writeAndWait(Session session, String name) throws Exception {
    FencedProcess process = session.start(Command.shell(": > " + name + "; echo; sleep 600"));
    assertThat(process.getInputStream().read()).isEqualTo('\n');
    return process;
  }

  private static void assertEnded(Session session, FencedProcess running, String... words)
      throws Exception {
    assertThat(running.outcome().exitCode()).isEqualTo(137);
    assertThat(running.outcome().failures().toString()).contains(words);
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> session.run(Command.of("true")))
        .matches(e -> e.code().equals(FenceException.SESSION_ENDED))
        .withMessageContainingAll(words);
    session.close();
    assertThat(session.failures().toString()).contains(words);
  }

  /** A host that opens a session, says so, and waits. */
  static final class Host {
    private Host() {}

    public static void main(String[] args) throws Exception {
      Kubernetes backend =
          Kubernetes.builder()
              .kubeconfig(Path.of(args[0]))
              .namespace(args[1])
              .image(TestCluster.IMAGE)
              .connectionTimeout(Duration.ofSeconds(8))
              .build();
      Session session =
          Sandbox.builder().backend(backend).build().openSession(Policy.builder().build());
      System.out.println(session.run(Command.of("true")).exitCode());
      System.out.println(System.in.read());
    }
  }

  @Test
  void aPodEndsWhenItsJvmFreezesAndTheNextSandboxDeletesIt() throws Exception {
    Process host =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Host.class.getName(),
                TestCluster.need().resolve("admin").toString(),
                namespace)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try {
      assertThat(host.inputReader(UTF_8).readLine()).isEqualTo("0");
      Pod pod = pods().get(0);
      assertThat(pod.getStatus().getPhase()).isEqualTo("Running");
      assertThat(new ProcessBuilder("sh", "-c", "kill -STOP " + host.pid()).start().waitFor())
          .isZero();
      admin
          .resource(pod)
          .waitUntilCondition(
              each -> !each.getStatus().getPhase().equals("Running"), 2, TimeUnit.MINUTES);
      assertThat(pods()).as("Control: its object stays").hasSize(1);
      try (Sandbox next = Sandbox.builder().backend(backend().build()).build()) {
        assertThat(next.check().get(0).failure()).isEmpty();
      }
      assertThat(pods()).isEmpty();
    } finally {
      host.destroyForcibly();
    }
  }
}
