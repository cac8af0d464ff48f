package dev.fence4j.seatbelt;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The backend {@code seatbelt}: macOS's own sandbox, through {@code /usr/bin/sandbox-exec}.
 * Immutable.
 *
 * <p>A sandbox finds it by itself. Build one to change an option, or to read the system log. It has
 * not been run on a Mac; like every backend, it is used only after its trial passes.
 */
public final class Seatbelt implements Fence {
  private static final Set<Guarantee> KEPT =
      Set.of(
          Guarantee.WRITES_CONFINED,
          Guarantee.METADATA_CONFINED,
          Guarantee.READ_DENY,
          Guarantee.LIVE_FILES,
          Guarantee.HOST_SOCKETS_CLOSED,
          Guarantee.SIGNALS_CONFINED,
          Guarantee.NESTED_DENY,
          Guarantee.LASTING_DENY,
          Guarantee.LINKED_DENY,
          Guarantee.READS_CONFINED,
          Guarantee.NETWORK_CLOSED,
          Guarantee.HOST_LIST,
          Guarantee.OPEN_NETWORK,
          Guarantee.MONITOR,
          Guarantee.TERMINAL);

  private final Options options;
  private final Programs programs;

  /** With the default options, as {@link java.util.ServiceLoader} makes it. */
  public Seatbelt() {
    this(builder());
  }

  private Seatbelt(Builder builder) {
    options =
        new Options(
            builder.keychain,
            builder.localServers,
            builder.trustService,
            List.copyOf(builder.regexes),
            builder.xcodeLink);
    programs = builder.programs;
  }

  /** Starts from the default options: no keychain, local servers, trust service or regex. */
  public static Builder builder() {
    return new Builder();
  }

  @Override
  public String id() {
    return "seatbelt";
  }

  @Override
  public boolean suitsThisSystem() {
    return OperatingSystem.MACOS.isCurrent();
  }

  @Override
  public Mechanism check(CheckRequest request) throws FenceException {
    return programs.admit(request);
  }

  @Override
  public Set<Guarantee> guarantees(Mechanism mechanism) {
    Set<Guarantee> kept = new HashSet<>(KEPT);
    if (options.localServers()) {
      kept.add(Guarantee.OWN_SERVERS);
      kept.add(Guarantee.OWN_UDP);
      kept.add(Guarantee.PUBLISHED_PORTS);
    }
    return kept;
  }

  @Override
  public Optional<String> remedy(Guarantee gap, Mechanism mechanism) {
    return Optional.ofNullable(
        switch (gap.name()) {
          case "own-servers", "own-udp", "published-ports" ->
              "Seatbelt.builder().allowLocalServers(), or the runner's --local-servers, gives that,"
                  + " and opens every port of this Mac.";
          case "own-unix-sockets" -> "On Seatbelt the child's sockets work only under TMPDIR.";
          case "tree-ends" -> "On Seatbelt a process that leaves its group outlives the launch.";
          case "host-environment-hidden" ->
              "macOS may show any process the environment of this user's others.";
          case "memory-limit", "process-limit", "cpu-limit", "cpu-time-limit", "kernel-limits" ->
              "macOS has no limit for a tree of processes; the docker backend has.";
          default -> null;
        });
  }

  /** The profile depends only on the request, the options and the selected Xcode. */
  Profile render(WrapRequest request) throws FenceException {
    return new Renderer(request, options, programs).profile();
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    return new Renderer(request, options, programs).wrapping();
  }

  /**
   * Asks the system log for every launch's refusals, and waits up to a minute. A log that cannot be
   * read is reported by {@link RecentDenials#watching}, and is not thrown.
   *
   * @param window how far to look back, rounded up to minutes
   * @throws IllegalArgumentException if the window is not positive
   */
  public RecentDenials recentDenials(Duration window) throws InterruptedException {
    return RecentDenials.read(programs, LogMessage.TAG_START, window);
  }

  /** As {@link #recentDenials(Duration)}, for the launch with this {@code Plan.launchId()}. */
  public RecentDenials recentDenials(String launchId, Duration window) throws InterruptedException {
    if (!launchId.matches("[0-9a-z_-]+")) {
      throw new IllegalArgumentException(
          "Invalid launch id " + Text.quoted(launchId) + ": use Plan.launchId()");
    }
    return RecentDenials.read(programs, LogMessage.tag(launchId), window);
  }

  /**
   * Builds a {@link Seatbelt}, for {@code Sandbox.Builder.backend}. Not thread-safe. Plans warn of
   * each option.
   *
   * <p>A regex matches a whole real path, from {@code ^/} to {@code $}, with classes, groups,
   * {@code |}, {@code *}, {@code +} and {@code ?}. Any other throws {@link
   * IllegalArgumentException}. A regex deny outranks every grant. A regex grant never outranks a
   * deny.
   */
  public static final class Builder {
    private final List<RegexRule> regexes = new ArrayList<>();
    private boolean keychain;
    private boolean localServers;
    private boolean trustService;
    private Path xcodeLink = Xcode.LINK;
    private Programs programs = Programs.SYSTEM;

    private Builder() {}

    /** Opens the keychain's services. The policy must grant {@code ~/Library/Keychains} too. */
    public Builder allowKeychain() {
      keychain = true;
      return this;
    }

    /**
     * Lets the child listen, and also reach any port of this Mac, because Seatbelt cannot tell the
     * child's servers from the host's. It has no effect on a policy that requires {@link
     * Guarantee#NETWORK_CLOSED}.
     */
    public Builder allowLocalServers() {
      localServers = true;
      return this;
    }

    /**
     * Lets the child verify certificates through the system, as pip from 24.2 and programs built
     * with Go before 1.27 must. The service fetches the URLs that a certificate names, so data can
     * leave past the proxy. It has no effect on a policy that requires {@link
     * Guarantee#NETWORK_CLOSED} or lists no host.
     */
    public Builder allowTrustService() {
      trustService = true;
      return this;
    }

    /** Grants reading each path that matches, unless a deny covers it. */
    public Builder allowReadMatching(String regex) {
      return add(Kind.ALLOW_READ, regex);
    }

    /** Grants writing and reading each path that matches, unless a deny covers it. */
    public Builder allowWriteMatching(String regex) {
      return add(Kind.ALLOW_WRITE, regex);
    }

    /** Refuses reading and writing each path that matches, whatever is granted. */
    public Builder denyReadMatching(String regex) {
      return add(Kind.DENY_READ, regex);
    }

    /** Refuses writing each path that matches, whatever is granted. */
    public Builder denyWriteMatching(String regex) {
      return add(Kind.DENY_WRITE, regex);
    }

    private Builder add(Kind kind, String regex) {
      regexes.add(new RegexRule(kind, regex));
      return this;
    }

    Builder xcodeLink(Path standIn) {
      xcodeLink = standIn;
      return this;
    }

    Builder programs(Programs standIns) {
      programs = standIns;
      return this;
    }

    /** Checks nothing: the sandbox checks the machine when it first needs this backend. */
    public Seatbelt build() {
      return new Seatbelt(this);
    }
  }
}
