package dev.fence4j.proxy;

import static java.util.Objects.requireNonNull;

import dev.fence4j.Event.Verdict;
import dev.fence4j.Mode;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.spi.ProxyRequest;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Every decision on a host or an address. Thread-safe, and it sends nothing. */
final class Judge {
  /** An address to try, and the decision that stands if it is the one that answers. */
  record Candidate(InetAddress address, Decision decision) {}

  private final HostRules rules;
  private final Settings settings;
  private final Mode mode;
  private final AddressGuard guard;
  private final Function<String, Optional<Decision>> answers;

  Judge(ProxyRequest request, Settings settings, Function<String, Optional<Decision>> answers) {
    this.rules = request.hostRules();
    this.settings = settings;
    this.mode = request.mode();
    this.guard = new AddressGuard(rules, settings.privateRanges(), AddressGuard::isOnAnInterface);
    this.answers = answers;
  }

  /** All that can be decided before a name is resolved. */
  Decision decide(Endpoint target) {
    return enforce(target).under(mode);
  }

  private Decision enforce(Endpoint target) {
    InetAddress literal = target.address().orElse(null);
    Optional<String> deny = literal == null ? denyRule(target) : denyRule(literal, target);
    if (deny.isPresent()) {
      return Decision.refuse("deny " + deny.get());
    }
    Optional<HostPattern> entry = rules.allowMatching(target);
    if (entry.isPresent()) {
      return Decision.allow("allow " + entry.get());
    }
    Decision decision =
        firstMatch(settings.allowedRegexes(), target)
            .map(regex -> Decision.allow("allow " + regex))
            .or(() -> answers.apply(target.host()))
            .orElse(Decision.UNLISTED);
    // Neither an expression nor a decider lists an address, so neither lifts the guard; and no
    // user is asked a question whose answer could not count.
    boolean open = !decision.refuses() || (decision.isUnlisted() && settings.decider() != null);
    Decision objection = open && literal != null ? guard.objection(target, literal) : null;
    return objection == null ? decision : objection;
  }

  /**
   * Decides on each address of a name that {@code byName} let pass. Those that enforcement would
   * try come first.
   */
  List<Candidate> screen(Endpoint target, Decision byName, List<InetAddress> addresses) {
    boolean denied = addresses.stream().anyMatch(address -> denyRule(address, target).isPresent());
    List<Candidate> candidates = new ArrayList<>();
    for (InetAddress address : addresses) {
      Decision objection =
          denied
              ? Decision.refuse("resolves to a denied address")
              : guard.objection(target, address);
      boolean stands = objection == null || byName.verdict() != Verdict.ALLOWED;
      candidates.add(
          new Candidate(address, stands ? byName : requireNonNull(objection).under(mode)));
    }
    candidates.sort(Comparator.comparing(each -> each.decision().verdict() != Verdict.ALLOWED));
    return candidates;
  }

  private Optional<String> denyRule(InetAddress address, Endpoint target) {
    if (rules.denied().isEmpty() && settings.deniedRegexes().isEmpty()) {
      return Optional.empty();
    }
    return AddressClass.withEmbedded(address).stream()
        .flatMap(form -> denyRule(AddressGuard.at(form, target)).stream())
        .findFirst();
  }

  private Optional<String> denyRule(Endpoint target) {
    return rules
        .denyMatching(target)
        .map(HostPattern::toString)
        .or(() -> firstMatch(settings.deniedRegexes(), target));
  }

  private static Optional<String> firstMatch(List<HostRegex> regexes, Endpoint target) {
    for (HostRegex regex : regexes) {
      if (regex.matches(target)) {
        return Optional.of(regex.toString());
      }
    }
    return Optional.empty();
  }
}
