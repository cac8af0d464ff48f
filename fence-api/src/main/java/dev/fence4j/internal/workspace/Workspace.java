package dev.fence4j.internal.workspace;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.LinkSearch;
import dev.fence4j.internal.host.PersonalGit;
import dev.fence4j.internal.util.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The paths in a project folder that something outside the boundary would later run or obey. */
public final class Workspace {
  public static final List<String> START_UP_FILES =
      Text.words(
          """
          .bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile .zlogin
          """);
  private static final List<String> AGENT_FILES =
      List.of(".mcp.json", ".github/mcp.json", "opencode.json", "opencode.jsonc");
  private static final List<String> AGENT_FOLDERS =
      Text.words(
          """
          .claude .codex .gemini .cursor .opencode .pi .github/hooks .github/extensions
          .github/copilot
          """);

  private static final int MAX_NEAR_FOLDERS = 1_000;
  private static final String PROJECT_FILE = ".fence.json";
  private static final List<String> EDITOR_FOLDERS = List.of(".vscode", ".idea");

  /** bash reads only the first of its three login files, so an empty one would hide the next. */
  private static final Map<String, String> BLANKS =
      Map.of(
          ".bash_profile",
          "if [ -r ~/.bash_login ]; then . ~/.bash_login; elif [ -r ~/.profile ]; then ."
              + " ~/.profile; fi\n",
          ".bash_login",
          "if [ -r ~/.profile ]; then . ~/.profile; fi\n");

  private final Path folder;
  private final boolean isHome;
  private final List<BuiltInDeny> denies = new ArrayList<>();

  private Workspace(Path folder, boolean isHome) {
    this.folder = folder;
    this.isHome = isHome;
  }

  public static List<BuiltInDeny> deniesIn(
      Path folder, boolean isHome, PersonalGit git, GitOverrides overrides, LinkSearch search)
      throws FenceException {
    Workspace workspace = new Workspace(folder, isHome);
    START_UP_FILES.forEach(name -> workspace.addFile(name, "shell start-up file"));
    AGENT_FILES.forEach(name -> workspace.addFile(name, "agent settings"));
    AGENT_FOLDERS.forEach(name -> workspace.addFolder(name, "agent settings"));
    EDITOR_FOLDERS.forEach(name -> workspace.addFolder(name, "editor settings"));
    // Always a folder, even in a home: a blank file would be a malformed project file.
    workspace.addFolder(PROJECT_FILE, "later launches obey it");
    workspace.addFile(".gitconfig", BuiltInDeny.GIT_CONFIGURATION);
    // The user's next `npm install` would turn these hooks on.
    if (Files.isDirectory(folder.resolve(".husky"))) {
      workspace.addFolder(".husky", BuiltInDeny.GIT_HOOKS);
      workspace.addFolder(".husky/_", BuiltInDeny.GIT_HOOKS);
    }
    workspace.denies.addAll(GitFolders.deniesIn(folder, isHome, git, overrides));
    List<Path> nested = nestedTrees(folder, search);
    workspace.addHookSettings(nested);
    for (Path program : GitFolders.programsOf(folder, nested, git, overrides)) {
      workspace.denies.add(BuiltInDeny.folder(program, BuiltInDeny.GIT_HOOKS));
    }
    return workspace.denies;
  }

  private void addHookSettings(List<Path> nested) {
    List<Path> hookFolders =
        denies.stream()
            .filter(deny -> deny.reason().equals(BuiltInDeny.GIT_HOOKS))
            .map(BuiltInDeny::path)
            .toList();
    List<Path> settings = new ArrayList<>(HookManagers.settingsIn(folder, hookFolders));
    nested.forEach(tree -> settings.addAll(HookManagers.settingsInNested(tree)));
    settings.forEach(path -> denies.add(BuiltInDeny.folder(path, BuiltInDeny.HOOK_SETTINGS)));
  }

  /**
   * The repositories in the workspace's own subfolders, and one level further down in a folder of
   * repositories. Looking deeper would slow each launch, so those are checked after it.
   */
  private static List<Path> nestedTrees(Path folder, LinkSearch search) {
    Predicate<Path> isTree = each -> Files.exists(each.resolve(".git"));
    Stream<Path> near = search.foldersIn(folder).stream().filter(each -> !each.endsWith(".git"));
    if (!isTree.test(folder)) {
      near =
          near.flatMap(
              each -> (isTree.test(each) ? List.of(each) : search.foldersIn(each)).stream());
    }
    return near.limit(MAX_NEAR_FOLDERS).filter(isTree).toList();
  }

  /** Whether the name is one that a shell, git, an editor or an agent obeys. */
  public static boolean isRunLater(Path path) {
    return path.endsWith(".gitconfig")
        || path.endsWith(PROJECT_FILE)
        || HookManagers.isSettings(path)
        || Stream.of(START_UP_FILES, AGENT_FILES, AGENT_FOLDERS, EDITOR_FOLDERS)
            .flatMap(List::stream)
            .anyMatch(path::endsWith);
  }

  /**
   * The placeholder is a folder in a project, where a file would be committed or packed. In a home
   * it is a file, because shells and git fail on a folder of that name.
   */
  private void addFile(String name, String reason) {
    Path path = folder.resolve(name);
    if (!isHome) {
      addFolder(name, reason);
    } else if (BLANKS.containsKey(name)) {
      denies.add(new BuiltInDeny(path, reason, BLANKS.get(name), false));
    } else {
      denies.add(BuiltInDeny.file(path, reason));
    }
  }

  private void addFolder(String name, String reason) {
    denies.add(BuiltInDeny.folder(folder.resolve(name), reason));
  }
}
