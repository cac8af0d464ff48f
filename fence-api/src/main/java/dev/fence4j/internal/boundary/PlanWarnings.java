package dev.fence4j.internal.boundary;

import static java.util.stream.Collectors.toSet;

import dev.fence4j.Guarantee;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.Wrapping;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** What a plan tells its reader that does not stop the launch. */
public final class PlanWarnings {
  /** No policy needs these unless it says so, but a person would expect them. */
  private static final List<Guarantee> EXPECTED =
      List.of(
          Guarantee.HOST_ENVIRONMENT_HIDDEN,
          Guarantee.TREE_ENDS,
          Guarantee.OWN_SERVERS,
          Guarantee.OWN_UDP,
          Guarantee.OWN_UNIX_SOCKETS);

  private PlanWarnings() {}

  static List<String> of(BackendRequest request, SelectedBackend backend, Wrapping wrapping) {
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
      warnings.addAll(request.files().warnings());
      request.routing().flatMap(ProxyRouting::warning).ifPresent(warnings::add);
      warnings.addAll(cancelledHosts(request.boundary().resolved().hosts()));
      if (request.files().access(request.directory()) == Access.NONE) {
        warnings.add(
            "The working directory " + Text.quoted(request.directory()) + " cannot be read.");
      }
    }
    warnings.addAll(wrapping.warnings());
    return warnings;
  }

  private static List<String> cancelledHosts(HostRules hosts) {
    // By name, since both lists can have thousands of entries.
    Set<String> denied = hosts.denied().stream().map(HostPattern::toString).collect(toSet());
    List<String> warnings = new ArrayList<>();
    for (HostPattern entry : denied.isEmpty() ? List.<HostPattern>of() : hosts.allowed()) {
      String name = entry.toString();
      while (!denied.contains(name)
          && !denied.contains(withoutPort(name))
          && name.indexOf('.', 2) > 0) {
        name = "*" + name.substring(name.indexOf('.', name.startsWith("*") ? 2 : 0));
      }
      if (denied.contains(name) || denied.contains(withoutPort(name))) {
        warnings.add(
            "The host "
                + entry
                + " is cancelled by the deny of "
                + (denied.contains(name) ? name : withoutPort(name))
                + ".");
      }
    }
    return warnings;
  }

  private static String withoutPort(String entry) {
    return entry.replaceFirst(":\\d+$", "");
  }
}
