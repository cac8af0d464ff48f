package dev.fence4j.internal.policy;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.host.StoreList.Store;
import dev.fence4j.internal.policy.Precedence.Mark;
import dev.fence4j.internal.workspace.Workspace;
import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Denies writing whatever in a workspace would later run outside the boundary. */
final class WorkspaceDenies {
  private final RuleTable table;
  private final RealPaths paths;
  private final CredentialStores credentials;
  private final Set<Path> homes;
  private final List<Store> stores;
  private final AliasDenies aliases;
  private final GitRulesBuilder git;

  WorkspaceDenies(
      RuleTable table,
      CredentialStores credentials,
      List<Store> stores,
      AliasDenies aliases,
      GitRulesBuilder git)
      throws FenceException {
    this.table = table;
    this.credentials = credentials;
    this.stores = stores;
    this.aliases = aliases;
    this.git = git;
    paths = table.paths;
    homes = credentials.homes();
  }

  /** The workspace is a real folder, and has been granted. */
  void addTo(Path workspace) throws FenceException {
    for (BuiltInDeny path :
        Workspace.deniesIn(
            workspace, isHome(workspace), credentials.git(), git.overrides, credentials.links)) {
      if (path.reason().equals(BuiltInDeny.HOOK_SETTINGS)) {
        protectHookSettings(path);
      } else {
        protect(path);
      }
    }
    git.addWorkspace(workspace);
    // The workspace may be a folder of dotfiles that the home's start-up files link into.
    for (Path home : homes) {
      for (String name : Workspace.START_UP_FILES) {
        Resolved file = paths.resolve(home.resolve(name));
        if (!file.links().isEmpty() && file.real().startsWith(workspace)) {
          protect(BuiltInDeny.folder(home.resolve(name), "shell start-up file"));
        }
      }
    }
    protectLinkedScripts(workspace);
  }

  /** Protects the scripts in the workspace that the hooks of the user's agents link to. */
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

  /** An absent one gets no placeholder, which the hook would try to read, failing each commit. */
  private void protectHookSettings(BuiltInDeny path) throws FenceException {
    Resolved resolved = paths.resolve(path.path());
    if (resolved.exists() || resolved.links().containsKey(path.path())) {
      protect(path);
      return;
    }
    resolved.ifReplaced().forEach(name -> table.blockedNames.put(name, Access.READ));
    if (resolved.found() == Found.MISSING) {
      table.blockedNames.put(resolved.real(), Access.READ);
    }
  }

  private void protect(BuiltInDeny path) throws FenceException {
    Resolved resolved = table.denyBuiltIn(path, Kind.DENY_WRITE, Mark.DENY_WRITE);
    if (path.reason().equals(BuiltInDeny.GIT_CONFIGURATION)
        || path.reason().equals(BuiltInDeny.REPOSITORY_SETTINGS)) {
      // The host's git saves its settings under this name, and then renames that.
      table.blockedNames.put(Path.of(resolved.real() + ".lock"), Access.READ);
    }
    if (resolved.found() == Found.FOLDER) {
      aliases.protectTargets(resolved.real(), path.reason());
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
}
