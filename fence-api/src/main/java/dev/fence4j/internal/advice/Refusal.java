package dev.fence4j.internal.advice;

import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import java.nio.file.Path;
import java.util.Optional;

/** An event with its target parsed. The child chose the target, so it may be neither kind. */
record Refusal(Event event, Optional<Path> path, Optional<Endpoint> host) {
  private static final int DNS = 53;
  private static final int HTTPS = 443;

  static Refusal of(Event event) {
    Optional<Path> path = Optional.empty();
    Optional<Endpoint> host = Optional.empty();
    try {
      switch (event.operation()) {
        case Event.READ, Event.WRITE ->
            path = Optional.of(Path.of(event.target()).normalize()).filter(Path::isAbsolute);
        case Event.CONNECT -> host = Optional.of(Endpoint.parse(event.target(), HTTPS));
        default -> {}
      }
    } catch (IllegalArgumentException unusable) {
      // A path may be beyond this locale, and Seatbelt names a port with no host.
    }
    return new Refusal(event, path, host);
  }

  boolean is(String operation) {
    return event.operation().equals(operation);
  }

  String target() {
    return event.target();
  }

  /** Empty if the source does not name it. */
  String program() {
    return event.program().orElse("");
  }

  /** Fence's launcher starts each program, and carries ssh to the proxy. */
  boolean isByLauncher() {
    return program().startsWith("fence-launcher");
  }

  boolean isFromOutput() {
    return event.source() == Event.Source.OUTPUT;
  }

  /** Whether it is a query to a name server. */
  boolean isLookup() {
    return isNamedLookup() || isUnnamedLookup();
  }

  /** The kernel knows a host by name only from a query. */
  boolean isNamedLookup() {
    return event.source() == Event.Source.KERNEL
        && host.filter(wanted -> wanted.address().isEmpty()).isPresent()
        && !target().contains(":");
  }

  /** Whether it names the server, and not the host that was wanted. */
  boolean isUnnamedLookup() {
    if (is(Event.SOCKET)) {
      return target().contains("/systemd/resolve/") || target().endsWith("/mDNSResponder");
    }
    return event.source() == Event.Source.KERNEL
        && host.filter(server -> server.port() == DNS).isPresent();
  }
}
