package dev.fence4j.internal.workspace;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.LinkSearch;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.workspace.GitConfig.Setting;
import dev.fence4j.internal.workspace.ShellLine.When;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Denies writing the hooks and scripts in a workspace that git's settings name. */
final class GitPrograms {
  private static final int MAX_APPLIED = 200_000;

  private final Path workspace;
  private final GitSettings settings;
  private final Consumer<BuiltInDeny> deny;
  private final Set<Path> searched = new HashSet<>();
  private int applied;

  GitPrograms(Path workspace, GitSettings settings, Consumer<BuiltInDeny> deny) {
    this.workspace = workspace;
    this.settings = settings;
    this.deny = deny;
  }

  /**
   * Denies the programs that the settings make git run. A relative path is tried from each of the
   * folders.
   */
  void protect(List<Setting> all, List<Path> folders) throws IOException {
    for (Setting setting : all) {
      GitFiles.limit(
          ++applied, MAX_APPLIED, "settings for hooks and scripts in all its repositories");
      if (setting.key().equals("core.hookspath")) {
        for (Path hooks : places(setting.value(), folders)) {
          checkHooks(hooks);
          protectHooks(hooks);
          // husky's hooks only call the scripts one folder up.
          Path above = hooks.resolveSibling("");
          if (hooks.endsWith("_") && !folders.contains(above) && !above.equals(workspace)) {
            protectHooks(above);
          }
        }
        protectLinkedHooks(settings.path(setting.value()).filter(Path::isAbsolute));
      } else if (setting.key().equals("init.templatedir")) {
        for (Path templates : places(setting.value(), List.of())) {
          protectHooks(templates);
        }
      } else if (setting.key().startsWith(GitSettings.SCRIPT)) {
        When when = When.valueOf(setting.key().substring(GitSettings.SCRIPT.length()));
        protectScript(setting.value(), when, folders);
      }
    }
  }

  /** The user's global hooks folder may link into a workspace of dotfiles. */
  private void protectLinkedHooks(Optional<Path> hooks) throws FenceException {
    if (hooks.isPresent() && searched.add(hooks.get())) {
      for (Path link : new LinkSearch().in(hooks.get(), 1, Set.of())) {
        if (settings.isInWorkspace(link)) {
          protectHooks(link);
        }
      }
    }
  }

  private void protectScript(String word, When when, List<Path> folders) throws FenceException {
    // Only a plain word gets a placeholder, since the shell would expand any other. A name that the
    // JVM misread counts as plain, so that the launch is refused.
    boolean plain = when == When.ALWAYS && word.matches("[\\p{L}\\w .~/+@\\uFFFD-]+");
    List<Path> inTree = places(word, folders.stream().limit(1).toList());
    for (Path script : places(word, folders)) {
      // Files.exists would not do: another launch's placeholder must count as absent.
      if ((Files.isRegularFile(script)
              && (when != When.IT_IS_EXECUTABLE || Files.isExecutable(script)))
          || (plain
              && inTree.contains(script)
              && new RealPaths().resolve(script).found() != Found.FOLDER)) {
        deny.accept(BuiltInDeny.folder(script, "a program that git's settings run"));
      }
    }
  }

  /** The paths in the workspace or in a git folder that the value may name. */
  private List<Path> places(String value, List<Path> folders) {
    Optional<Path> named = settings.path(value);
    if (named.isEmpty() || named.get().isAbsolute()) {
      return named.filter(settings::isInWorkspace).stream().toList();
    }
    List<Path> places = new ArrayList<>();
    for (Path folder : folders) {
      Path place = folder.resolve(named.get());
      boolean inGitFolder =
          GitFiles.isGitFolder(folder) && place.normalize().startsWith(folder.normalize());
      if (Files.isDirectory(folder) && (inGitFolder || settings.isInWorkspace(place))) {
        places.add(place);
      }
    }
    return places;
  }

  private void checkHooks(Path hooks) throws FenceException {
    if (RealPaths.asFarAsItExists(hooks).equals(workspace)) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "git's core.hooksPath is the workspace "
              + Text.quoted(workspace)
              + " itself, so any new file there could be a hook.",
          "Keep the hooks in a folder of their own, or grant the folder with allowWrite.");
    }
  }

  void protectHooks(Path hooks) {
    deny.accept(BuiltInDeny.folder(hooks, BuiltInDeny.GIT_HOOKS));
  }
}
