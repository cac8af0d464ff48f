package dev.fence4j.seatbelt;

import dev.fence4j.PathRule;
import dev.fence4j.internal.host.PatternRules;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Adds to the plan everything that a profile opens beyond the policy, as rules and warnings. */
final class PlanNotes {
  private static final int SLOW_PROFILE_LINES = 3_000;

  private PlanNotes() {}

  static void addTo(Wrapping.Builder plan, WrapRequest request, Options options, Profile profile) {
    addPaths(plan, request, options);
    if (!PatternRules.of(request.files()).all().isEmpty()) {
      plan.warning(PatternRules.LISTED_ONLY);
    }
    if (options.keychain()) {
      plan.warning("The keychain is open: the child can ask for this user's stored passwords.");
    }
    if (NetworkSection.hasLocalServers(request, options) && !request.openNetwork()) {
      plan.warning(
          "Local servers are on: the child can reach every port of this Mac, other launches'"
              + " proxies included, and can accept connections from its network.");
    }
    List<Integer> ports = NetworkSection.directPorts(request);
    if (!ports.isEmpty()) {
      plan.warning(
          "The listed loopback ports " + ports + " are open at every address of this Mac.");
    }
    if (NetworkSection.hasTrustService(request, options)) {
      plan.warning(
          "The trust service is open: it fetches the URLs in a certificate, so the child can send"
              + " data to any host, past the proxy.");
    } else if (NetworkSection.listsHosts(request)) {
      plan.warning(
          "The trust service is closed, so TLS fails in programs built with Go before 1.27, and in"
              + " pip from 24.2 unless PIP_USE_DEPRECATED is legacy-certs. To open it, use"
              + " Seatbelt.builder().allowTrustService(), or the runner's --trust-service.");
    }
    for (RegexRule regex : options.regexes()) {
      String kind = regex.kind().name().toLowerCase(Locale.ROOT).replace('_', ' ');
      String caveat =
          regex.kind().isGrant()
              ? ""
              : " Renaming a folder below " + regex.folder() + " can end a match.";
      plan.warning("Beyond the policy: " + kind + " " + regex.source() + "." + caveat);
    }
    if (profile.text().lines().count() > SLOW_PROFILE_LINES) {
      plan.warning("Seatbelt can take seconds to compile this many paths; name common folders.");
    }
  }

  private static void addPaths(Wrapping.Builder plan, WrapRequest request, Options options) {
    List<Rule> rules = new ArrayList<>(Baseline.DEVICES.rules());
    boolean confined = FileSection.confinesReads(request.files());
    if (confined) {
      rules.addAll(Xcode.confinedReads(request, options));
    }
    for (Rule rule : rules) {
      boolean writes = rule.operations().stream().anyMatch(name -> name.startsWith("file-write"));
      if (writes || (confined && rule.operations().contains(Rule.READ))) {
        PathRule.Kind kind = writes ? PathRule.Kind.ALLOW_WRITE : PathRule.Kind.ALLOW_READ;
        for (Filter.Text path : rule.texts().toList()) {
          String scope = path.kind() == Filter.Kind.LITERAL ? "This entry alone. " : "";
          plan.backendRule(PathRule.of(kind, Path.of(path.value()), scope + rule.reason()));
        }
      }
    }
  }
}
