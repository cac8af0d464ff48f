package dev.fence4j.kubernetes;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.internal.util.Text;
import dev.fence4j.kubernetes.internal.cluster.Cluster;
import dev.fence4j.kubernetes.internal.cluster.Manifest;
import dev.fence4j.kubernetes.internal.cluster.Settings;
import dev.fence4j.kubernetes.internal.render.PodRenderer;
import dev.fence4j.launcher.Launcher;
import dev.fence4j.launcher.container.HostGit;
import dev.fence4j.launcher.container.ImagePaths;
import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.ProxyRoute;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The backend {@code kubernetes}: each launch or session is a pod of its own, which has the image
 * and copies of the policy's grants. Thread-safe. It needs an image: name one with {@link
 * #builder}, and pass the result to {@code Sandbox.Builder.backend}.
 */
@SuppressWarnings("exports") // ExtendedFence only adds to Fence, and no caller names it.
public final class Kubernetes implements ExtendedFence {
  private static final String TESTED = "v1.34.";

  private static final Set<Guarantee> KEPT =
      Set.of(
          Guarantee.WRITES_CONFINED,
          Guarantee.METADATA_CONFINED,
          Guarantee.READ_DENY,
          Guarantee.HOST_SOCKETS_CLOSED,
          Guarantee.SIGNALS_CONFINED,
          Guarantee.NESTED_DENY,
          Guarantee.LINKED_DENY,
          Guarantee.READS_CONFINED,
          Guarantee.NETWORK_CLOSED,
          Guarantee.HOST_LIST,
          Guarantee.TERMINAL,
          Guarantee.HOST_ENVIRONMENT_HIDDEN,
          Guarantee.TREE_ENDS,
          Guarantee.OWN_SERVERS,
          Guarantee.OWN_UNIX_SOCKETS,
          Guarantee.SHARED_SESSION,
          Guarantee.PUBLISHED_PORTS,
          Guarantee.MEMORY_LIMIT,
          Guarantee.PROCESS_LIMIT,
          Guarantee.CPU_LIMIT,
          Guarantee.CPU_TIME_LIMIT);

  private final Settings settings;

  /** Made when it is first needed, so that finding this backend loads none of fabric8. */
  private @Nullable Cluster cluster;

  /** For {@link java.util.ServiceLoader}. This backend has no image, so it can only preview. */
  public Kubernetes() {
    this(builder());
  }

  private Kubernetes(Builder builder) {
    settings = builder.settings();
  }

  /** Starts with no image, and the cluster and namespace that {@code kubectl} would use. */
  public static Builder builder() {
    return new Builder();
  }

  private synchronized Cluster cluster() {
    if (cluster == null) {
      cluster = new Cluster(settings);
    }
    return cluster;
  }

  @Override
  public String id() {
    return "kubernetes";
  }

  @Override
  public Mechanism check(CheckRequest request) throws FenceException {
    if (settings.image().isEmpty()) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "The backend kubernetes has no image.",
          "Name one with Kubernetes.builder().image, or the runner's --image.");
    }
    Launcher.checkBundled(settings.processor());
    for (Path file : settings.kubeconfigs()) {
      request.admit(file);
    }
    Mechanism found =
        Mechanism.ABSENT.withFact(
            Mechanism.LIMITS, "the pod's resources, and the launcher's watcher");
    if (OperatingSystem.LINUX.isCurrent() && Launcher.isBundled(Architecture.processor())) {
      // For the trial's control. A host's image may have no bash.
      found = found.withConnectProbe(List.of(Launcher.install(request).toString(), "dial"));
    }
    found = HostGit.find(request, found);
    String version = cluster().version();
    cluster().deleteEndedPods();
    return found.withVersion(version, version.startsWith(TESTED));
  }

  /**
   * The host's loopback is out of a pod's reach anyway, so the probe tries the pod's own address.
   */
  @Override
  public List<String> connectProbeInside(Mechanism mechanism) {
    return List.of(
        "/bin/sh",
        "-c",
        "exec \"$0\" dial \"$" + Manifest.ADDRESS_VARIABLE + "\" \"$2\"",
        Manifest.LAUNCHER.toString());
  }

  @Override
  public Set<Guarantee> guarantees(Mechanism mechanism) {
    return KEPT;
  }

  @Override
  public Optional<String> remedy(Guarantee gap, Mechanism mechanism) {
    if (gap.equals(Guarantee.OPEN_NETWORK)) {
      return Optional.of(
          "A pod's open network would include the cluster's other pods, so it stays closed. List"
              + " the hosts.");
    }
    return Optional.of("Only the launcher's watcher can limit a pod's processes.")
        .filter(text -> gap.equals(Guarantee.KERNEL_LIMITS));
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    return new PodRenderer(request, settings).render(cluster());
  }

  @Override
  public boolean sharesHostFiles() {
    return false;
  }

  @Override
  public boolean hasWritableTmp(Mechanism mechanism, FileRules files, Path directory) {
    return true;
  }

  @Override
  public boolean needsProxyToNameHosts() {
    return true;
  }

  @Override
  public ProxyRoute proxyRoute(Mode mode) {
    return ProxyRoute.RELAY;
  }

  /**
   * Builds a {@link Kubernetes}, for {@code Sandbox.Builder.backend}. Not thread-safe. A malformed
   * value throws {@link IllegalArgumentException} where it is given.
   */
  public static final class Builder {
    private static final String WORD = "[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?";
    private static final String KEY = "([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?/)?" + WORD;

    private Optional<String> image = Optional.empty();
    private Optional<Path> kubeconfig = Optional.empty();
    private Optional<String> context = Optional.empty();
    private Optional<String> namespace = Optional.empty();
    private final Map<String, String> nodeSelector = new TreeMap<>();
    private final Map<String, String> labels = new TreeMap<>();
    private final List<Path> shown = new ArrayList<>();
    private Duration startTimeout = Duration.ofMinutes(5);
    private Duration connectionTimeout = Duration.ofMinutes(1);
    private long copyLimit = 2L << 30;

    private Builder() {}

    /** Any Linux image that has {@code /bin/sh}. Its user and its entry point are not used. */
    public Builder image(String name) {
      image = Optional.of(ImagePaths.checkedImageName(name));
      return this;
    }

    /** In place of the file that {@code kubectl} would read, or a pod's own service account. */
    public Builder kubeconfig(Path file) {
      kubeconfig = Optional.of(file.toAbsolutePath());
      return this;
    }

    /** A context of the kubeconfig, in place of its current one. */
    public Builder context(String name) {
      context = Optional.of(checked("context", name, !name.isBlank(), "give its name"));
      return this;
    }

    /** By default the context's, or that of the pod in which this JVM runs. */
    public Builder namespace(String name) {
      namespace =
          Optional.of(
              checked(
                  "namespace",
                  name,
                  name.matches("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"),
                  "use up to 63 lower-case letters, digits and hyphens"));
      return this;
    }

    /**
     * A label that a pod's node must have. {@code kubernetes.io/arch} is {@code amd64} unless it is
     * set to {@code arm64} here, or this build of Fence has only that launcher.
     */
    public Builder nodeSelector(String key, String value) {
      checked(
          "architecture",
          value,
          !key.equals(Settings.ARCHITECTURE) || List.of("amd64", "arm64").contains(value),
          "give amd64 or arm64");
      return add(nodeSelector, key, value);
    }

    /** A label for each pod. */
    public Builder label(String key, String value) {
      checked(
          "label",
          key,
          !key.equals(Manifest.MANAGED_BY),
          "Fence finds its pods by it, so choose another");
      return add(labels, key, value);
    }

    private Builder add(Map<String, String> to, String key, String value) {
      String rule = "use up to 63 letters, digits, dots, hyphens and underscores";
      to.put(
          checked("label", key, key.matches(KEY), rule + ", after any DOMAIN/"),
          checked("label value", value, value.isEmpty() || value.matches(WORD), rule));
      return this;
    }

    /**
     * Also copies a folder into each pod, as far as that launch's policy lets it be read. Unlike a
     * read grant, it lifts no deny.
     */
    public Builder show(Path folder) {
      shown.add(folder.toAbsolutePath());
      return this;
    }

    /** How long a pod may take to get a node and its image. Five minutes by default. */
    public Builder startTimeout(Duration timeout) {
      startTimeout = checkedTime("start timeout", timeout);
      return this;
    }

    /**
     * How long the JVM or its pod may be silent before the other gives it up, and the pod ends. A
     * minute by default.
     */
    public Builder connectionTimeout(Duration timeout) {
      connectionTimeout = checkedTime("connection timeout", timeout);
      return this;
    }

    /** The most bytes to copy into a pod, and to bring back after one command. 2 GiB by default. */
    public Builder copyLimit(long bytes) {
      copyLimit = checked("copy limit", bytes, bytes > 0, "give a number of bytes above 0");
      return this;
    }

    private static Duration checkedTime(String what, Duration time) {
      return checked(
          what,
          time,
          time.toSeconds() >= 1 && time.toDays() < 7,
          "give at least a second, and less than a week");
    }

    private static <T> T checked(String what, T value, boolean isValid, String remedy) {
      if (!isValid) {
        throw new IllegalArgumentException(
            "Invalid " + what + " " + Text.quoted(value) + ": " + remedy);
      }
      return value;
    }

    /** Does not contact the cluster. The sandbox does that when it needs the backend. */
    public Kubernetes build() {
      return new Kubernetes(this);
    }

    private Settings settings() {
      Map<String, String> nodes = new TreeMap<>(nodeSelector);
      boolean hasOnlyArm = !Launcher.isBundled("x86_64") && Launcher.isBundled("aarch64");
      nodes.putIfAbsent(Settings.ARCHITECTURE, hasOnlyArm ? "arm64" : "amd64");
      nodes.putIfAbsent("kubernetes.io/os", "linux");
      return new Settings(
          image,
          kubeconfig,
          context,
          namespace,
          nodes,
          new TreeMap<>(labels),
          List.copyOf(shown),
          startTimeout,
          connectionTimeout,
          copyLimit);
    }
  }
}
