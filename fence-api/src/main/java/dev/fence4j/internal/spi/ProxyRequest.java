package dev.fence4j.internal.spi;

import dev.fence4j.Event;
import dev.fence4j.Mode;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.spi.Resolver;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * What a proxy is to do.
 *
 * @param httpRules their hosts are among those that {@code hostRules} allows
 * @param address a loopback address, with port 0 for any, or a Unix socket's path
 * @param listener never blocks, so an event loop may call it
 * @param callers says who is at the far end of a connection that is still open
 * @param hostEnvironment may name an upstream proxy
 * @param launchId empty for a proxy that is used alone
 * @param session if present, its rules replace {@code hostRules}
 */
public record ProxyRequest(
    HostRules hostRules,
    HttpRules httpRules,
    SocketAddress address,
    Mode mode,
    Consumer<Event> listener,
    Function<SocketAddress, Caller> callers,
    Resolver resolver,
    Map<String, String> hostEnvironment,
    Optional<String> launchId,
    Optional<SessionHosts> session) {
  /** Enforces the rules on any loopback port, and reports nothing. */
  public static ProxyRequest of(HostRules rules) {
    return new ProxyRequest(
        rules,
        HttpRules.NONE,
        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
        Mode.ENFORCE,
        event -> {},
        client -> Caller.UNKNOWN,
        Resolver.system(),
        Map.of(),
        Optional.empty(),
        Optional.empty());
  }

  public ProxyRequest withResolver(Resolver other) {
    return new ProxyRequest(
        hostRules,
        httpRules,
        address,
        mode,
        listener,
        callers,
        other,
        hostEnvironment,
        launchId,
        session);
  }

  /** Whether it is for one launch with no hosts, whose proxy only learns the names it refuses. */
  public boolean onlyNamesHosts() {
    return launchId.isPresent()
        && session.isEmpty()
        && mode == Mode.ENFORCE
        && hostRules.allowed().isEmpty();
  }

  /** Leaves the environment out, since it holds secrets. */
  @Override
  public String toString() {
    return "ProxyRequest at " + address;
  }
}
