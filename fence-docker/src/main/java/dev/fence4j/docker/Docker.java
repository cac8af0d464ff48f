package dev.fence4j.docker;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.docker.internal.container.ImageRoots;
import dev.fence4j.docker.internal.container.Installation;
import dev.fence4j.docker.internal.engine.ClientConfig;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.docker.internal.image.Dockerfiles;
import dev.fence4j.docker.internal.render.DockerRenderer;
import dev.fence4j.docker.internal.render.EngineLimits;
import dev.fence4j.docker.internal.render.HostFacts;
import dev.fence4j.docker.internal.settings.ContainerPaths;
import dev.fence4j.docker.internal.settings.ExtraFlag;
import dev.fence4j.docker.internal.settings.ExtraMount;
import dev.fence4j.docker.internal.settings.PersistentMounts;
import dev.fence4j.docker.internal.settings.Settings;
import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.internal.util.Recent;
import dev.fence4j.launcher.container.ImagePaths;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.ProxyRoute;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The backend {@code docker}: each launch is a container of its own, which sees the image, the
 * policy's grants and the working directory. Immutable. It needs an image: name one with {@link
 * #builder}, and pass the result to {@code Sandbox.Builder.backend}.
 */
@SuppressWarnings("exports") // ExtendedFence only adds to Fence, and no caller names it.
public final class Docker implements ExtendedFence {
  private final Settings settings;

  /** A check gives a new mechanism, and the image may have changed by then. */
  private final Recent<Mechanism, String> roots = new Recent<>(1);

  /** For {@link java.util.ServiceLoader}. This backend has no image, so it can only preview. */
  public Docker() {
    this(builder().settings());
  }

  private Docker(Settings settings) {
    this.settings = settings;
  }

  /** Starts with no image, no limits, and the engine that the {@code docker} program would use. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns a builder with these settings, to add to them for one launch. */
  public Builder toBuilder() {
    return new Builder(settings);
  }

  /**
   * Checks one entry for {@link Builder#flag}, as when a host saves a setting, and returns it as it
   * will be used.
   *
   * @throws IllegalArgumentException naming the entry and what is allowed
   */
  public static String checkFlag(String entry) {
    return ExtraFlag.parse(entry).toString();
  }

  /**
   * Checks one entry for {@link Builder#mount}, as far as that can be done with no launch, and
   * returns it as it will be used, with its variables not expanded.
   *
   * @throws IllegalArgumentException naming the entry and the remedy
   */
  public static String checkMount(String entry) {
    return ExtraMount.parse(entry).toString();
  }

  /**
   * Where the host finds a path that lies in one of the container's persistent folders, such as an
   * agent's session file. Empty for any other path, and where a link leads out of the folder.
   */
  public Optional<Path> hostPath(String containerPath) {
    Path path = Path.of(containerPath).normalize();
    Path home = settings.home().orElse(ImagePaths.HOME);
    return settings
        .persistent()
        .filter(folders -> path.startsWith(home))
        .flatMap(folders -> folders.hostPath(home.relativize(path)));
  }

  @Override
  public String id() {
    return "docker";
  }

  @Override
  public Mechanism check(CheckRequest request) throws FenceException {
    return Installation.find(request, settings);
  }

  @Override
  public Set<Guarantee> guarantees(Mechanism mechanism) {
    Installation installed = Installation.of(mechanism);
    Set<Guarantee> provided =
        new HashSet<>(
            List.of(
                Guarantee.WRITES_CONFINED,
                Guarantee.METADATA_CONFINED,
                Guarantee.READ_DENY,
                Guarantee.LIVE_FILES,
                Guarantee.SIGNALS_CONFINED,
                Guarantee.NESTED_DENY,
                Guarantee.READS_CONFINED,
                Guarantee.NETWORK_CLOSED,
                Guarantee.OPEN_NETWORK,
                Guarantee.TERMINAL,
                Guarantee.HOST_ENVIRONMENT_HIDDEN,
                Guarantee.OWN_SERVERS,
                Guarantee.OWN_UDP));
    if (installed.linked()) {
      provided.addAll(
          List.of(
              Guarantee.HOST_LIST,
              Guarantee.TREE_ENDS,
              Guarantee.SHARED_SESSION,
              Guarantee.PUBLISHED_PORTS));
    }
    if (installed.closesHostSockets()) {
      provided.add(Guarantee.HOST_SOCKETS_CLOSED);
    }
    if (installed.allowsOwnSockets()) {
      provided.add(Guarantee.OWN_UNIX_SOCKETS);
    }
    provided.addAll(EngineLimits.guarantees(mechanism));
    return provided;
  }

  @Override
  public Optional<String> remedy(Guarantee gap, Mechanism mechanism) {
    return Remedies.forGap(gap).or(() -> EngineLimits.remedy(gap));
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    Settings used = request.isTrial() ? settings.withoutFolders() : settings;
    return new DockerRenderer(request, used, HostFacts.read(request, used)).render();
  }

  @Override
  public String systemRoots(Mechanism mechanism) {
    return roots.get(mechanism, () -> ImageRoots.read(mechanism, settings));
  }

  @Override
  public boolean sharesHostFiles() {
    return false;
  }

  @Override
  public boolean hasWritableTmp(Mechanism mechanism, FileRules files, Path directory) {
    boolean showsHosts =
        directory.equals(MountPlan.TMP) || settings.shown().contains(MountPlan.TMP);
    return showsHosts
        ? files.access(MountPlan.TMP) == Access.WRITE
        : MountPlan.leavesTmpWritable(files);
  }

  @Override
  public boolean needsPlaceholders() {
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
   * Builds a {@link Docker}, for {@code Sandbox.Builder.backend}. Not thread-safe. A malformed
   * value throws {@link IllegalArgumentException} where it is given.
   */
  public static final class Builder {
    /** The engine refuses a lower limit. */
    private static final long LEAST_MEMORY = 6L << 20;

    private Optional<ClientConfig> engine = Optional.empty();
    private Optional<String> image = Optional.empty();
    private Optional<Dockerfiles> images = Optional.empty();
    private Optional<ClientConfig> imagesEngine = Optional.empty();
    private Optional<Path> home = Optional.empty();
    private Optional<PersistentMounts> persistent = Optional.empty();
    private final List<ExtraFlag> flags = new ArrayList<>();
    private final List<ExtraMount> mounts = new ArrayList<>();
    private final Map<Path, ExtraMount> defaultMounts = new LinkedHashMap<>();
    private final List<Path> shown = new ArrayList<>();

    private Builder() {}

    private Builder(Settings from) {
      engine = Optional.of(from.engine());
      image = from.image();
      images = from.images();
      home = from.home();
      persistent = from.persistent();
      flags.addAll(from.flags());
      from.mounts().forEach(mount -> defaultMounts.put(mount.target(), mount));
      shown.addAll(from.shown());
    }

    /**
     * The engine to run on. By default, that of the {@link Images}, or else {@link Engine#current}.
     */
    public Builder engine(Engine engine) {
      this.engine = Optional.of(engine.config);
      return this;
    }

    /** An image that the engine already has. A launch never pulls or builds. */
    public Builder image(String name) {
      image = Optional.of(ImagePaths.checkedImageName(name));
      images = Optional.empty();
      imagesEngine = Optional.empty();
      return this;
    }

    /** Has each launch run the image that {@code images} built most recently. */
    public Builder image(Images images) {
      this.images = Optional.of(images.dockerfiles);
      imagesEngine = Optional.of(images.engine.config);
      image = Optional.empty();
      return this;
    }

    /** The most memory that a launch may use, swap included: at least 6 MiB. */
    public Builder memory(long bytes) {
      if (bytes < LEAST_MEMORY) {
        throw Remedies.invalid("memory limit", bytes, "give at least 6 MiB, in bytes");
      }
      return flag("--memory=" + bytes).flag("--memory-swap=" + bytes);
    }

    /** The most processors that a launch may keep busy: at least 0.01. */
    public Builder cpus(double count) {
      if (!Double.isFinite(count) || count < 0.01) {
        throw Remedies.invalid("processor limit", count, "give at least 0.01");
      }
      BigDecimal rounded = BigDecimal.valueOf(count).setScale(3, RoundingMode.HALF_UP);
      return flag("--cpus=" + rounded.stripTrailingZeros().toPlainString());
    }

    /**
     * A flag for {@code docker run}, as one word such as {@code --shm-size=1g}. Only limits, labels
     * and a few others that cannot weaken the sandbox are accepted, and the error lists them. It
     * replaces an earlier flag that sets the same thing.
     */
    public Builder flag(String entry) {
      ExtraFlag flag = ExtraFlag.parse(entry);
      flags.removeIf(flag::replaces);
      flags.add(flag);
      return this;
    }

    /**
     * Mounts a host path at another path: {@code HOST:CONTAINER}, writable unless {@code :ro}
     * follows. The host's side may use {@code ~}, {@code $HOME} and {@code $WORKSPACE}, the
     * launch's working directory. Each launch checks it again, against the real files and its
     * policy; the engine's socket and credential stores are always refused.
     *
     * <p>It replaces a mount at the same container path that came from {@link Docker#toBuilder}.
     * Any other overlap is refused.
     */
    public Builder mount(String entry) {
      ExtraMount mount = ExtraMount.parse(entry);
      if (!mounts.contains(mount)) {
        mounts.forEach(mount::checkApartFrom);
        defaultMounts.values().stream()
            .filter(other -> !other.target().equals(mount.target()))
            .forEach(mount::checkApartFrom);
        defaultMounts.remove(mount.target());
        mounts.add(mount);
      }
      return this;
    }

    /**
     * Shows a folder of the host as far as each launch's policy lets it be read, as the other
     * backends show all of the host. Unlike a read grant, it lifts no deny.
     */
    public Builder show(Path folder) {
      shown.add(folder.toAbsolutePath());
      return this;
    }

    /** Uses the image's own folder as {@code HOME}, in place of an empty one. */
    public Builder imageHome(String containerPath) {
      Path path = ContainerPaths.parse("home", containerPath, containerPath);
      if (ImagePaths.isSystem(path)) {
        throw Remedies.invalid(
            "home", containerPath, "it is a system folder; use one like /home/me");
      }
      home = Optional.of(path);
      return this;
    }

    /** Folders of the container's home that outlive it. By default there are none. */
    public Builder persistentFolders(PersistentFolders folders) {
      persistent = Optional.of(folders.mounts());
      return this;
    }

    /** Does not contact the engine. The sandbox checks the engine and the image later. */
    public Docker build() {
      return new Docker(settings());
    }

    private Settings settings() {
      List<ExtraMount> all = new ArrayList<>(defaultMounts.values());
      all.addAll(mounts);
      return new Settings(
          engine.or(() -> imagesEngine).orElseGet(() -> Engine.current().config),
          image,
          images,
          home,
          persistent,
          List.copyOf(flags),
          List.copyOf(all),
          List.copyOf(shown));
    }
  }
}
