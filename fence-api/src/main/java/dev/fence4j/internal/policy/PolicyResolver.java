package dev.fence4j.internal.policy;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.PathRule.Origin;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.internal.host.JvmArguments;
import dev.fence4j.internal.host.MountInfo;
import dev.fence4j.internal.host.PatternRules;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.host.StoreList;
import dev.fence4j.internal.host.StoreList.Store;
import dev.fence4j.internal.host.WriteGrants;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.internal.policy.Precedence.Mark;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Turns a policy into rules on real paths, for one launch. */
public final class PolicyResolver {
  private static final String OWN_FOLDER = "Fence's own folder";

  private final RuleTable table;
  private final RealPaths paths;

  private final Policy policy;
  private final List<Store> stores;
  private final Set<Path> homes;
  private final CredentialStores credentials;
  private final AliasDenies aliases;
  private final GitRulesBuilder git;
  private final WorkspaceDenies workspaces;
  private final HomeRulesBuilder privateHome;

  /** Resolves the policy's own rules and the credential stores. */
  public PolicyResolver(Policy policy, CredentialStores credentials) throws FenceException {
    this.policy = policy;
    table = new RuleTable(!policy.confinesReads());
    paths = table.paths;
    stores = credentials.list(paths);
    homes = credentials.homes();
    this.credentials = credentials;
    aliases = new AliasDenies(table, credentials.links);
    git = new GitRulesBuilder(table);
    workspaces = new WorkspaceDenies(table, credentials, stores, aliases, git);
    privateHome = new HomeRulesBuilder(table, credentials);
    Set<Path> projects = projectFolders();
    for (Store store : stores) {
      if (!isAbsentFromProject(store, projects)) {
        table.denyBuiltIn(store.builtIn(), Kind.DENY_READ, Mark.CREDENTIALS);
      }
    }
    for (Path folder : policy.workspaces()) {
      addWorkspace(folder);
    }
    for (PathRule rule : policy.pathRules()) {
      add(rule);
    }
    for (Store store : stores) {
      Resolved folder = paths.resolve(store.path());
      if (folder.found() == Found.FOLDER) {
        aliases.hideTargets(folder.real(), store.linkDepth(), StoreList.REASON, Mark.CREDENTIALS);
      }
    }
    git.grantRepositories();
    if (policy.hasPrivateHome()) {
      privateHome.hideRealHomes();
    }
    checkReadGrants();
    if (policy.confinesReads()) {
      addSystemPaths();
    }
  }

  /** The write grants that do not contain a home folder. */
  private Set<Path> projectFolders() throws FenceException {
    Set<Path> folders = new HashSet<>();
    for (Path folder : WriteGrants.of(policy)) {
      folders.add(paths.resolve(folder).real());
    }
    for (Path home : homes) {
      folders.removeIf(paths.resolve(home).real()::startsWith);
    }
    return folders;
  }

  /**
   * Whether a variable has moved a store into a granted project where it does not exist, as CI jobs
   * do. Its placeholder would be committed, and would need a guarantee that some backends lack.
   */
  private boolean isAbsentFromProject(Store store, Set<Path> projects) throws FenceException {
    Resolved place = paths.resolve(store.path());
    for (Path above = place.real(); above != null && !place.exists(); above = above.getParent()) {
      if (projects.contains(above)) {
        return credentials.isMoved(store);
      }
    }
    return false;
  }

  /**
   * Hides a state folder, and keeps the folder of Fence's programs from being changed. Only paths
   * under {@code exempt} may be granted in the first.
   */
  public void denyOwnFolders(Path state, Path programs, Optional<Path> exempt)
      throws FenceException {
    Predicate<PathRule> isExempt =
        rule -> exempt.isPresent() && rule.path().startsWith(exempt.get());
    refuseGrants(state, OWN_FOLDER, rule -> rule.kind().isGrant() && !isExempt.test(rule));
    refuseGrants(programs, OWN_FOLDER, rule -> rule.kind() == Kind.ALLOW_WRITE);
    table.own.folders().addAll(List.of(state, programs));
    PathRule hide = RuleTable.builtIn(Kind.DENY_READ, state, "Fence's own files");
    PathRule protect = RuleTable.builtIn(Kind.DENY_WRITE, programs, "Fence's own programs");
    table.mark(hide, Mark.DENY_READ, Found.FOLDER);
    table.mark(protect, Mark.DENY_WRITE, Found.FOLDER);
  }

  /** Hides the file in which the host's JVM publishes its arguments, if they hold a secret. */
  public void hideJvmArguments(HttpRules http) throws FenceException {
    Optional<Path> file = JvmArguments.fileIfSecret(http::hasValueIn);
    if (file.isPresent()) {
      BuiltInDeny deny = BuiltInDeny.file(file.get(), "the host's arguments, which hold a secret");
      table.denyBuiltIn(deny, Kind.DENY_READ, Mark.CREDENTIALS);
    }
  }

  /** Other launches keep transcripts and logins there. A grant inside it still holds. */
  public void hideRunFolders(Path root) {
    PathRule hide = RuleTable.builtIn(Kind.DENY_READ, root, "other launches' folders");
    table.mark(hide, Mark.DENY_READ, Found.FOLDER);
  }

  private void refuseGrants(Path folder, String what, Predicate<PathRule> unsafe)
      throws FenceException {
    for (PathRule rule : table.rules) {
      if (rule.path().startsWith(folder) && unsafe.test(rule)) {
        throw badPath(
            "The grant " + Text.quoted(rule.path()) + " lies in " + what + ".",
            "Remove it: other launches rely on that folder.");
      }
    }
  }

  /** Denies a path of the host's as strictly as Fence's own folders. */
  public void add(SandboxWideDeny path) throws FenceException {
    PathRule deny = path.deny();
    boolean hidden = deny.kind() == Kind.DENY_READ;
    Resolved resolved =
        table.denyBuiltIn(path.builtIn(), deny.kind(), hidden ? Mark.DENY_READ : Mark.DENY_WRITE);
    refuseGrants(
        resolved.real(),
        Text.quoted(deny.path()) + " (" + Text.printable(deny.reason()) + ")",
        rule -> hidden ? rule.kind().isGrant() : rule.kind() == Kind.ALLOW_WRITE);
    table.own.folders().add(resolved.real());
    table.own.links().addAll(resolved.links().keySet());
    table.own.denies().add(deny);
    if (resolved.found() == Found.FOLDER) {
      List<Path> targets =
          hidden
              ? aliases.hideTargets(resolved.real(), 1, deny.reason(), Mark.DENY_READ)
              : aliases.protectTargets(resolved.real(), deny.reason());
      table.own.folders().addAll(targets);
    }
  }

  /** Grants the launch's temporary folder, which does not exist yet. */
  public void grantTemporaryFolder(Path folder) {
    table.mark(
        RuleTable.builtIn(Kind.ALLOW_WRITE, folder, "temporary folder"), Mark.OWN, Found.FOLDER);
  }

  /** Grants the folder that takes the place of the home. It does not exist yet. */
  public void grantPrivateHome(Path folder) {
    privateHome.grant(folder);
  }

  public ResolvedFiles finish() throws FenceException {
    return finish(PatternSearch.Limits.STATED);
  }

  ResolvedFiles finish(PatternSearch.Limits limits) throws FenceException {
    // Only now are all the denies known that a tool must stay clear of.
    HomeRules homeRules = policy.hasPrivateHome() ? privateHome.showTools() : HomeRules.NONE;
    PatternRules patterns =
        policy.denyPatterns().isEmpty()
            ? PatternRules.NONE
            : new PatternSearch(table, limits).denyMatches(policy, credentials.searches);
    MountInfo mounts = MountInfo.read();
    aliases.denyAtOtherMounts(mounts);
    return new RegionBuilder(table)
        .build(git.build(credentials.git()), homeRules, patterns, mounts.procMounts());
  }

  private void addWorkspace(Path folder) throws FenceException {
    Resolved resolved = grantWrite(PathRule.of(Kind.ALLOW_WRITE, folder, "workspace"));
    if (resolved.found() != Found.FOLDER) {
      throw badPath(
          "The workspace " + Text.quoted(folder) + " is not a folder.",
          "Name the project's folder, or grant a single file with allowWrite.");
    }
    workspaces.addTo(resolved.real());
  }

  private void add(PathRule rule) throws FenceException {
    switch (rule.kind()) {
      case ALLOW_WRITE -> grantWrite(rule);
      case DENY_WRITE -> table.deny(rule, Mark.DENY_WRITE);
      case DENY_READ -> table.deny(rule, Mark.DENY_READ);
      case ALLOW_READ -> {
        if (!grantReadIfPresent(rule)) {
          table.warnings.add("The read grant " + Text.quoted(rule.path()) + " does not exist.");
        }
      }
    }
  }

  private Resolved grantWrite(PathRule rule) throws FenceException {
    Resolved resolved = table.locate(rule.path());
    if (!resolved.exists()) {
      throw badPath(
          "The write grant " + Text.quoted(rule.path()) + " does not exist or cannot be reached.",
          "Create it before the launch, or correct the path.");
    }
    for (Path link : resolved.links().keySet()) {
      // Only root can plant a link directly under /, and macOS has /tmp and /var there.
      if (link.getNameCount() > 1) {
        throw throughLink("write", rule, link, resolved);
      }
    }
    grant(rule, resolved, Mark.ALLOW_WRITE);
    return resolved;
  }

  private boolean grantReadIfPresent(PathRule rule) throws FenceException {
    Resolved resolved = table.locate(rule.path());
    if (resolved.exists()) {
      grant(rule, resolved, Mark.ALLOW_READ);
    }
    return resolved.exists();
  }

  private void grant(PathRule rule, Resolved resolved, Mark mark) {
    table.mark(RuleTable.at(resolved.real(), rule), mark, resolved.found());
  }

  /** Refuses a read grant that an earlier launch may have linked to something hidden. */
  private void checkReadGrants() throws FenceException {
    for (PathRule rule : policy.pathRules()) {
      if (rule.kind() != Kind.ALLOW_READ) {
        continue;
      }
      Resolved resolved = paths.resolve(rule.path());
      for (Path link : resolved.links().keySet()) {
        boolean writable = table.precedence.access(link) == Access.WRITE;
        boolean liftsDeny =
            policy.confinesReads()
                || table.precedence.covers(resolved.real(), Mark.DENY_READ)
                || privateHome.holds(resolved.real());
        boolean opensStore =
            link.getNameCount() > 1
                && table.precedence.covers(resolved.real(), Mark.CREDENTIALS)
                && stores.stream()
                    .noneMatch(store -> rule.path().normalize().startsWith(store.path()));
        if ((writable && liftsDeny) || opensStore) {
          throw throughLink("read", rule, link, resolved);
        }
      }
    }
  }

  private void addSystemPaths() throws FenceException {
    for (Path path : RuleTable.SYSTEM_PATHS) {
      if (!table.precedence.covers(paths.resolve(path).real(), Mark.DENY_READ)) {
        grantReadIfPresent(PathRule.of(Kind.ALLOW_READ, path, "system folder").from(Origin.SYSTEM));
      }
    }
  }

  private static FenceException throughLink(
      String access, PathRule rule, Path link, Resolved resolved) {
    return badPath(
        "The %s grant %s passes through the symlink %s, which an earlier launch may have planted."
            .formatted(access, Text.quoted(rule.path()), Text.quoted(link)),
        "If you mean it, grant the real path " + Text.quoted(resolved.real()) + ".");
  }

  private static FenceException badPath(String problem, String remedy) {
    return new FenceException(FenceException.BAD_PATH, problem, remedy);
  }
}
