package dev.fence4j.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the files that tell a workspace's git what to run: hooks, configuration, and the pointers
 * that lead to them. What it reads from the repository only ever adds denies.
 */
final class GitFolders {
  private static final int MAX_FILE = 1 << 20;
  private static final int MAX_FOLDERS = 2_000;
  private static final String POINTER = "gitdir:";
  private static final Pattern SECTION = Pattern.compile("\\s*+\\[([A-Za-z]++)[^\\]]*+\\]");
  private static final Pattern SETTING =
      Pattern.compile("\\s*+([A-Za-z]++)\\s*+=\\s*+(?:\"([^\"]*+)\"|([^#;]*+))");

  private final Path workspace;
  private final List<Guarded> guarded = new ArrayList<>();
  private final Set<Path> visited = new HashSet<>();
  private int listed;

  private GitFolders(Path workspace) {
    this.workspace = workspace;
  }

  static List<Guarded> guardedIn(Path workspace) throws FenceException {
    GitFolders folders = new GitFolders(workspace);
    try {
      folders.guardDotGit();
    } catch (FenceException e) {
      throw e;
    } catch (IOException | InvalidPathException e) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Cannot read the git folder of " + Text.quoted(workspace) + ": " + Text.quoted(e),
          "Repair the repository, or grant the folder with allowWrite in place of workspace.",
          e);
    }
    return folders.guarded;
  }

  private void guardDotGit() throws IOException {
    Path dotGit = workspace.resolve(".git");
    if (isGitFolder(dotGit)) {
      guardRepository(dotGit, workspace);
    } else if (Files.isRegularFile(dotGit)) {
      guarded.add(Guarded.folder(dotGit, "git's pointer file"));
      String pointer = read(dotGit);
      if (pointer.startsWith(POINTER)) {
        guardRepository(workspace.resolve(pointer.substring(POINTER.length()).strip()), workspace);
      }
    } else {
      guarded.add(Guarded.folder(dotGit, "a new repository would bring hooks; git init first"));
    }
  }

  private static boolean isGitFolder(Path folder) {
    // A launch can delete HEAD, and must not thereby hide the configuration from the next one.
    return Files.exists(folder.resolve("HEAD"), NOFOLLOW_LINKS)
        || Files.isRegularFile(folder.resolve("config"))
        || Files.isRegularFile(folder.resolve("commondir"));
  }

  private void guardRepository(Path folder, Path tree) throws IOException {
    if (!isGitFolder(folder) || !visited.add(folder.toRealPath())) {
      return;
    }
    // git takes hooks and config from wherever this file points, in any repository. It dies on an
    // empty one, so the blank points at the folder itself, in the spelling that libgit2 takes.
    Path commonDir = folder.resolve("commondir");
    guarded.add(new Guarded(commonDir, "git's pointer file", "./\n", false));
    guardConfig(folder.resolve("config.worktree"), folder, tree);
    String common = read(commonDir).strip();
    if (!common.isEmpty() && !common.equals("./")) {
      guardRepository(folder.resolve(common), tree);
      return;
    }
    guardHooks(folder.resolve("hooks"));
    guardConfig(folder.resolve("config"), folder, tree);
    for (Path linked : subfolders(folder.resolve("worktrees"))) {
      guardRepository(linked, tree);
      String pointer = read(linked.resolve("gitdir")).strip();
      if (!pointer.isEmpty()) {
        guardPointer(linked.resolve(pointer));
      }
    }
    guardSubmodules(folder.resolve("modules"), tree);
  }

  /** A submodule's name may hold slashes, so its folder can lie at any depth. */
  private void guardSubmodules(Path parent, Path tree) throws IOException {
    for (Path folder : subfolders(parent)) {
      if (isGitFolder(folder)) {
        guardRepository(folder, tree);
      } else {
        guardSubmodules(folder, tree);
      }
    }
  }

  private void guardHooks(Path hooks) throws IOException {
    guarded.add(Guarded.folder(hooks, "git hooks"));
    // A hook is often a link to a tracked script, and a deny on a link covers its target.
    for (Path link : entries(hooks, Files::isSymbolicLink)) {
      // A hook is turned off by linking it to a device, which is no script.
      if (!Files.readSymbolicLink(link).startsWith("/dev")) {
        guarded.add(Guarded.folder(link, "git hooks"));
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

  private void guardPointer(Path dotGit) {
    if (dotGit.endsWith(".git") && Files.isRegularFile(dotGit)) {
      guarded.add(Guarded.folder(dotGit, "git's pointer file"));
    }
  }

  private void guardConfig(Path config, Path gitFolder, Path workTree) throws IOException {
    guarded.add(Guarded.file(config, "git configuration"));
    String text = read(config);
    if (text.isEmpty() || !visited.add(config.toRealPath())) {
      return;
    }
    Path tree = workTree;
    String section = "";
    for (String line : text.lines().toList()) {
      Matcher header = SECTION.matcher(line);
      Matcher setting = SETTING.matcher(line);
      if (header.lookingAt()) {
        section = header.group(1);
        setting.region(header.end(), line.length());
      }
      if (!setting.lookingAt()) {
        continue;
      }
      String value = setting.group(2) != null ? setting.group(2) : setting.group(3).strip();
      switch ((section + "." + setting.group(1)).toLowerCase(Locale.ROOT)) {
        case "core.worktree" -> {
          tree = gitFolder.resolve(value);
          guardPointer(tree.resolve(".git"));
          checkWorkTree(gitFolder, tree);
        }
        case "core.hookspath" -> {
          Optional<Path> hooks = inWorkspace(tree.resolve(value), value);
          if (hooks.isPresent()) {
            guardHooks(hooks.get());
          }
        }
        case "include.path", "includeif.path" -> {
          Optional<Path> included = inWorkspace(config.resolveSibling(value), value);
          if (included.isPresent()) {
            guardConfig(requireFile(included.get(), config), gitFolder, tree);
          }
        }
        default -> {}
      }
    }
  }

  /** Leaves out values such as /dev/null, where a write deny would break the child's own work. */
  private Optional<Path> inWorkspace(Path path, String value) {
    Path plain = path.normalize();
    boolean inside = plain.startsWith(workspace) && !plain.equals(workspace);
    return inside && !value.isEmpty() && !value.startsWith("~")
        ? Optional.of(path)
        : Optional.empty();
  }

  /** A placeholder folder there would stop git, and a placeholder file would be committed. */
  private static Path requireFile(Path included, Path config) throws FenceException {
    if (!Files.isRegularFile(included)) {
      throw new FenceException(
          FenceException.BAD_PATH,
          Text.quoted(config) + " includes " + Text.quoted(included) + ", which is not a file.",
          "Create that file or remove the include, so that a launch cannot supply it.");
    }
    return included;
  }

  private List<Path> subfolders(Path parent) throws IOException {
    return entries(parent, Files::isDirectory);
  }

  private List<Path> entries(Path parent, DirectoryStream.Filter<Path> wanted) throws IOException {
    List<Path> folders = new ArrayList<>();
    if (Files.isDirectory(parent)) {
      try (DirectoryStream<Path> entries = Files.newDirectoryStream(parent, wanted)) {
        for (Path entry : entries) {
          if (++listed > MAX_FOLDERS) {
            throw new IOException("more than " + MAX_FOLDERS + " worktrees, submodules and hooks");
          }
          folders.add(entry);
        }
      } catch (NoSuchFileException placeholderJustRemoved) {
        return folders;
      }
    }
    return folders;
  }

  /** Regular files only: opening a FIFO that an earlier launch left would block for ever. */
  private static String read(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      return "";
    }
    try (InputStream in = Files.newInputStream(file)) {
      // git skips a byte-order mark, which would otherwise hide the first section from us.
      return new String(in.readNBytes(MAX_FILE), UTF_8).replaceFirst("^\uFEFF", "");
    } catch (NoSuchFileException placeholderJustRemoved) {
      return "";
    }
  }
}
