package dev.fence4j.internal.advice;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.workspace.Workspace;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Knows which of the host's paths are safe to offer, for advice and for a learned policy alike. */
final class Places {
  static final String RUNS_HOOKS = "git runs its hooks outside the sandbox";

  private static final int MAX_ENTRIES = 1_000;

  private static final List<String> SYSTEM =
      Text.words(
          """
          /etc /usr /bin /sbin /lib /lib32 /lib64 /boot /nix /var/spool /var/lib /System /Library
          /private/etc
          """);
  private static final List<String> KERNEL = Text.words("/proc /sys /dev /run");

  /** What a login, a shell or an editor runs from a home, beyond a workspace's list. */
  private static final List<String> START_UP =
      Text.words(
          """
          .bash_aliases .bash_logout .bashrc.d .zlogout .oh-my-zsh .cshrc .tcshrc .kshrc .xprofile
          .xinitrc .xsession .pam_environment .vimrc .vim .emacs .emacs.d .tmux.conf .mavenrc
          .config/autostart .config/systemd .config/environment.d .config/fish .config/zsh
          .config/git .config/nvim .config/direnv .config/fence .local/share/applications
          .local/share/systemd .local/share/bash-completion .local/share/nvim .gradle/init.d
          Library/LaunchAgents
          """);

  /** Where tools keep whole programs among a home's caches and data, and later run them. */
  private static final List<String> ENVIRONMENTS =
      Text.words(
          """
          .cache/pre-commit .cache/prek .cache/pipx .cache/deno .cache/node-gyp .cache/ms-playwright
          .cache/puppeteer .cache/Cypress .cache/bazel .cache/bazelisk .cache/coursier
          .cache/JetBrains .local/share/pipx .local/share/virtualenv .local/share/virtualenvs
          .local/share/hatch .local/share/pdm .local/share/mise .local/share/fnm .local/share/gem
          .local/share/mamba .local/share/coursier .local/share/JetBrains .local/share/gh/extensions
          .local/share/flatpak Library/Caches/ms-playwright Library/Caches/Homebrew
          """);

  private static final Pattern HOOK =
      Pattern.compile(
          "\\.git/((modules|worktrees)/.+/)?hooks(/|$)|/\\.husky(/|$)"
              + "|/((pre|post)-(commit|push|merge|checkout|rebase|receive)|(prepare-)?commit-msg)$");
  private static final Pattern ANY_HOME = Pattern.compile("/root|/(home|Users)/[^/]+");

  private final Circumstances launch;
  private final List<Path> startUp = new ArrayList<>();
  private final List<Path> installations = new ArrayList<>();
  private final Map<Path, Boolean> holdingRunLater = new HashMap<>();

  Places(Circumstances launch) {
    this.launch = launch;
    for (Path home : launch.homes()) {
      Stream.of(START_UP, Workspace.START_UP_FILES, List.of(".gitconfig"))
          .flatMap(List::stream)
          .forEach(name -> startUp.add(RealPaths.asFarAsItExists(home.resolve(name))));
      Stream.of("bin", ".local/bin", ".local/lib").map(home::resolve).forEach(installations::add);
      ENVIRONMENTS.forEach(
          name -> installations.add(RealPaths.asFarAsItExists(home.resolve(name))));
    }
    for (String entry : launch.variables().getOrDefault("PATH", "").split(":", -1)) {
      try {
        if (entry.startsWith("/")) {
          addInstallation(RealPaths.asFarAsItExists(Path.of(entry)));
        }
      } catch (InvalidPathException beyondThisLocale) {
        // No event's path can lie in it.
      }
    }
  }

  /** A program loads its libraries from beside its folder, and a shim its versions. */
  private void addInstallation(Path onPath) {
    installations.add(onPath);
    if (onPath.endsWith("bin") || onPath.endsWith("shims")) {
      Stream.of("lib", "libexec", "versions", "installs")
          .map(onPath::resolveSibling)
          .forEach(installations::add);
    }
  }

  /** The home that holds the path, whoever's it is. */
  Optional<Path> homeOf(Path path) {
    return RealPaths.upFrom(path).filter(this::isHome).findFirst();
  }

  private boolean isHome(Path path) {
    return launch.homes().contains(path) || ANY_HOME.matcher(path.toString()).matches();
  }

  /** Whether a grant on it would open a whole home, a top-level folder or a secret. */
  boolean isBroad(Path path) {
    return path.getNameCount() < 2 || isHome(path) || launch.resolved().files().holdsSecrets(path);
  }

  /** Why no grant should open the path, as a clause. */
  Optional<String> whyClosed(Path path, boolean write) {
    if (startUp.stream().anyMatch(path::startsWith)) {
      return Optional.of("it is a start-up file, which runs outside the sandbox");
    }
    if (KERNEL.stream().anyMatch(path::startsWith)) {
      return Optional.of("it belongs to the system");
    }
    Optional<Path> home = homeOf(path).filter(found -> !launch.homes().contains(found));
    if (home.isPresent() && home.get().relativize(path).toString().startsWith(".")) {
      return Optional.of("it is among another user's settings");
    }
    return write ? whyUnwritable(path) : Optional.empty();
  }

  static boolean isHook(Path path) {
    return HOOK.matcher(path.toString()).find();
  }

  private Optional<String> whyUnwritable(Path path) {
    if (isHook(path)) {
      return Optional.of(RUNS_HOOKS);
    }
    // A project may itself lie in such a folder, as an agent's worktrees do.
    Optional<Path> project = project(path);
    if (RealPaths.upFrom(path)
        .takeWhile(each -> !project.equals(Optional.of(each)))
        .anyMatch(Workspace::isRunLater)) {
      return Optional.of("a shell, an editor or an agent obeys it outside the sandbox");
    }
    if (project.isPresent()) {
      return Optional.empty();
    }
    if (SYSTEM.stream().anyMatch(path::startsWith) && homeOf(path).isEmpty()) {
      return Optional.of("it belongs to the system");
    }
    return isInstalled(path)
        ? Optional.of("it is among the programs that run outside the sandbox")
        : Optional.empty();
  }

  /** Whether the path is part of a program that the host runs. */
  boolean isInstalled(Path path) {
    return installations.stream().anyMatch(path::startsWith);
  }

  /** Whether the folder can be granted whole. */
  boolean isGrantable(Path folder, boolean write) {
    return !isBroad(folder)
        && !(write && installations.stream().anyMatch(each -> each.startsWith(folder)));
  }

  /**
   * The project that the path is part of: the repository of a git folder, the command's own
   * repository or one beneath its directory, or else that directory.
   */
  Optional<Path> project(Path path) {
    Optional<Path> own = repository(launch.directory());
    if (own.flatMap(Places::sharedGitFolder).filter(path::startsWith).isPresent()) {
      return own;
    }
    if (own.filter(path::startsWith).isPresent()) {
      return own;
    }
    boolean beneath = path.startsWith(launch.directory());
    Optional<Path> other =
        repository(path)
            .filter(
                root ->
                    beneath
                        || Checkout.isRepository(root)
                        || path.startsWith(root.resolve(".git")));
    return other.or(() -> Optional.of(launch.directory()).filter(d -> beneath && isProject(d)));
  }

  private Optional<Path> repository(Path path) {
    return RealPaths.upFrom(path)
        .filter(each -> !each.toString().contains("/.git/") && !each.endsWith(".git"))
        .filter(
            each ->
                Files.exists(each.resolve(".git"), NOFOLLOW_LINKS) || Checkout.isRepository(each))
        .findFirst()
        .filter(this::isProject);
  }

  /** A version manager is often a clone, and a command can start anywhere. */
  private boolean isProject(Path folder) {
    boolean isOwn = launch.directory().startsWith(folder);
    boolean isSystem =
        SYSTEM.stream().anyMatch(folder::startsWith) && !Files.exists(folder.resolve(".git"));
    return !isBroad(folder)
        && !folder.startsWith("/etc")
        && !(isSystem && homeOf(folder).isEmpty() && !folder.startsWith("/usr/src"))
        && !Workspace.isRunLater(folder)
        && !(folder + "/").contains("/.git/")
        && installations.stream()
            .noneMatch(each -> folder.startsWith(each) || (!isOwn && each.startsWith(folder)));
  }

  /** Where a linked worktree keeps its commits. */
  private static Optional<Path> sharedGitFolder(Path tree) {
    try {
      return Checkout.at(tree).filter(found -> found.entry().isPresent()).map(Checkout::common);
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }

  /** Whether a plain write grant on the folder would open a hook or a start-up file. */
  boolean needsWorkspace(Path folder) {
    return holdingRunLater.computeIfAbsent(
        folder,
        key ->
            startUp.stream().anyMatch(file -> file.startsWith(folder))
                || Checkout.isRepository(folder)
                || holdsRunLater(folder.toFile()));
  }

  private static boolean holdsRunLater(File folder) {
    String[] names = folder.list();
    return names != null
        && (new File(folder, ".git").exists()
            || Stream.of(names)
                .limit(MAX_ENTRIES)
                .anyMatch(
                    name ->
                        name.endsWith(".git")
                            || new File(folder, name + "/.git").exists()
                            || (name.matches("[\\w.]+") && Workspace.isRunLater(Path.of(name)))));
  }

  /**
   * The path's nearest folder that exists, since a grant must exist and the next run may make the
   * path anew. If that folder opens too much, the path alone.
   */
  Optional<Path> narrowest(Path path, boolean write) {
    Optional<Path> folder =
        RealPaths.upFrom(path)
            .skip(write ? 1 : 0)
            .filter(each -> Files.isDirectory(each, NOFOLLOW_LINKS))
            .findFirst();
    return folder
        .filter(found -> isGrantable(found, write))
        .or(
            () ->
                Optional.of(path)
                    .filter(alone -> Files.exists(alone) && !Files.isSymbolicLink(alone))
                    .filter(alone -> isGrantable(alone, write)));
  }
}
