package dev.fence4j.internal.advice;

import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.PrivateRanges;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the rule behind a refused connection, and the host entry that would allow it. */
final class HostCauses {
  private static final Cause PAST_THE_PROXY =
      Cause.closed(
          "only the proxy leads out of the sandbox, and this program went past it",
          "Have it use the proxy that $https_proxy names, which then says if its host is not"
              + " allowed.");

  private static final Cause CREDENTIALS =
      Cause.closed(
          "such an address can lead to this machine's cloud credentials", Cause.DO_WITHOUT);

  /** How the proxy's address guard words a refusal. It gives the class, and never the address. */
  private static final Pattern GUARDED =
      Pattern.compile("(?<finding>(?:is|resolves to) (?<kind>[^;]+) address); to allow .*");

  private final Circumstances launch;

  HostCauses(Circumstances launch) {
    this.launch = launch;
  }

  Cause of(Event event, Endpoint host) {
    Optional<HostPattern> deny = launch.hosts().denyMatching(host);
    if (deny.isPresent()) {
      return Cause.closed(
          "the policy denies the host " + deny.get(),
          "No other entry lifts that rule, so it stays closed unless its author removes it.");
    }
    if (host.address().filter(PrivateRanges::mayHoldCredentials).isPresent()) {
      return CREDENTIALS;
    }
    if (event.source() == Event.Source.PROXY) {
      String rule = event.rule().orElse(HostRules.UNLISTED);
      if (rule.equals(HostRules.DECLINED)) {
        return Cause.closed(
            "the host is not listed, and a request for it was declined", Cause.DO_WITHOUT);
      }
      Matcher guard = GUARDED.matcher(rule);
      if (guard.matches()) {
        return guarded(event, host, guard.group("kind"), "it " + guard.group("finding"));
      }
      if (!rule.startsWith(HostRules.UNLISTED)) {
        return Cause.closed(
            "the proxy's ruling was \"" + rule + "\"", "An entry for its name would not help.");
      }
    } else if (event.source() == Event.Source.KERNEL && launch.hasProxy() && !host.isLoopback()) {
      return PAST_THE_PROXY;
    }
    return notListedThen(event, host);
  }

  /** Only a listed address lifts the guard, so a name has no entry to offer. */
  private Cause guarded(Event event, Endpoint host, String kind, String finding) {
    return switch (kind) {
      case "a cloud metadata", "a link-local" -> CREDENTIALS;
      case "a private", "a loopback", "this machine's own" -> {
        if (host.address().isPresent()) {
          yield notListedThen(event, host);
        }
        String range =
            kind.equals("a private") ? ", or give the proxy its range with allowPrivateRange" : "";
        yield Cause.closed(
            finding + ", which an entry for its name does not open",
            "To reach it, allow its IP address as a host too" + range + ".");
      }
      default -> Cause.closed(finding, Cause.DO_WITHOUT);
    };
  }

  private Cause notListedThen(Event event, Endpoint host) {
    return launch.hosts().allows(host)
        ? Cause.closed("the host was not listed then, and is now", "Try again.")
        : unlisted(event.target(), host);
  }

  private Cause unlisted(String entry, Endpoint host) {
    try {
      HostPattern.parse(entry);
    } catch (IllegalArgumentException noRuleTakesIt) {
      return Cause.closed("no rule can name that host", Cause.DO_WITHOUT);
    }
    String reason =
        launch.hosts().allowed().isEmpty() ? "the network is closed" : "the host is not listed";
    String what = host.isLoopback() ? ", which is a service of this machine." : ".";
    return Cause.allowedBy(
        Remedy.HOST, entry, reason, "To reach it, allow the host " + entry + what);
  }

  /** A query has no port, but a URL in the command may. */
  Cause ofLookup(Event event, Endpoint wanted) {
    List<Endpoint> urls =
        launch.command().hosts().stream().filter(url -> url.host().equals(wanted.host())).toList();
    return urls.size() == 1 ? ofUrl(urls.get(0)) : of(event, wanted);
  }

  private Cause ofUrl(Endpoint host) {
    return of(Event.builder(Event.CONNECT, host.toString(), Event.Source.OUTPUT).build(), host);
  }

  /** For a look-up whose name no source gave. The command's own URL is then the best evidence. */
  Cause ofLookup() {
    if (launch.hasProxy()) {
      return PAST_THE_PROXY;
    }
    List<Endpoint> named =
        launch.command().hosts().stream()
            .filter(host -> host.address().isEmpty() && !host.isLoopback())
            .toList();
    if (named.size() == 1) {
      return ofUrl(named.get(0));
    }
    return Cause.closed(
        "the network is closed",
        named.isEmpty()
            ? "The program did not say which host it wanted; once any host is allowed, the proxy"
                + " names each that it refuses."
            : "Allow the hosts that it needs, among " + named.stream().limit(5).toList() + ".");
  }
}
