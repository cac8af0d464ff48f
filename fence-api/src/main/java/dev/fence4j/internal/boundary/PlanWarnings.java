package dev.fence4j.internal.boundary;

import static java.util.stream.Collectors.toSet;

import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.internal.git.GitGuard;
import dev.fence4j.internal.host.ExtendedRequest.Purpose;
import dev.fence4j.internal.host.PatternRules;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.policy.ResolvedPolicy;
import dev.fence4j.internal.spi.RemoteServer;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The warnings of a plan. None of them stops the launch. */
final class PlanWarnings {
  /** Users expect these even if the policy does not require them, so a gap is a warning. */
  private static final List<Guarantee> EXPECTED =
      List.of(
          Guarantee.LASTING_DENY,
          Guarantee.HOST_ENVIRONMENT_HIDDEN,
          Guarantee.TREE_ENDS,
          Guarantee.OWN_SERVERS,
          Guarantee.OWN_UDP,
          Guarantee.OWN_UNIX_SOCKETS);

  private static final String APART =
      "%s does not keep shared-session here: each command starts apart, with the session's rules,"
          + " TMPDIR and proxy. Processes, loopback, Unix sockets and /tmp may not be shared, and"
          + " the session does not own a command's background processes.";
  private static final String SHARED_PORTS =
      "Ports are shared with the host and with other sessions, so each can have only one server.";

  private PlanWarnings() {}

  static List<String> of(
      ResolvedPolicy resolved,
      Path directory,
      SelectedBackend backend,
      Placement placement,
      Wrapping wrapping) {
    BackendCheck check = backend.check();
    List<String> warnings = new ArrayList<>();
    check
        .failure()
        .ifPresent(
            e -> warnings.add("This would be refused here: " + e.problem() + " " + e.remedy()));
    check.untestedVersion().ifPresent(warnings::add);
    if (backend.fence().enforces()) {
      Stream.concat(backend.gaps().stream(), EXPECTED.stream())
          .filter(guarantee -> !check.guarantees().contains(guarantee))
          .forEach(gap -> warnings.add(check.backend() + " does not keep " + gap + " here."));
      warnings.addAll(resolved.files().warnings());
      // A remote child has copies, whose changes the host judges when they come back.
      boolean judgesChanges =
          placement.joined().or(wrapping::commandServer).orElse(null) instanceof RemoteServer;
      if (!resolved.policy().denyPatterns().isEmpty()
          && !judgesChanges
          && !check.guarantees().contains(Guarantee.LASTING_DENY)) {
        warnings.add(PatternRules.LISTED_ONLY);
      }
      if (placement.joined().isEmpty()
          && !judgesChanges
          && wrapping.gitSocket().isEmpty()
          && resolved.policy().mode() == Mode.ENFORCE
          && !resolved.files().git().checked().isEmpty()) {
        warnings.add(GitGuard.NO_BROKER);
      }
      placement.routing().flatMap(ProxyRouting::warning).ifPresent(warnings::add);
      if (resolved.policy().mode() == Mode.MONITOR && !resolved.http().keys().isEmpty()) {
        warnings.add(
            "The keys are swapped, but Monitor blocks nothing, so it cannot keep them hidden.");
      }
      warnings.addAll(cancelledHosts(resolved.hosts()));
      if (resolved.files().access(directory) == Access.NONE) {
        warnings.add("The working directory " + Text.quoted(directory) + " cannot be read.");
      }
    }
    if (placement.purpose() == Purpose.SESSION && wrapping.commandServer().isEmpty()) {
      warnings.add(APART.formatted(check.backend()));
    }
    if (placement.purpose() == Purpose.SESSION && !wrapping.hasOwnLoopback()) {
      warnings.add(SHARED_PORTS);
    }
    warnings.addAll(wrapping.warnings());
    return List.copyOf(warnings);
  }

  private static List<String> cancelledHosts(HostRules hosts) {
    // Looks entries up by name instead of comparing pairs, since both lists can be thousands long.
    Set<String> denied = hosts.denied().stream().map(HostPattern::toString).collect(toSet());
    List<String> warnings = new ArrayList<>();
    for (HostPattern entry : denied.isEmpty() ? List.<HostPattern>of() : hosts.allowed()) {
      String name = entry.toString();
      while (!denied.contains(name)
          && !denied.contains(withoutPort(name))
          && name.indexOf('.', name.startsWith("*") ? 2 : 0) > 0) {
        name = "*" + name.substring(name.indexOf('.', name.startsWith("*") ? 2 : 0));
      }
      String deny = denied.contains(name) ? name : withoutPort(name);
      if (denied.contains(deny)) {
        warnings.add("The host " + entry + " is cancelled by the deny of " + deny + ".");
      }
    }
    return warnings;
  }

  private static String withoutPort(String entry) {
    return entry.replaceFirst(":\\d+$", "");
  }
}
