package dev.fence4j.linux;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.launcher.plan.StandIns;
import dev.fence4j.launcher.script.LauncherScript;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Guard;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.ProxyRoute;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The backend {@code landlock}: Landlock, a seccomp filter, no capabilities, and a supervisor for
 * the calls that those cannot decide. It needs Linux 5.19, and neither a package nor a namespace.
 * It cannot enforce a deny inside a write grant. Immutable.
 *
 * <p>A sandbox finds this backend by itself, so build one only to change an option.
 */
public final class Landlock implements Fence {
  private static final int NEWEST_TESTED_ABI = 11;

  private final int abiLimit;

  /** With the default options, as {@link java.util.ServiceLoader} makes it. */
  public Landlock() {
    this(builder());
  }

  private Landlock(Builder builder) {
    abiLimit = builder.abiLimit;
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
    Mechanism found = Platform.find(request, abiLimit);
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
    return Platform.withGuardTried(
        found.withVersion("ABI " + abi, abi <= NEWEST_TESTED_ABI), false);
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
                Guarantee.HOST_SOCKETS_CLOSED,
                Guarantee.READS_CONFINED,
                Guarantee.NETWORK_CLOSED,
                Guarantee.OPEN_NETWORK,
                Guarantee.TERMINAL,
                Guarantee.HOST_ENVIRONMENT_HIDDEN));
    if (supervised) {
      kept.addAll(List.of(Guarantee.HOST_LIST, Guarantee.OWN_SERVERS, Guarantee.MONITOR));
    }
    if (supervised || platform.landlock().scopesSignals()) {
      // A child that could signal other processes could kill the launcher, and so outlive it.
      kept.addAll(List.of(Guarantee.SIGNALS_CONFINED, Guarantee.TREE_ENDS));
    }
    if (supervised || platform.landlock().scopesUnixSockets()) {
      kept.add(Guarantee.OWN_UNIX_SOCKETS);
    }
    return kept;
  }

  @Override
  public Optional<String> remedy(Guarantee gap, Mechanism mechanism) {
    if (List.of(Guarantee.NESTED_DENY, Guarantee.LINKED_DENY, Guarantee.OWN_UDP).contains(gap)) {
      return Optional.of("Install bubblewrap, which keeps that.");
    }
    return Remedies.forSupervisedGap(this, gap, mechanism);
  }

  @Override
  public Wrapping wrap(WrapRequest request) {
    Platform platform = Platform.of(request.mechanism());
    StandIns standIns = new StandIns(request);
    RuleSet rules = new RuleSet(request.files(), platform.launcher(), standIns);
    if (request.mode() == Mode.MONITOR) {
      // Monitor reports the policy's verdict, even for a deny that this backend cannot enforce.
      return Wrapper.monitor(
          request, path -> rules.isOwn(path) ? rules.access(path) : request.files().access(path));
    }
    LauncherScript script = new LauncherScript(request, platform.launcher());
    script.landlock(rules.toLandlock(platform.landlock(), request.openNetwork()));
    Guard guard = platform.cannotGuard().isEmpty() ? Guard.ALL : Guard.NOTHING;
    Wrapping.Builder wrapping = Wrapper.wrap(request, script, script.direct(), guard, rules);
    standIns.files().forEach(wrapping::file);
    rules.backendRules().forEach(wrapping::backendRule);
    if (platform.cannotGuard().isPresent()) {
      wrapping.warning(
          "Every change of mode, owner or times is refused, inside the grants too, and"
              + " folders above a deny cannot be listed. "
              + Remedies.needsSupervisor(platform.cannotGuard().get()));
    }
    return wrapping.build();
  }

  @Override
  public ProxyRoute proxyRoute(Mode mode) {
    return ProxyRoute.PORT_AND_LOOPBACK;
  }

  /** Builds a {@link Landlock}, for {@code Sandbox.Builder.backend}. Not thread-safe. */
  public static final class Builder {
    private int abiLimit = Integer.MAX_VALUE;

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

    /** Does not check the machine. The sandbox does that when it needs the backend. */
    public Landlock build() {
      return new Landlock(this);
    }
  }
}
