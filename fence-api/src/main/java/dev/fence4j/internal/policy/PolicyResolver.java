package dev.fence4j.internal.policy;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.PathRule.Origin;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.host.MountInfo;
import dev.fence4j.internal.host.MountInfo.Alias;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.host.StoreList;
import dev.fence4j.internal.host.StoreList.Store;
import dev.fence4j.internal.policy.Precedence.Mark;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.workspace.Workspace;
import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Turns a policy into rules on real paths, for one launch. */
public final class PolicyResolver {
  private static final String OWN_FOLDER = "Fence's own folder";

  /** What programs need to start, resolve names and verify certificates. */
  static final List<Path> SYSTEM_PATHS =
      Stream.of(
              "/usr",
              "/bin",
              "/sbin",
              "/lib",
              "/lib32",
              "/lib64",
              "/libx32",
              "/etc",
              "/opt",
              "/sys",
              "/nix/store",
              "/etc/resolv.conf",
              "/System/Library",
              "/Library/Apple",
              "/Library/Java",
              "/Library/Developer")
          .map(Path::of)
          .toList();

  /** How many levels of a protected folder are searched for symlinks. */
  private static final int LINK_DEPTH = 5;

  final RealPaths paths = new RealPaths();
  final Precedence precedence;
  final Set<PathRule> rules = new LinkedHashSet<>();
  final List<String> warnings = new ArrayList<>();
  final Map<Path, Found> found = new HashMap<>();
  final Map<Path, BuiltInDeny> guarded = new HashMap<>();
  final Map<Path, Path> usedLinks = new LinkedHashMap<>();
  final Set<Path> deniedLinks = new HashSet<>();
  final Set<Path> blockers = new HashSet<>();
  final Set<Path> ownFolders = new HashSet<>();
  final Set<Path> ownLinks = new HashSet<>();
  final List<PathRule> reserved = new ArrayList<>();

  private final Policy policy;
  private final List<Store> stores;
  private final Set<Path> homes;
  private final CredentialStores credentials;
  private final OtherNames otherNames;

  /** Resolves the policy's own rules and the credential stores. */
  public PolicyResolver(Policy policy, CredentialStores credentials) throws FenceException {
    this.policy = policy;
    precedence = new Precedence(!policy.confinesReads());
    stores = credentials.list(paths);
    homes = credentials.homes();
    this.credentials = credentials;
    otherNames = new OtherNames(this, credentials.links);
    Set<Path> projects = projectFolders();
    for (Store store : stores) {
      if (!isAbsentFromProject(store, projects)) {
        guard(store.guarded(), Kind.DENY_READ, Mark.CREDENTIALS);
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
        otherNames.hideTargets(
            folder.real(), store.linkDepth(), StoreList.REASON, Mark.CREDENTIALS);
      }
    }
    checkReadGrants();
    if (policy.confinesReads()) {
      addSystemPaths();
    }
  }

  /** The write grants that hold no home. */
  private Set<Path> projectFolders() throws FenceException {
    List<Path> granted = new ArrayList<>(policy.workspaces());
    for (PathRule rule : policy.pathRules()) {
      if (rule.kind() == Kind.ALLOW_WRITE) {
        granted.add(rule.path());
      }
    }
    Set<Path> folders = new HashSet<>();
    for (Path folder : granted) {
      folders.add(paths.resolve(folder).real());
    }
    for (Path home : homes) {
      folders.removeIf(paths.resolve(home).real()::startsWith);
    }
    return folders;
  }

  /**
   * A CI job keeps its tools' homes in the project. A placeholder file there would be committed,
   * and would need a guarantee that not every backend keeps.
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

  /** Hides a folder of Fence's own. Only paths under {@code exempt} may be granted in it. */
  public void hideOwnFolder(Path folder, List<Path> exempt) throws FenceException {
    refuseGrants(
        folder,
        OWN_FOLDER,
        rule -> rule.kind().isGrant() && exempt.stream().noneMatch(rule.path()::startsWith));
    ownFolders.add(folder);
    mark(builtIn(Kind.DENY_READ, folder, "Fence's own files"), Mark.DENY_READ, Found.FOLDER);
  }

  private void refuseGrants(Path folder, String what, Predicate<PathRule> unsafe)
      throws FenceException {
    for (PathRule rule : rules) {
      if (rule.path().startsWith(folder) && unsafe.test(rule)) {
        throw badPath(
            "The grant " + Text.quoted(rule.path()) + " lies in " + what + ".",
            "Remove it: other launches rely on that folder.");
      }
    }
  }

  /** Keeps every launch from changing a folder of Fence's own. */
  public void protectOwnFolder(Path folder) throws FenceException {
    refuseGrants(folder, OWN_FOLDER, rule -> rule.kind() == Kind.ALLOW_WRITE);
    ownFolders.add(folder);
    mark(builtIn(Kind.DENY_WRITE, folder, "Fence's own programs"), Mark.DENY_WRITE, Found.FOLDER);
  }

  /** Denies a path of the host's on the terms of Fence's own folders. */
  public void reserve(SandboxWideDeny path) throws FenceException {
    PathRule deny = path.deny();
    boolean hidden = deny.kind() == Kind.DENY_READ;
    Resolved resolved =
        guard(path.guarded(), deny.kind(), hidden ? Mark.DENY_READ : Mark.DENY_WRITE);
    refuseGrants(
        resolved.real(),
        Text.quoted(deny.path()) + " (" + Text.printable(deny.reason()) + ")",
        rule -> hidden ? rule.kind().isGrant() : rule.kind() == Kind.ALLOW_WRITE);
    ownFolders.add(resolved.real());
    ownLinks.addAll(resolved.links().keySet());
    reserved.add(deny);
    if (resolved.found() == Found.FOLDER) {
      ownFolders.addAll(
          hidden
              ? otherNames.hideTargets(resolved.real(), 1, deny.reason(), Mark.DENY_READ)
              : otherNames.protectTargets(resolved.real(), LINK_DEPTH, deny.reason()));
    }
  }

  /** Grants the launch's temporary folder, which does not exist yet. */
  public void grantTemporaryFolder(Path folder) {
    mark(builtIn(Kind.ALLOW_WRITE, folder, "temporary folder"), Mark.OWN, Found.FOLDER);
  }

  /** Resolves a path that the launch will use, keeping the links that lead to it. */
  public Resolved locate(Path path) throws FenceException {
    Resolved resolved = paths.resolve(path);
    if (resolved.exists()) {
      usedLinks.putAll(resolved.links());
    }
    return resolved;
  }

  public ResolvedFiles finish() throws FenceException {
    otherNames.denyAtOtherMounts(MountInfo.read());
    return new ResolvedFiles(this);
  }

  private void addWorkspace(Path folder) throws FenceException {
    Resolved resolved = grantWrite(PathRule.of(Kind.ALLOW_WRITE, folder, "workspace"));
    if (resolved.found() != Found.FOLDER) {
      throw badPath(
          "The workspace " + Text.quoted(folder) + " is not a folder.",
          "Name the project's folder, or grant a single file with allowWrite.");
    }
    for (BuiltInDeny path :
        Workspace.guardedIn(resolved.real(), isHome(resolved.real()), credentials.git())) {
      protect(path);
    }
    // In a folder of dotfiles, the home's own start-up files lead here under other names.
    for (Path home : homes) {
      for (String name : Workspace.START_UP_FILES) {
        Resolved file = paths.resolve(home.resolve(name));
        if (!file.links().isEmpty() && file.real().startsWith(resolved.real())) {
          protect(BuiltInDeny.folder(home.resolve(name), "shell start-up file"));
        }
      }
    }
    protectLinkedScripts(resolved.real());
  }

  /** The same goes for the scripts that the person's agents run. */
  private void protectLinkedScripts(Path workspace) throws FenceException {
    for (Store store : stores) {
      if (store.linkDepth() == 1 && paths.resolve(store.path()).found() == Found.FOLDER) {
        for (String name : List.of("hooks", "scripts")) {
          Resolved folder = paths.resolve(store.path().resolve(name));
          List<Path> named = new ArrayList<>(List.of(store.path().resolve(name)));
          if (folder.found() == Found.FOLDER) {
            named.addAll(credentials.links.in(folder.real(), 1, Set.of()));
          }
          for (Path each : named) {
            Resolved script = paths.resolve(each);
            if (script.exists()
                && !script.links().isEmpty()
                && script.real().startsWith(workspace)
                && !script.real().equals(workspace)) {
              protect(BuiltInDeny.folder(each, "an agent's hooks"));
            }
          }
        }
      }
    }
  }

  private void protect(BuiltInDeny path) throws FenceException {
    Resolved resolved = guard(path, Kind.DENY_WRITE, Mark.DENY_WRITE);
    if (resolved.found() == Found.FOLDER) {
      otherNames.protectTargets(resolved.real(), LINK_DEPTH, path.reason());
    }
  }

  private boolean isHome(Path folder) throws FenceException {
    for (Path home : homes) {
      if (paths.resolve(home).real().equals(folder)) {
        return true;
      }
    }
    return false;
  }

  private void add(PathRule rule) throws FenceException {
    switch (rule.kind()) {
      case ALLOW_WRITE -> grantWrite(rule);
      case DENY_WRITE -> deny(rule, Mark.DENY_WRITE);
      case DENY_READ -> deny(rule, Mark.DENY_READ);
      case ALLOW_READ -> {
        if (!grantReadIfPresent(rule)) {
          warnings.add("The read grant " + Text.quoted(rule.path()) + " does not exist.");
        }
      }
    }
  }

  private Resolved grantWrite(PathRule rule) throws FenceException {
    Resolved resolved = locate(rule.path());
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
    Resolved resolved = locate(rule.path());
    if (resolved.exists()) {
      grant(rule, resolved, Mark.ALLOW_READ);
    }
    return resolved.exists();
  }

  private void grant(PathRule rule, Resolved resolved, Mark mark) {
    mark(at(resolved.real(), rule), mark, resolved.found());
  }

  /** An earlier launch may have pointed a granted name at something that it could not read. */
  private void checkReadGrants() throws FenceException {
    for (PathRule rule : policy.pathRules()) {
      if (rule.kind() != Kind.ALLOW_READ) {
        continue;
      }
      Resolved resolved = paths.resolve(rule.path());
      for (Path link : resolved.links().keySet()) {
        boolean writable = precedence.access(link) == Access.WRITE;
        boolean liftsDeny =
            policy.confinesReads() || precedence.covers(resolved.real(), Mark.DENY_READ);
        boolean opensStore =
            link.getNameCount() > 1
                && precedence.covers(resolved.real(), Mark.CREDENTIALS)
                && stores.stream()
                    .noneMatch(store -> rule.path().normalize().startsWith(store.path()));
        if ((writable && liftsDeny) || opensStore) {
          throw throughLink("read", rule, link, resolved);
        }
      }
    }
  }

  private void addSystemPaths() throws FenceException {
    for (Path path : SYSTEM_PATHS) {
      if (!precedence.covers(paths.resolve(path).real(), Mark.DENY_READ)) {
        grantReadIfPresent(PathRule.of(Kind.ALLOW_READ, path, "system folder").from(Origin.SYSTEM));
      }
    }
  }

  private Resolved guard(BuiltInDeny path, Kind kind, Mark mark) throws FenceException {
    Resolved resolved = deny(builtIn(kind, path.path(), path.reason()), mark);
    guarded.putIfAbsent(resolved.real(), path);
    return resolved;
  }

  /** Gives a deny's other path the same terms. */
  void denyAlias(PathRule deny, Alias alias) throws FenceException {
    Mark mark = Mark.DENY_WRITE;
    if (deny.kind() == Kind.DENY_READ) {
      mark = precedence.covers(deny.path(), Mark.DENY_READ) ? Mark.DENY_READ : Mark.CREDENTIALS;
    }
    String reason = "also mounted at " + alias.original();
    Path other = deny(builtIn(deny.kind(), alias.other(), reason), mark).real();
    BuiltInDeny original = guarded.get(alias.original());
    if (original != null && other.equals(alias.other())) {
      guarded.putIfAbsent(other, original);
    }
    if (ownFolders.contains(deny.path())) {
      ownFolders.add(other);
    }
  }

  Resolved deny(PathRule rule, Mark mark) throws FenceException {
    Resolved resolved = paths.resolve(rule.path());
    deniedLinks.addAll(resolved.links().keySet());
    switch (resolved.found()) {
      // The child could swap that file for a folder, and then create the denied path in it.
      case BLOCKED -> blockers.add(resolved.real());
      case LOOP -> {}
      // An earlier launch may have locked the folder to hide what is in it: deny all of it.
      default -> mark(at(resolved.real(), rule), mark, resolved.found());
    }
    return resolved;
  }

  static PathRule builtIn(Kind kind, Path path, String reason) {
    return PathRule.of(kind, path, reason).from(Origin.BUILT_IN);
  }

  private static PathRule at(Path real, PathRule rule) {
    return PathRule.of(rule.kind(), real, rule.reason()).from(rule.origin());
  }

  private void mark(PathRule rule, Mark mark, Found what) {
    precedence.add(rule.path(), mark);
    found.put(rule.path(), what);
    rules.add(rule);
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
