package dev.fence4j.kubernetes.internal.cluster;

import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.Launcher;
import dev.fence4j.launcher.container.ImagePaths;
import dev.fence4j.launcher.container.User;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.DownwardAPIVolumeFile;
import io.fabric8.kubernetes.api.model.DownwardAPIVolumeFileBuilder;
import io.fabric8.kubernetes.api.model.ObjectFieldSelector;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.VolumeMountBuilder;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The objects that the backend makes in a cluster. Rendering them needs none. */
public final class Manifest {
  /** Any id but root's would do, since the pod shares no file with anyone. */
  public static final User USER = new User(65_532, 65_532);

  public static final Path LAUNCHER = ImagePaths.OWN.resolve("bin/fence-launcher");

  /** Where the launcher has its sockets. */
  public static final Path FOLDER = ImagePaths.OWN.resolve("run");

  public static final String ADDRESS_VARIABLE = "FENCE_POD_ADDRESS";

  public static final String MANAGED_BY = "app.kubernetes.io/managed-by";
  static final String MANAGER = "fence4j";
  static final String CONTAINER = "fence";

  /** The annotation that says how many seconds the pod's JVM waits for it to start. */
  static final String START_TIMEOUT = "fence4j-start-timeout";

  /** It must lead to the loopback, since a JVM connects there in place of 0.0.0.0. */
  private static final String HOST_NAME = "fence";

  private static final List<String> ETC_FILES = List.of("passwd", "group", "hosts", "gai.conf");

  /** Without it glibc lists "::" first, and a server that takes the first address cannot listen. */
  private static final String PREFER_IPV4 = "precedence ::ffff:0:0/96 100\n";

  /** Enough to collect the files of a pod that is being deleted. */
  private static final long GRACE_SECONDS = 30;

  private final Settings settings;
  private final byte[] launcher;
  private final String launcherName;

  public Manifest(Settings settings) {
    this.settings = settings;
    try {
      launcher =
          Launcher.isBundled(settings.processor())
              ? Launcher.bundled(settings.processor())
              : new byte[0];
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    launcherName = "fence-launcher-" + Text.sha256(launcher).substring(0, 16);
  }

  /** The launcher comes from a ConfigMap, so that the image needs nothing of Fence's. */
  ConfigMap launcher() {
    return new ConfigMapBuilder()
        .withMetadata(
            new ObjectMetaBuilder().withName(launcherName).addToLabels(MANAGED_BY, MANAGER).build())
        .withImmutable(true)
        .addToBinaryData(
            String.valueOf(LAUNCHER.getFileName()), Base64.getEncoder().encodeToString(launcher))
        .build();
  }

  public String yaml(PodSettings pod) {
    return new KubernetesSerialization().asYaml(pod(pod));
  }

  Pod pod(PodSettings pod) {
    return new PodBuilder()
        .withNewMetadata()
        .withName("fence-" + pod.launchId().replace('_', '-'))
        .withNamespace(settings.namespace().orElse(null))
        .addToLabels(settings.labels())
        .addToLabels(MANAGED_BY, MANAGER)
        .addToAnnotations(START_TIMEOUT, Long.toString(settings.startTimeout().toSeconds()))
        .addToAnnotations("fence4j-passwd", pod.passwd())
        .addToAnnotations("fence4j-group", pod.group())
        .addToAnnotations("fence4j-hosts", "127.0.0.1 localhost " + HOST_NAME + "\n")
        .addToAnnotations("fence4j-gai.conf", PREFER_IPV4)
        // The two common service meshes then leave the pod alone.
        .addToAnnotations("sidecar.istio.io/inject", "false")
        .addToAnnotations("linkerd.io/inject", "disabled")
        .endMetadata()
        .withNewSpec()
        .withRestartPolicy("Never")
        .withHostname(HOST_NAME)
        .withAutomountServiceAccountToken(false)
        .withEnableServiceLinks(false)
        .withTerminationGracePeriodSeconds(GRACE_SECONDS)
        .withNodeSelector(settings.nodeSelector())
        .withNewSecurityContext()
        .withRunAsNonRoot(true)
        .withRunAsUser(USER.uid())
        .withRunAsGroup(USER.gid())
        .withNewSeccompProfile()
        .withType("RuntimeDefault")
        .endSeccompProfile()
        .endSecurityContext()
        .withContainers(container(pod))
        .withVolumes(volumes(pod))
        .endSpec()
        .build();
  }

  private Container container(PodSettings pod) {
    List<String> command =
        new ArrayList<>(
            List.of(
                LAUNCHER.toString(),
                "pod",
                FOLDER.toString(),
                Long.toString(settings.connectionTimeout().toSeconds())));
    ContainerBuilder container =
        new ContainerBuilder().withName(CONTAINER).withImage(settings.image().orElse("<no image>"));
    if (pod.trialPort().isPresent()) {
      command.addAll(List.of("$(" + ADDRESS_VARIABLE + ")", pod.trialPort().get()));
      container
          .addNewEnv()
          .withName(ADDRESS_VARIABLE)
          .withNewValueFrom()
          .withFieldRef(field("status.podIP"))
          .endValueFrom()
          .endEnv();
    }
    Map<String, Quantity> resources = new TreeMap<>();
    pod.limits()
        .memory()
        .ifPresent(bytes -> resources.put("memory", new Quantity(bytes.toString())));
    pod.limits()
        .cpus()
        .ifPresent(
            cores -> resources.put("cpu", new Quantity((long) Math.ceil(cores * 1_000) + "m")));
    container.addToVolumeMounts(
        mount("launcher", LAUNCHER.resolveSibling("")).withReadOnly(true).build());
    for (String name : ETC_FILES) {
      container.addToVolumeMounts(
          mount("etc", Path.of("/etc", name)).withSubPath(name).withReadOnly(true).build());
    }
    for (int i = 0; i < pod.mounts().size(); i++) {
      container.addToVolumeMounts(mount("files-" + i, pod.mounts().get(i)).build());
    }
    return container
        .withCommand(command)
        .withWorkingDir("/")
        .withNewResources()
        .withLimits(resources)
        .endResources()
        .withNewSecurityContext()
        .withAllowPrivilegeEscalation(false)
        .withReadOnlyRootFilesystem(true)
        .withNewCapabilities()
        .withDrop("ALL")
        .endCapabilities()
        .endSecurityContext()
        .build();
  }

  private static VolumeMountBuilder mount(String volume, Path path) {
    return new VolumeMountBuilder().withName(volume).withMountPath(path.toString());
  }

  private static ObjectFieldSelector field(String path) {
    return new ObjectFieldSelector("v1", path);
  }

  private List<Volume> volumes(PodSettings pod) {
    List<Volume> volumes = new ArrayList<>();
    volumes.add(
        new VolumeBuilder()
            .withName("launcher")
            .withNewConfigMap()
            .withName(launcherName)
            .withDefaultMode(0555)
            .endConfigMap()
            .build());
    // Annotations are the only way to give a pod a file of its own without another object.
    List<DownwardAPIVolumeFile> files =
        ETC_FILES.stream()
            .map(
                name ->
                    new DownwardAPIVolumeFileBuilder()
                        .withPath(name)
                        .withFieldRef(field("metadata.annotations['fence4j-" + name + "']"))
                        .build())
            .toList();
    volumes.add(
        new VolumeBuilder()
            .withName("etc")
            .withNewDownwardAPI()
            .withDefaultMode(0444)
            .withItems(files)
            .endDownwardAPI()
            .build());
    for (int i = 0; i < pod.mounts().size(); i++) {
      volumes.add(
          new VolumeBuilder().withName("files-" + i).withNewEmptyDir().endEmptyDir().build());
    }
    return volumes;
  }
}
