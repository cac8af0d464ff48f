package dev.fence4j.srt;

import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.spi.WrapRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** srt reports no refusal, so Fence reads refusals from what the refused programs print. */
final class Refusals {
  /** Bounds the work that one line can cause. */
  private static final int MAX_LINE = 2_000;

  private static final String CURL_CANNOT_WRITE = "curl: (23) Failure writing output";
  private static final Pattern URL = Pattern.compile("\\bhttp(s?)://(?:[^/@\\s]*@)?([^/\\s',]+)");

  /** How a program words a refusal. */
  private record Wording(String text, String program) {}

  /** The proxy's reason phrase differs between versions. */
  private static final List<Wording> WORDINGS =
      List.of(
          new Wording("': CONNECT tunnel failed, response 403", "git"),
          new Wording("CONNECT tunnel failed, response 403", "curl"),
          new Wording("X-Proxy-Error: blocked-by-allowlist", "curl"),
          new Wording("Tunnel connection failed: 403", "python"),
          new Wording("TypeError: fetch failed", "node"),
          new Wording("Proxy returns \"HTTP/1.1 403", "java"),
          new Wording("Tunnel failed, got: 403", "java"),
          new Wording(", status: 403", "mvn"));

  private static final List<Wording> SOCKET_WORDINGS =
      List.of(
          new Wording("Error connecting to agent: Operation not permitted", "ssh"),
          new Wording("java.net.SocketException: Operation not permitted", "java"));

  private Refusals() {}

  static List<Event> in(String text, WrapRequest launch, List<Event> standard) {
    List<Event> events = new ArrayList<>(standard);
    if (events.isEmpty() && text.contains(CURL_CANNOT_WRITE)) {
      events.add(event(Event.WRITE, Event.UNNAMED, "curl"));
    }
    if (text.contains("not permitted")) {
      text.lines().forEach(line -> socket(line).ifPresent(events::add));
    }
    // Fence's proxy reports each refusal itself, and names the host.
    if (OwnProxy.isUsed(launch) && WORDINGS.stream().map(Wording::text).anyMatch(text::contains)) {
      HostRules hosts = HostRules.parse(launch.allowedHosts(), launch.deniedHosts());
      text.lines()
          .filter(line -> line.length() <= MAX_LINE)
          .forEach(line -> host(line, hosts).ifPresent(events::add));
    }
    return events;
  }

  /** The event names no target, because a Unix socket is refused before it has an address. */
  private static Optional<Event> socket(String line) {
    return SOCKET_WORDINGS.stream()
        .filter(wording -> line.strip().endsWith(wording.text()))
        .findFirst()
        .map(wording -> event(Event.SOCKET, Event.UNNAMED, wording.program()));
  }

  private static Optional<Event> host(String line, HostRules hosts) {
    return WORDINGS.stream()
        .filter(wording -> line.contains(wording.text()))
        .findFirst()
        .flatMap(
            wording -> target(line, hosts).map(to -> event(Event.CONNECT, to, wording.program())));
  }

  /** Empty if the line names an allowed host, because the 403 then came from that host. */
  private static Optional<String> target(String line, HostRules hosts) {
    Matcher url = URL.matcher(line);
    while (url.find()) {
      try {
        Endpoint endpoint = Endpoint.parse(url.group(2), url.group(1).isEmpty() ? 80 : 443);
        return hosts.allows(endpoint) ? Optional.empty() : Optional.of(endpoint.toString());
      } catch (IllegalArgumentException notAHost) {
        // Try the line's next URL.
      }
    }
    return Optional.of(Event.UNNAMED);
  }

  private static Event event(String operation, String target, String program) {
    return Event.builder(operation, target, Event.Source.OUTPUT).program(program).build();
  }
}
