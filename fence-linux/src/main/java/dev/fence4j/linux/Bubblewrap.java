package dev.fence4j.linux;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.launcher.limits.LimitSupport;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.linux.supervisor.Prerequisites;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.ProxyRoute;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The backend {@code bubblewrap}: mount, PID, IPC and network namespaces, no capabilities, a
 * seccomp filter, and Landlock with the broker where the kernel has them. It needs Linux 5.6 and
 * {@code bwrap} 0.5. Immutable.
 *
 * <p>A sandbox finds this backend by itself, so build one only to change an option.
 */
public final class Bubblewrap implements Fence {
  private static final Set<String> TESTED = Set.of("0.12.0");

  private final Optional<Path> program;
  private final int landlockAbiLimit;
  private final boolean usesCgroups;
  private final boolean usesMounts;

  /** With the default options, as {@link java.util.ServiceLoader} makes it. */
  public Bubblewrap() {
    this(builder());
  }

  private Bubblewrap(Builder builder) {
    program = builder.program;
    landlockAbiLimit = builder.landlockAbiLimit;
    usesCgroups = builder.usesCgroups;
    usesMounts = builder.usesMounts;
  }

  /** Starts from the default options. */
  public static Builder builder() {
    return new Builder();
  }

  @Override
  public String id() {
    return "bubblewrap";
  }

  @Override
  public boolean suitsThisSystem() {
    return OperatingSystem.LINUX.isCurrent();
  }

  @Override
  public Mechanism check(CheckRequest request) throws FenceException {
    Platform.expectLinux(id());
    Path bwrap =
        request.admit(program.or(() -> request.find("bwrap")).orElseThrow(Remedies::missing));
    Mechanism found = Platform.find(request, landlockAbiLimit, usesCgroups);
    String version = request.ask(bwrap, "--version").replaceFirst("^bubblewrap ", "");
    // --perms came with 0.5.
    if (version.matches("0\\.[0-4](\\..*)?")) {
      throw Remedies.tooOld(bwrap, version);
    }
    found =
        found.withVersion(version, TESTED.contains(version)).withFact("bwrap", bwrap.toString());
    Platform platform = Platform.of(found);
    if (!platform.landlock().scopesUnixSockets()) {
      return Platform.withGuardTried(found, true);
    }
    if (request.watch() && platform.cannotWatch().isEmpty()) {
      Prerequisites.loadMeanwhile(platform.launcher());
    }
    return found;
  }

  @Override
  public Set<Guarantee> guarantees(Mechanism mechanism) {
    Set<Guarantee> kept =
        new HashSet<>(
            List.of(
                Guarantee.WRITES_CONFINED,
                Guarantee.METADATA_CONFINED,
                Guarantee.READ_DENY,
                Guarantee.LIVE_FILES,
                Guarantee.HOST_SOCKETS_CLOSED,
                Guarantee.SIGNALS_CONFINED,
                Guarantee.NESTED_DENY,
                Guarantee.LINKED_DENY,
                Guarantee.READS_CONFINED,
                Guarantee.NETWORK_CLOSED,
                Guarantee.HOST_LIST,
                Guarantee.OPEN_NETWORK,
                Guarantee.TERMINAL,
                Guarantee.SHARED_SESSION,
                Guarantee.PUBLISHED_PORTS,
                Guarantee.HOST_ENVIRONMENT_HIDDEN,
                Guarantee.TREE_ENDS,
                Guarantee.OWN_SERVERS,
                Guarantee.OWN_UDP));
    Platform platform = Platform.of(mechanism);
    if (platform.landlock().scopesUnixSockets() || platform.cannotGuard().isEmpty()) {
      kept.add(Guarantee.OWN_UNIX_SOCKETS);
    }
    if (platform.cannotWatch().isEmpty()) {
      kept.add(Guarantee.MONITOR);
    }
    if (hasBroker(mechanism)) {
      kept.add(Guarantee.LASTING_DENY);
    }
    kept.addAll(LimitSupport.guarantees(mechanism));
    return kept;
  }

  @Override
  public Optional<String> remedy(Guarantee gap, Mechanism mechanism) {
    if (gap.equals(Guarantee.LASTING_DENY) && usesMounts) {
      return Optional.of("Build the backend without useMounts.");
    } else if (gap.equals(Guarantee.LASTING_DENY)
        && !Platform.of(mechanism).landlock().isUsable()) {
      return Optional.of("That needs Landlock, and so Linux 5.19 or later.");
    }
    return LimitSupport.remedy(gap, mechanism)
        .or(() -> Remedies.forSupervisedGap(this, gap, mechanism));
  }

  private boolean hasBroker(Mechanism mechanism) {
    return !usesMounts && Platform.of(mechanism).hasBroker();
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    return new BubblewrapRenderer(request, hasBroker(request.mechanism())).render();
  }

  @Override
  public boolean needsPlaceholders() {
    return true;
  }

  @Override
  public boolean hasWritableTmp(Mechanism mechanism, FileRules files, Path directory) {
    return MountPlan.leavesTmpWritable(files);
  }

  @Override
  public ProxyRoute proxyRoute(Mode mode) {
    return mode == Mode.MONITOR ? ProxyRoute.PORT_AND_LOOPBACK : ProxyRoute.RELAY;
  }

  /** Builds a {@link Bubblewrap}, for {@code Sandbox.Builder.backend}. Not thread-safe. */
  public static final class Builder {
    private Optional<Path> program = Optional.empty();
    private int landlockAbiLimit = Integer.MAX_VALUE;
    private boolean usesCgroups = true;

    private boolean usesMounts;

    private Builder() {}

    /**
     * Enforces denies with mounts and placeholders, in place of the broker. File work is then
     * faster, but placeholders appear in a workspace, a hard-linked file can be written, and {@link
     * Guarantee#LASTING_DENY} is not kept.
     */
    public Builder useMounts(boolean usesMounts) {
      this.usesMounts = usesMounts;
      return this;
    }

    /**
     * The {@code bwrap} to run, in place of the first on the host's {@code PATH}. It must pass
     * admission like any other.
     */
    public Builder program(Path bwrap) {
      program = Optional.of(bwrap);
      return this;
    }

    /**
     * Caps the Landlock ABI that is used, to show what an older kernel would do. 0 turns Landlock
     * off.
     *
     * @throws IllegalArgumentException if it is negative
     */
    public Builder landlockAbiAtMost(int abi) {
      landlockAbiLimit = Platform.checkedLimit(abi);
      return this;
    }

    /**
     * With false, no cgroup is made even where one could be. The launcher's watcher then keeps the
     * limits, and {@code limitCpus} is refused.
     */
    public Builder useCgroups(boolean usesCgroups) {
      this.usesCgroups = usesCgroups;
      return this;
    }

    /** Does not check the machine. The sandbox does that when it needs the backend. */
    public Bubblewrap build() {
      return new Bubblewrap(this);
    }
  }
}
