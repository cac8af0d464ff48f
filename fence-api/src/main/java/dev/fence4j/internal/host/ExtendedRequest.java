package dev.fence4j.internal.host;

import dev.fence4j.Policy;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.internal.net.LiveHosts;
import dev.fence4j.spi.WrapRequest;
import java.util.Map;

/** What the core also tells the backends of Fence's own. */
public interface ExtendedRequest extends WrapRequest {
  /** Where the command's git would find its settings with no boundary. */
  GitLocations gitLocations();

  /** What a request is for. */
  enum Purpose {
    /** A boundary with one command. */
    LAUNCH,
    /** A session's boundary. Its argv is never run. */
    SESSION,
    /** One command of a session. */
    SESSION_COMMAND
  }

  Purpose purpose();

  Policy policy();

  /** The host rules, which may change after the rendering if this is for a session. */
  LiveHosts hosts();

  /** The keys and request rules. A connection to one of their hosts must pass the proxy. */
  HttpRules httpRules();

  /**
   * For a backend that lets the child connect to listed loopback ports: the port of 127.0.0.1 where
   * the proxy takes the connections to each such {@code host:port} of {@link #httpRules}.
   */
  Map<String, Integer> redirects();

  static HttpRules httpRulesOf(WrapRequest request) {
    return request instanceof ExtendedRequest own ? own.httpRules() : HttpRules.NONE;
  }

  static Purpose purposeOf(WrapRequest request) {
    return request instanceof ExtendedRequest own ? own.purpose() : Purpose.LAUNCH;
  }

  static LiveHosts hostsOf(WrapRequest request) {
    return request instanceof ExtendedRequest own
        ? own.hosts()
        : new LiveHosts(HostRules.parse(request.allowedHosts(), request.deniedHosts()));
  }

  static GitLocations gitLocationsOf(WrapRequest request) {
    return request instanceof ExtendedRequest own
        ? own.gitLocations()
        : GitLocations.of(request.environment(), request.environment());
  }
}
