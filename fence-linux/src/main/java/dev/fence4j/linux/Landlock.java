package dev.fence4j.linux;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.internal.host.MountInfo;
import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.limits.LimitSupport;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.script.LandlockRules;
import dev.fence4j.launcher.script.LauncherScript;
import dev.fence4j.linux.files.HostView;
import dev.fence4j.linux.files.PathTable;
import dev.fence4j.linux.supervisor.Prerequisites;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Broker;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Guard;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.ProxyRoute;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The backend {@code landlock}: Landlock, a seccomp filter, no capabilities, and a broker and a
 * supervisor for the calls that those cannot decide. It needs Linux 5.19, and neither a package nor
 * a namespace. Immutable.
 *
 * <p>A sandbox finds this backend by itself, so build one only to change an option.
 */
@SuppressWarnings("exports") // ExtendedFence only adds to Fence, and no caller names it.
public final class Landlock implements ExtendedFence {
  private static final String NO_UDP_TABLE = "no-udp-table";
  private static final int NEWEST_TESTED_ABI = 11;

  private final int abiLimit;
  private final boolean usesCgroups;

  /** With the default options, as {@link java.util.ServiceLoader} makes it. */
  public Landlock() {
    this(builder());
  }

  private Landlock(Builder builder) {
    abiLimit = builder.abiLimit;
    usesCgroups = builder.usesCgroups;
  }

  /** Starts from the default options. */
  public static Builder builder() {
    return new Builder();
  }

  @Override
  public String id() {
    return "landlock";
  }

  @Override
  public boolean suitsThisSystem() {
    return OperatingSystem.LINUX.isCurrent();
  }

  @Override
  public Mechanism check(CheckRequest request) throws FenceException {
    Platform.expectLinux(id());
    Mechanism found = Platform.find(request, abiLimit, usesCgroups);
    int abi = Platform.of(found).landlock().version();
    if (!Platform.of(found).landlock().isUsable()) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          abi == 0
              ? "Landlock is turned off or missing here."
              : "This kernel's Landlock is too old.",
          "Use Linux 5.19 or later with landlock in its lsm= list; in a container, with a seccomp"
              + " profile that allows the landlock calls. Or install bubblewrap.");
    }
    found =
        Platform.withGuardTried(found.withVersion("ABI " + abi, abi <= NEWEST_TESTED_ABI), false);
    boolean lacksTable =
        Platform.of(found).cannotGuard().isEmpty() && !Prerequisites.listsUdpSockets();
    return lacksTable ? found.withFact(NO_UDP_TABLE, "the kernel lacks udp_diag") : found;
  }

  @Override
  public Set<Guarantee> guarantees(Mechanism mechanism) {
    Platform platform = Platform.of(mechanism);
    boolean supervised = platform.cannotGuard().isEmpty();
    Set<Guarantee> kept =
        new HashSet<>(
            List.of(
                Guarantee.WRITES_CONFINED,
                Guarantee.METADATA_CONFINED,
                Guarantee.READ_DENY,
                Guarantee.LIVE_FILES,
                Guarantee.HOST_SOCKETS_CLOSED,
                Guarantee.READS_CONFINED,
                Guarantee.NETWORK_CLOSED,
                Guarantee.OPEN_NETWORK,
                Guarantee.TERMINAL,
                Guarantee.SHARED_SESSION,
                Guarantee.HOST_ENVIRONMENT_HIDDEN));
    if (platform.hasBroker()) {
      kept.addAll(List.of(Guarantee.NESTED_DENY, Guarantee.LINKED_DENY, Guarantee.LASTING_DENY));
    }
    if (supervised && mechanism.fact(NO_UDP_TABLE).isEmpty()) {
      kept.add(Guarantee.OWN_UDP);
    }
    if (supervised) {
      kept.addAll(
          List.of(
              Guarantee.HOST_LIST,
              Guarantee.OWN_SERVERS,
              Guarantee.PUBLISHED_PORTS,
              Guarantee.MONITOR));
    }
    if (supervised || platform.landlock().scopesSignals()) {
      // A child that could signal other processes could kill the launcher, and so outlive it.
      kept.addAll(List.of(Guarantee.SIGNALS_CONFINED, Guarantee.TREE_ENDS));
      kept.addAll(LimitSupport.guarantees(mechanism));
    }
    if (supervised || platform.landlock().scopesUnixSockets()) {
      kept.add(Guarantee.OWN_UNIX_SOCKETS);
    }
    return kept;
  }

  @Override
  public Optional<String> remedy(Guarantee gap, Mechanism mechanism) {
    return LimitSupport.remedy(gap, mechanism)
        .or(() -> Remedies.forSupervisedGap(this, gap, mechanism));
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    Platform platform = Platform.of(request.mechanism());
    Guard guard = platform.cannotGuard().isEmpty() ? Guard.ALL : Guard.NOTHING;
    if (request.mode() == Mode.MONITOR) {
      return Wrapper.monitor(
          request,
          new SharedAccess(
              new HostView(request.files(), platform.launcher(), platform.user(), true, true)));
    }
    HostView view =
        new HostView(
            request.files(),
            platform.launcher(),
            platform.user(),
            platform.hasBroker(),
            guard == Guard.ALL);
    if (platform.hasBroker()) {
      view.hideCommandLines(MountInfo.procMountsOf(request.files()));
    }
    LauncherScript script = new LauncherScript(request, platform.launcher());
    addLandlock(script, view.table(), platform, !request.openNetwork());
    Broker broker = platform.hasBroker() ? Broker.READS_AND_WRITES : Broker.WATCHES;
    Wrapping.Builder wrapping =
        new Wrapper(request, script, script.direct(), guard, broker)
            .wrap(view.table(), view.table()::access, Landlock::environment);
    view.backendRules().forEach(wrapping::backendRule);
    if (platform.cannotWatch().isPresent()) {
      wrapping.warning(
          "Every change of mode, owner or times is refused, inside the grants too, and"
              + " folders above a deny cannot be listed. "
              + Remedies.needsSupervisor(platform.cannotWatch().get()));
    }
    return wrapping.build();
  }

  private static void addLandlock(
      LauncherScript script, PathTable table, Platform platform, boolean closesTcp) {
    LandlockAbi abi = platform.landlock();
    if (platform.hasBroker()) {
      LandlockRules forBroker = table.brokerRules(abi, closesTcp);
      forBroker.allowWrite(Path.of("/dev/pts"), false, false);
      script.confineLauncher(forBroker, SyscallRules.forLauncher(false));
    }
    long rights = abi.toRead(true) | abi.toWrite(true) | abi.toControlDevices();
    script.landlock(table.addCommandRules(new LandlockRules(abi, rights, closesTcp, true)));
  }

  /** tmux has one folder in /tmp for each user, which the launch must not share with the host. */
  private static Map<String, String> environment(WrapRequest request) {
    Map<String, String> environment = new LinkedHashMap<>(request.environment());
    environment.putIfAbsent("TMUX_TMPDIR", request.temporaryFolder().toString());
    return environment;
  }

  @Override
  public boolean hasWritableTmp(Mechanism mechanism, FileRules files, Path directory) {
    return Platform.of(mechanism).cannotGuard().isEmpty() && MountPlan.leavesTmpWritable(files);
  }

  @Override
  public boolean guardsKeyPorts() {
    return true;
  }

  @Override
  public ProxyRoute proxyRoute(Mode mode) {
    return ProxyRoute.PORT_AND_LOOPBACK;
  }

  /** Builds a {@link Landlock}, for {@code Sandbox.Builder.backend}. Not thread-safe. */
  public static final class Builder {
    private int abiLimit = Integer.MAX_VALUE;
    private boolean usesCgroups = true;

    private Builder() {}

    /**
     * Caps the Landlock ABI that is used, to show what an older kernel would do. Below 2, the
     * backend is unavailable.
     *
     * @throws IllegalArgumentException if it is negative
     */
    public Builder landlockAbiAtMost(int abi) {
      abiLimit = Platform.checkedLimit(abi);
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
    public Landlock build() {
      return new Landlock(this);
    }
  }
}
