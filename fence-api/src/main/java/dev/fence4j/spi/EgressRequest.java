package dev.fence4j.spi;

import static java.util.Objects.requireNonNull;

import dev.fence4j.Event;
import dev.fence4j.HostRules;
import dev.fence4j.Mode;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** What one launch asks of an {@link Egress}. Immutable. */
public final class EgressRequest {
  private final HostRules rules;
  private final SocketAddress address;
  private final Mode mode;
  private final Consumer<Event> listener;
  private final Function<SocketAddress, Optional<String>> programs;
  private final Resolver resolver;
  private final Map<String, String> hostEnvironment;
  private final Optional<String> launchId;

  private EgressRequest(Builder builder) {
    rules = builder.rules;
    address = builder.address;
    mode = builder.mode;
    listener = builder.listener;
    programs = builder.programs;
    resolver = builder.resolver;
    hostEnvironment = builder.hostEnvironment;
    launchId = builder.launchId;
  }

  /** Starts a request to enforce {@code rules} on an assigned loopback port. */
  public static Builder builder(HostRules rules) {
    return new Builder(rules);
  }

  /** A builder that starts from this request. */
  public Builder toBuilder() {
    Builder copy = builder(rules);
    copy.launchId = launchId;
    return copy.address(address)
        .mode(mode)
        .listener(listener)
        .programs(programs)
        .resolver(resolver)
        .hostEnvironment(hostEnvironment);
  }

  /** What to let through. */
  public HostRules hostRules() {
    return rules;
  }

  /** Where to listen: a loopback address, with port 0 for any, or a Unix socket's path. */
  public SocketAddress address() {
    return address;
  }

  /** Under {@link Mode#MONITOR}, what the rules refuse goes through and is reported. */
  public Mode mode() {
    return mode;
  }

  /** Takes each event. It is thread-safe and never blocks, so an event loop may call it. */
  public Consumer<Event> listener() {
    return listener;
  }

  /** Names the program at the far end of a connection, if asked while that is still open. */
  public Function<SocketAddress, Optional<String>> programs() {
    return programs;
  }

  /** The only way in which the proxy may turn a name into addresses. */
  public Resolver resolver() {
    return resolver;
  }

  /** The host application's environment, which may name an upstream proxy. */
  public Map<String, String> hostEnvironment() {
    return hostEnvironment;
  }

  /** The id of the launch that the proxy is for; empty if there is none. */
  public Optional<String> launchId() {
    return launchId;
  }

  /** Builds an {@link EgressRequest}. */
  public static final class Builder {
    private final HostRules rules;
    private SocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    private Mode mode = Mode.ENFORCE;
    private Consumer<Event> listener = event -> {};
    private Function<SocketAddress, Optional<String>> programs = client -> Optional.empty();
    private Resolver resolver = Resolver.system();
    private Map<String, String> hostEnvironment = Map.of();
    private Optional<String> launchId = Optional.empty();

    private Builder(HostRules rules) {
      this.rules = requireNonNull(rules);
    }

    /** Sets {@link EgressRequest#address}. */
    public Builder address(SocketAddress address) {
      this.address = requireNonNull(address);
      return this;
    }

    /** Sets {@link EgressRequest#mode}: {@link Mode#ENFORCE} unless set. */
    public Builder mode(Mode mode) {
      this.mode = requireNonNull(mode);
      return this;
    }

    /** Sets {@link EgressRequest#listener}. Unless set, events are dropped. */
    public Builder listener(Consumer<Event> listener) {
      this.listener = requireNonNull(listener);
      return this;
    }

    /** Sets {@link EgressRequest#programs}. Unless set, no program is named. */
    public Builder programs(Function<SocketAddress, Optional<String>> programs) {
      this.programs = requireNonNull(programs);
      return this;
    }

    /** Sets {@link EgressRequest#resolver}: the JVM's unless set. */
    public Builder resolver(Resolver resolver) {
      this.resolver = requireNonNull(resolver);
      return this;
    }

    /** Sets {@link EgressRequest#hostEnvironment}: empty unless set. */
    public Builder hostEnvironment(Map<String, String> hostEnvironment) {
      this.hostEnvironment = Map.copyOf(hostEnvironment);
      return this;
    }

    /** Sets {@link EgressRequest#launchId}. */
    public Builder launchId(String launchId) {
      this.launchId = Optional.of(launchId);
      return this;
    }

    /** The request. The builder may be used again. */
    public EgressRequest build() {
      return new EgressRequest(this);
    }
  }
}
