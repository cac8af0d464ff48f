package dev.fence4j.srt;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.launcher.limits.LimitSupport;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.ProxyRoute;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The backend {@code srt}: Anthropic's sandbox-runtime, on Linux and macOS. It needs the npm
 * package {@code @anthropic-ai/sandbox-runtime} and Node 22.12. Immutable.
 *
 * <p>A sandbox finds this backend by itself, so build one only to change an option.
 */
@SuppressWarnings("exports") // ExtendedFence only adds to Fence, and no caller names it.
public final class Srt implements ExtendedFence {
  private static final Map<Guarantee, String> LIMITS =
      Map.of(
          Guarantee.OPEN_NETWORK, "srt has no open network: list the hosts.",
          Guarantee.MONITOR, "srt cannot watch without blocking.",
          Guarantee.TERMINAL, "srt gives the command no controlling terminal.",
          Guarantee.OWN_UNIX_SOCKETS, "srt cannot tell the child's Unix sockets from the host's.");

  private final Optional<Path> program;
  private final OperatingSystem platform;

  /** With the default options, as {@link java.util.ServiceLoader} makes it. */
  public Srt() {
    this(Optional.empty(), OperatingSystem.current());
  }

  Srt(Optional<Path> program, OperatingSystem platform) {
    this.program = program;
    this.platform = platform;
  }

  /** Starts from the default options. */
  public static Builder builder() {
    return new Builder();
  }

  @Override
  public String id() {
    return "srt";
  }

  @Override
  public Mechanism check(CheckRequest request) throws FenceException {
    new Prerequisites(request, platform, program).require();
    Mechanism found = Installation.admit(request, platform, program);
    return platform == OperatingSystem.LINUX ? LimitSupport.find(request, found, true) : found;
  }

  @Override
  public List<List<String>> installCommands(CheckRequest request) {
    return new Prerequisites(request, platform, program).installCommands();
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
                Guarantee.HOST_LIST));
    if (platform == OperatingSystem.LINUX) {
      kept.addAll(
          List.of(
              Guarantee.HOST_ENVIRONMENT_HIDDEN,
              Guarantee.TREE_ENDS,
              Guarantee.OWN_SERVERS,
              Guarantee.PUBLISHED_PORTS,
              Guarantee.OWN_UDP));
      kept.addAll(LimitSupport.guarantees(mechanism));
    }
    return kept;
  }

  @Override
  public Optional<String> remedy(Guarantee gap, Mechanism mechanism) {
    return Optional.ofNullable(LIMITS.get(gap))
        .or(
            () ->
                platform == OperatingSystem.LINUX
                    ? LimitSupport.remedy(gap, mechanism)
                    : Optional.empty());
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    return platform == OperatingSystem.LINUX
        ? new LinuxRenderer(request).render()
        : new MacRenderer(request).render();
  }

  @Override
  public List<Event> refusals(String text, WrapRequest launch, List<Event> standard) {
    return Refusals.in(text, launch, standard);
  }

  @Override
  public boolean hasWritableTmp(Mechanism mechanism, FileRules files, Path directory) {
    // To grant a single file under /tmp, srt may have to leave the host's /tmp in place.
    return platform == OperatingSystem.LINUX
        && MountPlan.leavesTmpWritable(files)
        && files.regions().stream()
            .filter(region -> region.access() == Access.WRITE && !region.isFolder())
            .noneMatch(file -> file.path().startsWith(MountPlan.TMP));
  }

  @Override
  public boolean needsPlaceholders() {
    return platform == OperatingSystem.LINUX;
  }

  @Override
  public ProxyRoute proxyRoute(Mode mode) {
    return platform == OperatingSystem.LINUX ? ProxyRoute.RELAY_TO_PORT : ProxyRoute.PORT;
  }

  @Override
  public boolean needsProxyToNameHosts() {
    return true;
  }

  @Override
  public boolean hasOwnProxy() {
    return true;
  }

  /** Builds an {@link Srt}, for {@code Sandbox.Builder.backend}. Not thread-safe. */
  public static final class Builder {
    private Optional<Path> program = Optional.empty();

    private Builder() {}

    /**
     * The {@code srt} to run, in place of the first on the host's {@code PATH}: the package's
     * {@code dist/cli.js}, or a link to it. It must pass admission like any other.
     */
    public Builder program(Path srt) {
      program = Optional.of(srt);
      return this;
    }

    /** Does not check the machine. The sandbox does that when it needs the backend. */
    public Srt build() {
      return new Srt(program, OperatingSystem.current());
    }
  }
}
