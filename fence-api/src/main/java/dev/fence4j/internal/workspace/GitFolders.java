package dev.fence4j.internal.workspace;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.LinkSearch;
import dev.fence4j.internal.host.PersonalGit;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.workspace.GitConfig.Setting;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Finds the files that tell a workspace's git what to run: hooks, configuration, and the pointers
 * that lead to them. What it reads from the repository only ever adds denies.
 */
public final class GitFolders {
  private static final int MAX_FOLDERS = 2_000;
  private static final int MAX_SUBMODULES = 20_000;
  private static final String POINTER = "gitdir:";
  private static final String POINTER_FILE = "git's pointer file";

  private final Path workspace;
  private final Set<BuiltInDeny> denies = new LinkedHashSet<>();
  private final Set<Path> visited = new HashSet<>();
  private final GitFiles files = new GitFiles();
  private final GitSettings settings;
  private final GitPrograms programs;
  private final List<Setting> everywhere;
  private final GitOverrides overrides;
  private int listed;
  private int submodules;

  private GitFolders(Path workspace, boolean isHome, PersonalGit personal, GitOverrides overrides)
      throws IOException {
    this.workspace = workspace;
    this.overrides = overrides;
    settings = new GitSettings(workspace, isHome, personal, files, denies::add);
    programs = new GitPrograms(workspace, settings, denies::add);
    everywhere = settings.global();
  }

  public static Set<BuiltInDeny> deniesIn(
      Path workspace, boolean isHome, PersonalGit personal, GitOverrides overrides)
      throws FenceException {
    try {
      GitFolders folders = new GitFolders(workspace, isHome, personal, overrides);
      if (!folders.protectCheckout(workspace)) {
        folders.denies.add(
            BuiltInDeny.folder(workspace.resolve(".git"), BuiltInDeny.NO_REPOSITORY));
        overrides.add(folders.everywhere, List.of());
        folders.programs.protect(folders.everywhere, List.of());
      }
      return folders.denies;
    } catch (FenceException e) {
      throw e;
    } catch (IOException | InvalidPathException e) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Cannot read the git folder of " + Text.quoted(workspace) + ": " + Text.quoted(e),
          e instanceof InvalidPathException
              ? "For a name beyond ASCII, start the JVM in a UTF-8 locale. Otherwise correct it."
              : "Repair the repository, or grant the folder with allowWrite in place of workspace.",
          e);
    }
  }

  /**
   * The real paths of the hooks, scripts and included files that some nested repositories have
   * outside their git folders. Those folders are not denied, so that a launch can remove a clone.
   */
  public static Set<Path> programsOf(
      Path workspace, List<Path> trees, PersonalGit personal, GitOverrides overrides) {
    Set<Path> programs = new TreeSet<>();
    for (Path tree : trees) {
      try {
        new GitFolders(workspace, false, personal, overrides).addPrograms(tree, programs);
      } catch (IOException | InvalidPathException unreadable) {
        // An earlier launch may have broken it, which must not get this one refused.
      }
    }
    return programs;
  }

  private void addPrograms(Path tree, Set<Path> found) throws IOException {
    try {
      protectCheckout(tree);
    } finally {
      for (BuiltInDeny deny : denies) {
        List<Path> named = new ArrayList<>(List.of(deny.path()));
        boolean hooks = deny.reason().equals(BuiltInDeny.GIT_HOOKS);
        if (hooks) {
          named.addAll(new LinkSearch().in(RealPaths.asFarAsItExists(deny.path()), 1, Set.of()));
        } else if (Set.of(POINTER_FILE, BuiltInDeny.REPOSITORY_SETTINGS).contains(deny.reason())) {
          continue;
        }
        for (Path each : named) {
          Path real = new RealPaths().resolve(each).real();
          if (real.startsWith(workspace)
              && !tree.startsWith(real)
              && !(hooks && visited.stream().anyMatch(real::startsWith))) {
            found.add(real);
          }
        }
      }
    }
  }

  /** Whether the folder has a repository, or a pointer to one. */
  private boolean protectCheckout(Path tree) throws IOException {
    Path dotGit = tree.resolve(".git");
    if (Files.isRegularFile(dotGit)) {
      protectPointer(dotGit);
      String pointer = files.read(dotGit);
      if (pointer.startsWith(POINTER)) {
        protectRepository(tree.resolve(pointer.substring(POINTER.length()).strip()), tree);
      }
    } else if (GitFiles.isGitFolder(dotGit)) {
      protectRepository(dotGit, tree);
    } else {
      return false;
    }
    // A clone that was added as a submodule keeps its git folder in its own tree.
    for (Setting setting : GitConfig.parse(files.read(tree.resolve(".gitmodules")))) {
      if (setting.key().equals("submodule.*.path")) {
        GitFiles.limit(++submodules, MAX_SUBMODULES, "submodules");
        Path submodule = tree.resolve(setting.value()).normalize();
        if (submodule.startsWith(tree)
            && Files.exists(submodule.resolve(".git"))
            && RealPaths.asFarAsItExists(submodule).equals(submodule)
            && !submodule.equals(tree)) {
          count();
          protectCheckout(submodule);
        }
      }
    }
    return true;
  }

  /** Where no working tree is known, {@code tree} is the git folder, as in a bare repository. */
  private void protectRepository(Path folder, Path tree) throws IOException {
    if (!GitFiles.isGitFolder(folder) || !visited.add(folder.toRealPath())) {
      return;
    }
    GitFiles.limit(visited.size(), MAX_FOLDERS, "git folders");
    // In any repository, git takes hooks and config from wherever this file points. It fails on an
    // empty one, so the placeholder points at the folder itself, in a form that libgit2 also
    // accepts.
    Path commonDir = folder.resolve("commondir");
    // A repository with a reftable gets no placeholder, since git would then open the table twice
    // and fail to lock it. The broker refuses a new file there, or it is disarmed afterwards.
    if (Files.exists(commonDir, NOFOLLOW_LINKS) || !Files.isDirectory(folder.resolve("reftable"))) {
      denies.add(new BuiltInDeny(commonDir, POINTER_FILE, "./\n", false));
    }
    String pointer = files.read(commonDir).strip();
    boolean isLinked = !pointer.isEmpty() && !pointer.equals("./");
    Path named = isLinked ? folder.resolve(pointer) : folder;
    Path common = isLinked && Files.exists(named) ? named.toRealPath() : named;

    List<Setting> own = new ArrayList<>(settings.of(folder.resolve("config.worktree")));
    List<Setting> all = new ArrayList<>(everywhere);
    if (GitFiles.isGitFolder(common)) {
      (isLinked ? all : own).addAll(settings.of(common.resolve("config")));
    }
    all.addAll(own);
    overrides.add(everywhere, all.subList(everywhere.size(), all.size()));
    // The hooks of a push run in the git folder, and the others in the working tree.
    programs.protect(all, List.of(workTree(own, folder, tree), folder));

    if (isLinked) {
      protectRepository(common, common.endsWith(".git") ? common.resolveSibling("") : common);
    } else {
      programs.protectHooks(folder.resolve("hooks"));
      protectWorktrees(folder.resolve("worktrees"));
    }
    // Each worktree has submodules of its own.
    protectSubmodules(folder.resolve("modules"));
  }

  private Path workTree(List<Setting> own, Path gitFolder, Path usual) throws IOException {
    Path tree = usual;
    for (Setting setting : own) {
      if (setting.key().equals("core.worktree")) {
        tree = gitFolder.resolve(setting.value());
        protectPointer(tree.resolve(".git"));
        checkWorkTree(gitFolder, tree);
      }
    }
    return tree;
  }

  private void protectWorktrees(Path parent) throws IOException {
    for (Path linked : subfolders(parent)) {
      Path dotGit = linked.resolve(files.read(linked.resolve("gitdir")).strip());
      protectPointer(dotGit);
      protectRepository(linked, dotGit.endsWith(".git") ? dotGit.resolveSibling("") : linked);
    }
  }

  /** A submodule's name may hold slashes, so its folder can lie at any depth. */
  private void protectSubmodules(Path parent) throws IOException {
    for (Path folder : subfolders(parent)) {
      if (GitFiles.isGitFolder(folder)) {
        protectRepository(folder, folder);
      } else {
        protectSubmodules(folder);
      }
    }
  }

  /** git ignores core.worktree beside a commondir, and would then work on the wrong files. */
  private void checkWorkTree(Path gitFolder, Path tree) throws IOException {
    if (gitFolder.equals(workspace.resolve(".git")) && !tree.normalize().equals(workspace)) {
      throw new FenceException(
          FenceException.BAD_PATH,
          Text.quoted(gitFolder)
              + " sets core.worktree to another folder, which a workspace cannot keep.",
          "Use allowWrite, with denyWrite on its hooks and config.");
    }
  }

  private void protectPointer(Path dotGit) {
    if (dotGit.endsWith(".git") && Files.isRegularFile(dotGit)) {
      denies.add(BuiltInDeny.folder(dotGit, POINTER_FILE));
    }
  }

  private List<Path> subfolders(Path parent) throws IOException {
    List<Path> folders = new ArrayList<>();
    if (Files.isDirectory(parent)) {
      try (DirectoryStream<Path> entries = Files.newDirectoryStream(parent, Files::isDirectory)) {
        for (Path entry : entries) {
          count();
          folders.add(entry);
        }
      } catch (NoSuchFileException placeholderJustRemoved) {
        return folders;
      }
    }
    return folders;
  }

  private void count() throws IOException {
    GitFiles.limit(++listed, MAX_FOLDERS, "worktrees and submodules");
  }
}
