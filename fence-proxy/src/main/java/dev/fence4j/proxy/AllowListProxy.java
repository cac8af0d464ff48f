package dev.fence4j.proxy;

import static java.util.Objects.requireNonNull;

import dev.fence4j.Event;
import dev.fence4j.Key;
import dev.fence4j.Mode;
import dev.fence4j.Policy;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.internal.spi.KeyResolver;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.proxy.internal.io.Server;
import dev.fence4j.proxy.internal.io.Settings;
import dev.fence4j.proxy.internal.io.Sockets;
import dev.fence4j.proxy.internal.rules.AddressClass;
import dev.fence4j.proxy.internal.rules.AddressRange;
import dev.fence4j.proxy.internal.rules.FilterSettings;
import dev.fence4j.proxy.internal.rules.HostRegex;
import dev.fence4j.proxy.internal.rules.Ruling;
import dev.fence4j.proxy.internal.rules.Token;
import dev.fence4j.proxy.internal.rules.Upstreams;
import dev.fence4j.proxy.internal.ssh.SshCommand;
import dev.fence4j.spi.Egress;
import dev.fence4j.spi.Resolver;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A running proxy that lets clients reach the listed hosts and no others. It speaks HTTP {@code
 * CONNECT}, plain HTTP and SOCKS5 on one loopback port or Unix socket. Thread-safe.
 *
 * <pre>{@code
 * try (AllowListProxy proxy = AllowListProxy.builder().allowHost("example.org:443").start()) {
 *   child.environment().put("https_proxy", "http://127.0.0.1:" + proxy.port());
 * }
 * }</pre>
 *
 * <p>Used alone, it restricts only the clients that choose to use it. In a sandbox they have no
 * other route.
 */
public final class AllowListProxy implements Closeable {
  private final Server server;

  private AllowListProxy(Server server) {
    this.server = server;
  }

  /** Starts from an empty list, which refuses every host. */
  public static Builder builder() {
    return new Builder();
  }

  /** Where it listens, with the assigned port. */
  public SocketAddress address() {
    return server.address();
  }

  /**
   * Its port on 127.0.0.1.
   *
   * @throws IllegalStateException if it listens on a Unix socket
   */
  public int port() {
    if (address() instanceof InetSocketAddress tcp) {
      return tcp.getPort();
    }
    throw new IllegalStateException("This proxy listens on a Unix socket; use address()");
  }

  /**
   * The decision that a request would get now. It resolves no name and asks no decider, so the
   * address guard may still refuse an allowed name, and a decider may still approve an unlisted
   * one.
   *
   * @throws IllegalArgumentException if the host or port is malformed
   */
  public Decision explain(String host, int port) {
    Ruling ruling = server.context().filter().decide(Endpoint.of(host, port));
    return new Decision(ruling.verdict(), ruling.rule());
  }

  /** The stand-in of each key, by its variable. Give clients these in place of the values. */
  public Map<String, String> standIns() {
    return server.context().request().httpRules().keys().stream()
        .collect(Collectors.toUnmodifiableMap(key -> key.variable, key -> key.standIn));
  }

  /**
   * The root that clients must trust for the hosts of the keys and request rules. Empty if there
   * are none. Each proxy has its own.
   */
  public Optional<X509Certificate> authority() {
    return server.authority();
  }

  /**
   * A shell command that runs {@code ssh} through this proxy, for {@code GIT_SSH_COMMAND}. Options
   * may be appended. With a token, set {@code FENCE_PROXY_TOKEN} in the same environment.
   */
  public String gitSshCommand() {
    return SshCommand.through(address());
  }

  /**
   * Stops listening and closes every connection. All events are delivered before it returns, unless
   * the event listener itself calls it.
   */
  @Override
  public void close() throws IOException {
    server.close();
  }

  /**
   * Builds a proxy, or an {@link Egress} for a sandbox. A malformed value throws {@link
   * IllegalArgumentException} where it is given.
   */
  public static final class Builder {
    private final List<HostPattern> allowed = new ArrayList<>();
    private final List<HostPattern> denied = new ArrayList<>();
    private final List<HostRegex> allowedRegexes = new ArrayList<>();
    private final List<HostRegex> deniedRegexes = new ArrayList<>();
    private final List<AddressRange> privateRanges = new ArrayList<>();
    private final Set<String> standaloneOptions = new LinkedHashSet<>();
    private final Policy.Builder requests = Policy.builder();
    private SocketAddress address = new InetSocketAddress(Sockets.LOOPBACK_V4, 0);
    private Mode mode = Mode.ENFORCE;
    private Consumer<Event> events = event -> {};
    private Resolver resolver = Resolver.system();
    private Dialer dialer = Dialer.system();
    private @Nullable Token token;
    private @Nullable BiFunction<String, Optional<String>, CompletionStage<Boolean>> decider;
    private @Nullable Upstreams upstreams;
    private @Nullable KeyStore trustStore;
    private Duration deciderTimeout = Duration.ofSeconds(60);
    private Duration headTimeout = Duration.ofSeconds(10);
    private Duration connectTimeout = Duration.ofSeconds(10);
    private int maxConnections = 4096;

    private Builder() {}

    /** Allows {@code name}, {@code *.name} or an IP literal, with an optional {@code :port}. */
    public Builder allowHost(String entry) {
      allowed.add(HostPattern.parse(entry));
      return standalone("allowHost");
    }

    /** Refuses an entry, whatever allows it. An address also stops names that resolve to it. */
    public Builder denyHost(String entry) {
      denied.add(HostPattern.parse(entry));
      return standalone("denyHost");
    }

    /** As {@link Policy.Builder#key}. It needs {@code fence-tls}. */
    public Builder key(Key key) {
      requests.key(key);
      return standalone("key");
    }

    /** As {@link Policy.Builder#allowRequest}. It needs {@code fence-tls}. */
    public Builder allowRequest(String method, String hostAndPath) {
      requests.allowRequest(method, hostAndPath);
      return standalone("allowRequest");
    }

    /**
     * The roots by which the proxy verifies the hosts of keys and request rules, in place of the
     * JVM's.
     */
    public Builder trustStore(KeyStore roots) {
      trustStore = requireNonNull(roots);
      return this;
    }

    /**
     * Allows a request if an RE2 expression matches its whole canonical host, or {@code host:port}.
     */
    public Builder allowHostsMatching(String regex) {
      allowedRegexes.add(compile(regex));
      return this;
    }

    /** Refuses what an RE2 expression matches, read as by {@link #allowHostsMatching}. */
    public Builder denyHostsMatching(String regex) {
      deniedRegexes.add(compile(regex));
      return this;
    }

    /** Lets allowed hosts have addresses in a private range, such as {@code 10.20.0.0/16}. */
    public Builder allowPrivateRange(String cidr) {
      privateRanges.add(AddressClass.privateRange(cidr));
      return this;
    }

    /** Asks {@code decider} about unlisted hosts, in place of refusing them. */
    public Builder decider(Decider decider) {
      requireNonNull(decider);
      this.decider = (host, launchId) -> decider.decide(new Decider.Question(host, launchId));
      return this;
    }

    /**
     * How long requests wait for the decider: 60 s unless set. A late answer applies to later
     * requests.
     */
    public Builder deciderTimeout(Duration timeout) {
      deciderTimeout = checked("deciderTimeout", timeout);
      return this;
    }

    /**
     * Sends allowed requests through another proxy, whatever the environment says.
     *
     * @param url {@code http://[user:password@]host[:port]}
     * @param bypass hosts to reach directly, each written as an entry of {@code no_proxy}
     */
    public Builder upstream(String url, String... bypass) {
      upstreams = Upstreams.of(url, List.of(bypass));
      return this;
    }

    /** Dials every host directly, whatever the environment says. */
    public Builder noUpstream() {
      upstreams = Upstreams.NONE;
      return this;
    }

    /**
     * The most clients at once: 4,096 unless set, or fewer in a JVM with a small heap or few
     * descriptors. Further ones get 503.
     */
    public Builder maxConnections(int count) {
      if (count < 1) {
        throw new IllegalArgumentException("maxConnections must be at least 1, not " + count);
      }
      maxConnections = count;
      return this;
    }

    /** How long a client may take to send a request's head before it gets 408: 10 s unless set. */
    public Builder headTimeout(Duration timeout) {
      headTimeout = checked("headTimeout", timeout);
      return this;
    }

    /** How long resolving and connecting may take together before a 504: 10 s unless set. */
    public Builder connectTimeout(Duration timeout) {
      connectTimeout = checked("connectTimeout", timeout);
      return this;
    }

    /** What opens outgoing connections: {@link Dialer#system} unless set. */
    public Builder dialer(Dialer dialer) {
      this.dialer = requireNonNull(dialer);
      return this;
    }

    /** What turns names into addresses: {@link Resolver#system} unless set. */
    public Builder resolver(Resolver resolver) {
      this.resolver = requireNonNull(resolver);
      return standalone("resolver");
    }

    /** Listens on this port of 127.0.0.1. The default, 0, takes any free one. */
    public Builder port(int port) {
      if (port < 0 || port > 65_535) {
        throw new IllegalArgumentException(
            "Invalid port " + port + ": give 1 to 65535, or 0 for any");
      }
      address = new InetSocketAddress(Sockets.LOOPBACK_V4, port);
      return standalone("port");
    }

    /** Listens on a Unix socket, which it creates and removes, in place of a port. */
    public Builder unixSocket(Path path) {
      address = UnixDomainSocketAddress.of(path);
      return standalone("unixSocket");
    }

    /** Under {@link Mode#MONITOR}, what the rules refuse goes through and is reported. */
    public Builder mode(Mode mode) {
      this.mode = requireNonNull(mode);
      return standalone("mode");
    }

    /** Takes one event per request, on the event loop that all proxies share: it must not block. */
    public Builder listener(Consumer<Event> events) {
      this.events = requireNonNull(events);
      return standalone("listener");
    }

    /** Serves only clients that give {@code token} as their proxy password, with any user name. */
    public Builder token(String token) {
      this.token = new Token(token);
      return standalone("token");
    }

    /**
     * Starts the proxy. Unless told otherwise it uses the upstream proxy that this process's
     * environment names.
     *
     * @throws IOException if it cannot listen, a key has no usable value, or the environment's
     *     proxy setting is malformed
     */
    public AllowListProxy start() throws IOException {
      HttpRules httpRules = KeyResolver.resolve(requests.build(), System.getenv());
      ProxyRequest request =
          new ProxyRequest(
              httpRules.addTo(HostRules.of(allowed, denied)),
              httpRules,
              address,
              mode,
              events,
              client -> Caller.UNKNOWN,
              resolver,
              upstreams == null ? System.getenv() : Map.of(),
              Optional.empty(),
              Optional.empty());
      return new AllowListProxy(Server.start(request, settings()));
    }

    /**
     * An {@link Egress} for a sandbox's builder, which starts a proxy with these settings for each
     * launch. The hosts, mode, address, resolver and events come from the launch.
     *
     * @throws IllegalStateException if one of those, or a token, was set here
     */
    public Egress toEgress() {
      if (!standaloneOptions.isEmpty()) {
        throw new IllegalStateException(
            "Only a proxy that is used alone takes "
                + standaloneOptions
                + "; remove them, and give hosts and mode to the Policy, and events to the"
                + " Sandbox");
      }
      return Server.provider(settings());
    }

    private Settings settings() {
      return new Settings(
          new FilterSettings(
              List.copyOf(allowedRegexes),
              List.copyOf(deniedRegexes),
              List.copyOf(privateRanges),
              decider),
          upstreams,
          token,
          trustStore,
          dialer::dial,
          deciderTimeout,
          headTimeout,
          connectTimeout,
          maxConnections);
    }

    private static HostRegex compile(String regex) {
      // A named module does not otherwise see RE2/J on the class path.
      Builder.class.getModule().addReads(ClassLoader.getSystemClassLoader().getUnnamedModule());
      try {
        return new HostRegex(regex);
      } catch (NoClassDefFoundError e) {
        throw new IllegalStateException(
            "A host expression needs RE2/J: put its jar on the class path, or on the module path"
                + " with --add-modules re2j",
            e);
      }
    }

    private Builder standalone(String option) {
      standaloneOptions.add(option);
      return this;
    }

    private static Duration checked(String name, Duration timeout) {
      if (timeout.isNegative() || timeout.isZero() || timeout.compareTo(Duration.ofDays(365)) > 0) {
        throw new IllegalArgumentException(
            name + " must be above zero and at most a year, not " + timeout);
      }
      return timeout;
    }
  }
}
