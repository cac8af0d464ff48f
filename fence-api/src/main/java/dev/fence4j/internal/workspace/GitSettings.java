package dev.fence4j.internal.workspace;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.PersonalGit;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.workspace.GitConfig.Setting;
import dev.fence4j.internal.workspace.ShellLine.When;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Reads git's configuration with all its includes, whatever their conditions, and denies writing
 * each of those files that is in the workspace.
 */
final class GitSettings {
  private static final Set<String> INCLUDES = Set.of("include.path", "includeif.*.path");
  private static final Set<String> FOLDERS =
      Set.of("core.worktree", "core.hookspath", "init.templatedir");

  /**
   * Starts the key of a setting that stands for a script which git runs. A {@link When} follows,
   * and the value is the script's path.
   */
  static final String SCRIPT = "script ";

  /** Keys whose value is a line of shell. So is any key in the sections alias and pager. */
  private static final Set<String> COMMANDS =
      Set.copyOf(
          Text.words(
              """
              core.fsmonitor core.sshcommand core.editor core.pager core.gitproxy
              core.alternaterefscommand sequence.editor interactive.difffilter hook.*.command
              filter.*.clean filter.*.smudge filter.*.process diff.external diff.*.command
              diff.*.textconv merge.*.driver difftool.*.cmd mergetool.*.cmd guitool.*.cmd
              browser.*.cmd man.*.cmd credential.helper credential.*.helper gpg.*.defaultkeycommand
              remote.*.uploadpack remote.*.receivepack submodule.*.update trailer.*.command
              trailer.*.cmd tar.*.command imap.tunnel instaweb.httpd uploadpack.packobjectshook
              gc.recentobjectshook sendemail.tocmd sendemail.cccmd sendemail.headercmd
              sendemail.sendmailcmd sendemail.*.tocmd sendemail.*.cccmd sendemail.*.headercmd
              sendemail.*.sendmailcmd lfs.*.clean lfs.*.smudge
              """));

  /** Keys whose whole value names a program. */
  private static final Set<String> PROGRAMS =
      Set.copyOf(
          Text.words(
              """
              core.askpass gpg.program gpg.*.program difftool.*.path mergetool.*.path browser.*.path
              man.*.path sendemail.smtpserver sendemail.*.smtpserver lfs.*.path
              """));

  private static final int MAX_INCLUDES = 1_000;
  private static final int MAX_SETTINGS = 5_000;

  private final Path workspace;
  private final boolean isHome;
  private final PersonalGit personal;
  private final GitFiles files;
  private final Consumer<BuiltInDeny> deny;
  private final Map<Path, Set<Setting>> byFile = new HashMap<>();
  private int includes;

  GitSettings(
      Path workspace,
      boolean isHome,
      PersonalGit personal,
      GitFiles files,
      Consumer<BuiltInDeny> deny) {
    this.workspace = workspace;
    this.isHome = isHome;
    this.personal = personal;
    this.files = files;
    this.deny = deny;
  }

  /** The system's and the user's settings, which apply in every repository. */
  List<Setting> global() throws IOException {
    List<Setting> settings = new ArrayList<>();
    for (Path file : personal.files()) {
      if (isInWorkspace(file)) {
        deny.accept(BuiltInDeny.file(file, BuiltInDeny.GIT_CONFIGURATION));
      }
      if (Files.isReadable(file)) {
        settings.addAll(read(file));
      }
    }
    return settings;
  }

  /** Reads one of a repository's own files, and denies writing it wherever it is. */
  Set<Setting> of(Path file) throws IOException {
    deny.accept(BuiltInDeny.file(file, BuiltInDeny.REPOSITORY_SETTINGS));
    return read(file);
  }

  /** A value that is a path. Empty where it names nothing that a launch could write. */
  Optional<Path> path(String value) {
    try {
      return personal.expand(value);
    } catch (InvalidPathException beyondThisLocale) {
      String spelt = value.replaceFirst("(?s)[^/]*[^\\p{Print}].*", "");
      if (personal
          .expand(spelt)
          .filter(path -> path.isAbsolute() && !isInWorkspace(path))
          .isPresent()) {
        return Optional.empty();
      }
      throw beyondThisLocale;
    }
  }

  /** A deny elsewhere, as on /dev/null, could break the child's own work. */
  boolean isInWorkspace(Path path) {
    return path.normalize().startsWith(workspace)
        || RealPaths.asFarAsItExists(path).startsWith(workspace);
  }

  private Set<Setting> read(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      return Set.of();
    }
    // An include is relative to the name that its file was reached by, and not to a link's target.
    Path name = file.resolveSibling("").toRealPath().resolve(file.getFileName());
    Set<Setting> known = byFile.get(name);
    if (known != null) {
      return known;
    }
    Set<Setting> settings = new LinkedHashSet<>();
    byFile.put(name, settings);
    for (Setting setting : GitConfig.parse(files.read(file))) {
      for (Map.Entry<String, When> script : scriptsOf(setting).entrySet()) {
        settings.add(new Setting(SCRIPT + script.getValue(), script.getKey()));
      }
      if (FOLDERS.contains(setting.key()) || GitOverrides.KEYS.contains(setting.key())) {
        settings.add(setting);
      } else if (INCLUDES.contains(setting.key())) {
        GitFiles.limit(++includes, MAX_INCLUDES, "includes");
        Optional<Path> included = path(setting.value());
        if (included.isPresent()) {
          settings.addAll(List.copyOf(include(name.resolveSibling(included.get()), name)));
        }
      }
      GitFiles.limit(settings.size(), MAX_SETTINGS, "settings for hooks and scripts in " + file);
    }
    return settings;
  }

  private static Map<String, When> scriptsOf(Setting setting) {
    String key = setting.key();
    String value = setting.value().strip();
    if (PROGRAMS.contains(key)) {
      return value.contains("/") ? Map.of(value, When.ALWAYS) : Map.of();
    } else if (key.startsWith("alias.")) {
      return scriptsOfAlias(value.startsWith("!") ? value.substring(1) : "git " + value);
    } else if (value.startsWith("ext::") && key.startsWith("remote.")) {
      return ShellLine.scriptsIn(value.substring("ext::".length()));
    }
    return COMMANDS.contains(key) || key.startsWith("pager.")
        ? ShellLine.scriptsIn(value.replaceFirst("^!", ""))
        : Map.of();
  }

  /**
   * An alias's script is denied only if it exists, because a global alias must not put placeholders
   * in every project. Scripts in installed packages are left out, because their tools replace those
   * folders whole.
   */
  private static Map<String, When> scriptsOfAlias(String line) {
    Map<String, When> scripts = ShellLine.scriptsIn(line);
    scripts.keySet().removeIf(path -> path.matches("(?s)(.*/)?(node_modules|\\.?venv)/.*"));
    scripts.replaceAll((path, when) -> when == When.ALWAYS ? When.IT_IS_A_FILE : when);
    return scripts;
  }

  private Set<Setting> include(Path file, Path includer) throws IOException {
    if (!isInWorkspace(file)) {
      return Files.isReadable(file) ? read(file) : Set.of();
    }
    // A missing include cannot be protected in a project: git fails on a placeholder folder, and
    // would commit a placeholder file.
    if (!Files.isRegularFile(file) && !(isHome && Files.notExists(file))) {
      throw new FenceException(
          FenceException.BAD_PATH,
          Text.quoted(includer) + " includes " + Text.quoted(file) + ", which is not a file.",
          "Create that file or remove the include, so that a launch cannot supply it.");
    }
    deny.accept(BuiltInDeny.file(file, BuiltInDeny.GIT_CONFIGURATION));
    return read(file);
  }
}
