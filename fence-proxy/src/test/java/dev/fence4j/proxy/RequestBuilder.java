package dev.fence4j.proxy;

import dev.fence4j.Event;
import dev.fence4j.Mode;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.internal.spi.SessionHosts;
import dev.fence4j.spi.Resolver;
import java.net.SocketAddress;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** A request with the defaults, but for what a test sets. */
final class RequestBuilder {
  private final HostRules rules;
  private SocketAddress address;
  private Mode mode;
  private Consumer<Event> listener;
  private Function<SocketAddress, Caller> callers;
  private Optional<SessionHosts> session = Optional.empty();
  private Resolver resolver;
  private Map<String, String> hostEnvironment;
  private Optional<String> launchId;

  RequestBuilder(HostRules rules) {
    this.rules = rules;
    ProxyRequest defaults = ProxyRequest.of(rules);
    address = defaults.address();
    mode = defaults.mode();
    listener = defaults.listener();
    callers = defaults.callers();
    resolver = defaults.resolver();
    hostEnvironment = defaults.hostEnvironment();
    launchId = defaults.launchId();
  }

  RequestBuilder address(SocketAddress value) {
    address = value;
    return this;
  }

  RequestBuilder mode(Mode value) {
    mode = value;
    return this;
  }

  RequestBuilder listener(Consumer<Event> value) {
    listener = value;
    return this;
  }

  RequestBuilder programs(Function<SocketAddress, Optional<String>> value) {
    callers = client -> new Caller(value.apply(client), 0);
    return this;
  }

  RequestBuilder session(SessionHosts value) {
    session = Optional.of(value);
    return this;
  }

  RequestBuilder resolver(Resolver value) {
    resolver = value;
    return this;
  }

  RequestBuilder hostEnvironment(Map<String, String> value) {
    hostEnvironment = value;
    return this;
  }

  RequestBuilder launchId(String value) {
    launchId = Optional.of(value);
    return this;
  }

  ProxyRequest build() {
    return new ProxyRequest(
        rules,
        HttpRules.NONE,
        address,
        mode,
        listener,
        callers,
        resolver,
        hostEnvironment,
        launchId,
        session);
  }
}
