package dev.fence4j.internal.policy;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.internal.home.HomeView;
import dev.fence4j.internal.home.ToolSearch;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.policy.Precedence.Mark;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Adds the rules of a private home, while a policy is resolved. */
final class HomeRulesBuilder implements HomeView.Rules {
  private static final List<Path> KERNEL_FOLDERS = List.of(Path.of("/dev"), Path.of("/proc"));

  private final RuleTable table;
  private final Precedence precedence;
  private final CredentialStores credentials;
  private final Set<Path> hidden = new LinkedHashSet<>();
  private Optional<Path> folder = Optional.empty();

  HomeRulesBuilder(RuleTable table, CredentialStores credentials) {
    this.table = table;
    this.credentials = credentials;
    precedence = table.precedence;
  }

  /** Call it after the policy's grants, since one of them may name a home. */
  void hideRealHomes() throws FenceException {
    Set<Path> seen = new HashSet<>();
    for (Path home : credentials.homes()) {
      Resolved resolved = table.paths.resolve(home);
      Path real = resolved.real();
      if (!seen.add(real) || resolved.found() == Found.FILE) {
        continue;
      }
      if (holdsTheSystem(real)) {
        table.warnings.add(
            "The home " + Text.quoted(home) + " is not hidden, since it holds the system's files.");
      } else if (grants().contains(real)) {
        table.warnings.add("The grant " + Text.quoted(real) + " opens the real home.");
      } else {
        table.deny(RuleTable.builtIn(Kind.DENY_READ, home, HomeRules.REAL_HOME), Mark.HOME);
        hidden.add(real);
      }
    }
  }

  /** A service's account or a container's user often has such a home as / or /usr/sbin. */
  private boolean holdsTheSystem(Path home) throws FenceException {
    for (Path system : RuleTable.SYSTEM_PATHS) {
      Resolved resolved = table.paths.resolve(system);
      if (resolved.found() == Found.FOLDER && resolved.real().startsWith(home)) {
        return true;
      }
    }
    return KERNEL_FOLDERS.contains(home);
  }

  private List<Path> grants() {
    return table.rules.stream().filter(rule -> rule.kind().isGrant()).map(PathRule::path).toList();
  }

  /** Whether this real path is in a hidden home, granted or not. */
  boolean holds(Path path) {
    return hidden.stream().anyMatch(path::startsWith);
  }

  void grant(Path privateHome) {
    folder = Optional.of(privateHome);
    table.mark(
        RuleTable.builtIn(Kind.ALLOW_WRITE, privateHome, "private home"), Mark.OWN, Found.FOLDER);
  }

  HomeRules showTools() throws FenceException {
    HomeView view = new HomeView(this, table.paths, credentials);
    List<Path> granted =
        grants().stream().filter(path -> !precedence.covers(path, Mark.OWN)).toList();
    new ToolSearch(view, granted).run();

    // Parents come first, so each path is judged under the rules above it.
    Set<Path> all = new TreeSet<>(view.shown());
    all.addAll(view.withheld().keySet());
    for (Path path : all) {
      BuiltInDeny deny = view.withheld().get(path);
      Found found = table.paths.resolve(path).found();
      if (deny != null) {
        withhold(deny, found);
      } else if (precedence.access(path) == Access.NONE) {
        table.mark(RuleTable.builtIn(Kind.ALLOW_READ, path, HomeRules.TOOL), Mark.TOOL, found);
      }
    }
    Set<Path> toolLinks = new HashSet<>(view.links().keySet());
    toolLinks.removeAll(table.usedLinks.keySet());
    table.usedLinks.putAll(view.links());
    table.warnings.addAll(view.warnings());
    return new HomeRules(
        folder,
        Map.copyOf(view.variables()),
        Map.copyOf(view.versionFiles()),
        Set.copyOf(toolLinks));
  }

  private void withhold(BuiltInDeny deny, Found found) {
    Path path = deny.path();
    if (deny.standIn()) {
      table.blanks.add(path);
    } else if (precedence.access(path) == Access.NONE) {
      return;
    }
    if (table.builtIns.putIfAbsent(path, deny) == null) {
      table.mark(RuleTable.builtIn(Kind.DENY_READ, path, deny.reason()), Mark.HOME, found);
    }
  }

  @Override
  public boolean isHidden(Path path) {
    return precedence.isInHiddenHome(path);
  }

  @Override
  public boolean isDenied(Path path) {
    return precedence.accessWithRealHome(path) == Access.NONE;
  }

  @Override
  public boolean isInWriteGrant(Path path) {
    return precedence.covers(path, Mark.ALLOW_WRITE) && !isHidden(path);
  }
}
