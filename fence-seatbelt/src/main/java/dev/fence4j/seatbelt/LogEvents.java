package dev.fence4j.seatbelt;

import dev.fence4j.Event;
import dev.fence4j.Event.Verdict;
import dev.fence4j.spi.WrapRequest;
import java.util.List;
import java.util.Optional;

/**
 * Turns a launch's log messages into events.
 *
 * @param enforcing the profile that the launch has, or would have without Monitor
 */
record LogEvents(WrapRequest request, List<Rule> enforcing) {
  private static final String REMOTE = "remote:";

  Optional<Event> event(LogMessage message) {
    if (message.denied()) {
      return event(message, Verdict.REFUSED);
    }
    String operation = message.operation();
    // The proxy reports each request itself, and with its host.
    boolean toProxy =
        operation.equals(NetworkSection.OUTBOUND)
            && NetworkSection.proxyPort(request)
                .map(port -> new Filter.Address(Filter.Side.REMOTE, false, false, port))
                .filter(proxy -> proxy.matches(message.target()))
                .isPresent();
    if (toProxy) {
      return Optional.empty();
    }
    // The one deny on an ioctl is by its command, which cannot be read from the log.
    List<Rule> rules =
        operation.equals("file-ioctl")
            ? enforcing.subList(0, enforcing.size() - Baseline.LAST.rules().size())
            : enforcing;
    boolean allowed =
        operation.equals("system-fcntl") || Rule.allows(rules, operation, message.target());
    return event(message, allowed ? Verdict.ALLOWED : Verdict.WOULD_REFUSE);
  }

  /** Empty for an access that is not worth reporting. */
  static Optional<Event> event(LogMessage message, Verdict verdict) {
    if (isNoise(message)) {
      return Optional.empty();
    }
    String operation = operation(message);
    String target =
        message.target().substring(operation.equals(Event.CONNECT) ? REMOTE.length() : 0);
    return Optional.of(
        Event.builder(operation, target, Event.Source.KERNEL)
            .verdict(verdict)
            .time(message.time())
            .program(message.program())
            .rule(message.operation())
            .count(message.count())
            .build());
  }

  private static String operation(LogMessage message) {
    String own = message.operation();
    boolean onPath = message.target().startsWith("/");
    if (own.equals(NetworkSection.OUTBOUND)) {
      return onPath ? Event.SOCKET : message.target().startsWith(REMOTE) ? Event.CONNECT : own;
    }
    if (onPath && own.startsWith("file-write")) {
      return Event.WRITE;
    }
    return onPath && (own.startsWith("file-read") || own.startsWith("process-exec"))
        ? Event.READ
        : own;
  }

  /** Accesses that the system's libraries try in nearly every program, and do not need. */
  private static boolean isNoise(LogMessage message) {
    String target = message.target();
    return switch (message.operation()) {
      case "mach-lookup" ->
          target.startsWith("com.apple.diagnosticd") || target.startsWith("com.apple.analyticsd");
      case "sysctl-read" -> target.equals("kern.iossupportversion");
      case NetworkSection.OUTBOUND -> target.equals("/private/var/run/mDNSResponder");
      default ->
          target.equals("/dev/dtracehelper")
              || (message.operation().startsWith("file-read")
                  && target.endsWith("/.CFUserTextEncoding"));
    };
  }
}
