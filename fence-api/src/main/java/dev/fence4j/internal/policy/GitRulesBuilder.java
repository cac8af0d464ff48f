package dev.fence4j.internal.policy;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.PathRule.Origin;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.host.PersonalGit;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.policy.Precedence.Mark;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.workspace.GitOverrides;
import dev.fence4j.spi.Access;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Collects what a policy's workspaces need of git's rules, while the policy is resolved. */
final class GitRulesBuilder {
  private static final Set<String> CHECKED =
      Set.of(BuiltInDeny.REPOSITORY_SETTINGS, BuiltInDeny.NO_REPOSITORY);

  final GitOverrides overrides = new GitOverrides();
  private final RuleTable table;
  private final Set<Path> roots = new TreeSet<>();
  private final Set<Path> repositories = new TreeSet<>();

  GitRulesBuilder(RuleTable table) {
    this.table = table;
  }

  void addWorkspace(Path folder) throws FenceException {
    roots.add(folder);
    try {
      Checkout.at(folder)
          .filter(GitRulesBuilder::isLinkedToARepository)
          .ifPresent(linked -> repositories.add(linked.common()));
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Cannot read the .git file of " + Text.quoted(folder) + ": " + Text.quoted(e),
          "Repair the worktree.",
          e);
    }
  }

  /** A launch in any folder beneath one named {@code worktrees} could write both pointers. */
  private static boolean isLinkedToARepository(Checkout checkout) {
    return checkout.entry().filter(entry -> !entry.startsWith(checkout.tree())).isPresent()
        && Checkout.isRepository(checkout.common());
  }

  /**
   * A linked worktree's commits go to its repository. Any rule of the policy's on that folder
   * stands.
   */
  void grantRepositories() {
    for (Path folder : repositories) {
      boolean ruled =
          table.rules.stream()
              .anyMatch(
                  rule ->
                      folder.startsWith(rule.path())
                          || (rule.origin() == Origin.GIVEN
                              && rule.kind().isGrant()
                              && rule.path().startsWith(folder)));
      if (!ruled) {
        table.mark(
            RuleTable.builtIn(Kind.ALLOW_WRITE, folder, "the worktree's repository"),
            Mark.ALLOW_WRITE,
            Found.FOLDER);
      }
    }
  }

  GitRules build(PersonalGit personal) {
    if (roots.isEmpty()) {
      return GitRules.NONE;
    }
    Set<Path> checked = new TreeSet<>();
    Set<Path> discarded = new TreeSet<>();
    for (PathRule rule : table.rules) {
      if (rule.origin() == Origin.BUILT_IN
          && CHECKED.contains(rule.reason())
          && standsAlone(rule)) {
        checked.add(rule.path());
        table.blockedNames.remove(Path.of(rule.path() + ".lock"));
      }
      if (rule.reason().equals(BuiltInDeny.GIT_HOOKS)
          && rule.path().endsWith("hooks")
          && standsAlone(rule)) {
        GitRules.LFS_HOOKS.forEach(name -> checked.add(rule.path().resolve(name)));
      }
      // husky writes its hooks again at each install, and fails if it cannot.
      if (rule.reason().equals(BuiltInDeny.GIT_HOOKS) && rule.path().endsWith("_")) {
        discarded.add(rule.path());
      } else if (rule.reason().equals(BuiltInDeny.GIT_HOOKS) && rule.path().endsWith(".husky")) {
        discarded.add(rule.path().resolve("_"));
      }
    }
    for (Path folder : repositories) {
      // git takes this lock to delete any ref, such as CHERRY_PICK_HEAD, and seldom needs it.
      discarded.add(folder.resolve("packed-refs.lock"));
    }
    // Lanes keep their notes here. A mount could not cover a folder that comes and goes.
    Stream.concat(
            repositories.stream(),
            roots.stream().map(root -> root.resolve(".git")).filter(Files::isDirectory))
        .forEach(folder -> table.blockedNames.put(folder.resolve("fence-lanes"), Access.READ));
    Set<Path> all = new TreeSet<>(roots);
    all.addAll(repositories);
    return new GitRules(
        all,
        checked,
        discarded,
        overrides.toSettings(personal, path -> table.precedence.access(path) == Access.NONE));
  }

  /** Whether nothing else keeps the launch from writing at or beneath the rule's path. */
  private boolean standsAlone(PathRule deny) {
    return table.precedence.access(deny.path().resolveSibling("")) == Access.WRITE
        && table.rules.stream()
            .noneMatch(
                other ->
                    !other.kind().isGrant()
                        && other.path().startsWith(deny.path())
                        && !other.equals(deny));
  }
}
