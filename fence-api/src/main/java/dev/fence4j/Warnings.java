package dev.fence4j;

import static java.util.stream.Collectors.toSet;

import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.Wrapping;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What a plan tells its reader that does not stop the launch. */
final class Warnings {
  /** No policy needs these unless it says so, but a person would expect them. */
  private static final List<Guarantee> EXPECTED =
      List.of(
          Guarantee.HOST_ENVIRONMENT_HIDDEN,
          Guarantee.TREE_ENDS,
          Guarantee.OWN_SERVERS,
          Guarantee.OWN_UDP,
          Guarantee.OWN_UNIX_SOCKETS);

  private Warnings() {}

  static List<String> of(Request request, Choice choice, Wrapping wrapping) {
    Check check = choice.check();
    List<String> warnings = new ArrayList<>();
    check
        .failure()
        .ifPresent(
            e -> warnings.add("This would be refused here: " + e.problem() + " " + e.remedy()));
    untestedVersion(check).ifPresent(warnings::add);
    if (choice.fence().enforces()) {
      Stream.concat(choice.gaps().stream(), EXPECTED.stream())
          .filter(guarantee -> !check.guarantees().contains(guarantee))
          .forEach(gap -> warnings.add(check.backend() + " does not keep " + gap + " here."));
      warnings.addAll(request.warnings());
      warnings.addAll(cancelledHosts(request.hostRules()));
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

  static Optional<String> untestedVersion(Check check) {
    List<String> tested = check.mechanism().testedVersions();
    String end = tested.isEmpty() ? "." : ", only with " + String.join(" and ", tested) + ".";
    return check
        .version()
        .filter(version -> !check.versionTested())
        .map(version -> "Fence was not tested with " + check.backend() + " " + version + end);
  }
}
