package dev.fence4j.proxy.internal.rules;

import static java.util.Objects.requireNonNull;

import dev.fence4j.Event.Verdict;
import dev.fence4j.Mode;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.internal.net.RequestRule;
import dev.fence4j.internal.spi.ProxyRequest;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Makes every decision on a host or an address, with no network traffic. Thread-safe. */
public final class HostFilter {
  /** An address to try, and the ruling that applies if the connection is made to it. */
  public record Candidate(InetAddress address, Ruling ruling) {}

  private final Supplier<HostRules> rules;
  private final HttpRules httpRules;
  private final boolean inSession;
  private final FilterSettings settings;
  private final Mode mode;
  private final boolean onlyNamesHosts;
  private final DecisionCache answers;

  public HostFilter(ProxyRequest request, FilterSettings settings, DecisionCache answers) {
    this.rules =
        request
            .session()
            .<Supplier<HostRules>>map(session -> session.hosts()::get)
            .orElse(request::hostRules);
    httpRules = request.httpRules();
    inSession = request.session().isPresent();
    this.settings = settings;
    this.mode = request.mode();
    onlyNamesHosts = request.onlyNamesHosts();
    this.answers = answers;
  }

  /** Decides as far as is possible before a name is resolved. */
  public Ruling decide(Endpoint target) {
    return enforce(target).under(mode);
  }

  private Ruling enforce(Endpoint target) {
    InetAddress literal = target.address().orElse(null);
    Optional<String> deny = literal == null ? denyRule(target) : denyRule(literal, target);
    if (deny.isPresent()) {
      return Ruling.refuse("deny " + deny.get());
    }
    Optional<HostPattern> entry = rules.get().allowMatching(target);
    if (entry.isPresent()) {
      return Ruling.allow("allow " + entry.get());
    }
    Ruling ruling =
        firstMatch(usesSettings() ? settings.allowedRegexes() : List.of(), target)
            .map(regex -> Ruling.allow("allow " + regex))
            .or(() -> answers.answer(target.host()))
            .orElse(Ruling.UNLISTED);
    // Only a listed address lifts the guard, never an expression or a decider. The guard goes
    // first, so that the user is not asked about an address that would be refused anyway.
    boolean open = !ruling.refuses() || (ruling.isUnlisted() && mayAsk());
    Ruling refusal = open && literal != null ? guard().refusal(target, literal) : null;
    return refusal == null ? ruling : refusal;
  }

  /**
   * A launch with no hosts has no network, whatever the sandbox's expressions and decider say. A
   * session has a proxy even then, and so has a launch on some backends.
   */
  private boolean usesSettings() {
    HostRules now = rules.get();
    return (!inSession && !onlyNamesHosts)
        || mode == Mode.MONITOR
        || now.allowed().stream()
            .anyMatch(entry -> now.denied().stream().noneMatch(deny -> deny.covers(entry)));
  }

  /** Whether the proxy must read each request to this target. */
  public boolean inspects(Endpoint target) {
    return httpRules.covers(target, rules.get());
  }

  /** The request rules that apply to this target. */
  public List<RequestRule> narrowing(Endpoint target) {
    return httpRules.narrowing(target, rules.get());
  }

  /** Whether anyone is to be asked about a host that no rule names. */
  public boolean mayAsk() {
    return answers.asksSession() || (settings.decider() != null && usesSettings());
  }

  private AddressGuard guard() {
    return new AddressGuard(rules.get(), settings.privateRanges(), AddressGuard::isOnAnInterface);
  }

  /** The deny that now covers a target which was let through, at the address that it was given. */
  public Optional<Ruling> denial(Endpoint target, Optional<InetAddress> address) {
    return inSession && mode == Mode.ENFORCE
        ? denyRule(target)
            .or(() -> address.or(target::address).flatMap(at -> denyRule(at, target)))
            .map(rule -> Ruling.refuse("deny " + rule))
        : Optional.empty();
  }

  /** Decides on each address of a name that {@code byName} let pass. Allowed ones come first. */
  public List<Candidate> filter(Endpoint target, Ruling byName, List<InetAddress> addresses) {
    boolean denied = addresses.stream().anyMatch(address -> denyRule(address, target).isPresent());
    List<Candidate> candidates = new ArrayList<>();
    for (InetAddress address : addresses) {
      Ruling refusal =
          denied ? Ruling.refuse("resolves to a denied address") : guard().refusal(target, address);
      boolean keep = refusal == null || byName.verdict() != Verdict.ALLOWED;
      candidates.add(new Candidate(address, keep ? byName : requireNonNull(refusal).under(mode)));
    }
    candidates.sort(Comparator.comparing(each -> each.ruling().verdict() != Verdict.ALLOWED));
    return candidates;
  }

  private Optional<String> denyRule(InetAddress address, Endpoint target) {
    if (rules.get().denied().isEmpty() && settings.deniedRegexes().isEmpty()) {
      return Optional.empty();
    }
    return AddressClass.withEmbedded(address).stream()
        .flatMap(form -> denyRule(AddressGuard.at(form, target)).stream())
        .findFirst();
  }

  private Optional<String> denyRule(Endpoint target) {
    return rules
        .get()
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
