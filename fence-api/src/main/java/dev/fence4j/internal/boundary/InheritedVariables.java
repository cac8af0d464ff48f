package dev.fence4j.internal.boundary;

import dev.fence4j.internal.policy.ResolvedFiles;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.spi.FileRules;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The variables that a boundary's commands get from the host without asking. Judging them takes
 * many look-ups, so it is done once for all commands that would get the same.
 */
final class InheritedVariables {
  private static final Set<String> ALWAYS =
      Set.of("PATH", "HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "TZ", "TERM", "COLORTERM");

  private InheritedVariables() {}

  static Map<String, String> of(
      BoundarySpec boundary, CommandSpec command, FileRules files, boolean sharesHostFiles) {
    String home = hostHome(boundary);
    boolean ownHome = !command.environment().getOrDefault("HOME", home).equals(home);
    return boundary
        .caches()
        .inherited
        .get(
            new CommandCaches.View(ownHome, sharesHostFiles, files.links().keySet()),
            () -> judge(boundary, new LocationVariables(files, home, ownHome), sharesHostFiles));
  }

  static String hostHome(BoundarySpec boundary) {
    return boundary
        .context()
        .environment()
        .getOrDefault("HOME", System.getProperty("user.home", "/"));
  }

  private static Map<String, String> judge(
      BoundarySpec boundary, LocationVariables locations, boolean sharesHostFiles) {
    ResolvedFiles files = boundary.resolved().files();
    boolean privateHome = boundary.policy().hasPrivateHome();
    Map<String, String> child = new TreeMap<>();
    child.put("PATH", boundary.context().searchPath());
    child.put("HOME", hostHome(boundary));
    child.put("USER", System.getProperty("user.name", ""));
    boundary
        .context()
        .environment()
        .forEach(
            (name, value) -> {
              if (ALWAYS.contains(name) || name.startsWith("LC_")) {
                child.put(name, value);
              } else if (sharesHostFiles
                  && !(privateHome && locations.leadsToHiddenHome(name, value, files))) {
                locations.inherit(name, value).ifPresent(usable -> child.put(name, usable));
              }
            });
    boundary.privateHome().ifPresent(folder -> child.put("HOME", folder.toString()));
    if (sharesHostFiles) {
      child.putAll(files.home().variables());
    }
    return child;
  }
}
