package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.host.GitIndex;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.FileStart;
import dev.fence4j.internal.workspace.GitConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** How git finds a repository's folders. Text has one byte in each character. */
final class GitLayout {
  static final int MAX_TEXT = 1 << 20;

  private static final int MAX_PATH = 8_192;
  private static final String POINTER = "gitdir: ";

  private GitLayout() {}

  /** As {@code git_folders.c}. The user's {@code git init} would keep whatever a .git holds. */
  static boolean isGitFolder(Path folder) {
    return isNamedGit(folder) ? Files.isDirectory(folder, NOFOLLOW_LINKS) : isComplete(folder);
  }

  static boolean isNamedGit(Path path) {
    return String.valueOf(path.getFileName()).equalsIgnoreCase(".git");
  }

  /** A linked worktree takes its settings from a folder that needs no HEAD. */
  static boolean isComplete(Path folder) {
    boolean head = has(folder, "HEAD");
    return (head && has(folder, "commondir"))
        || ((head || has(folder, "worktrees")) && has(folder, "objects") && has(folder, "refs"));
  }

  static boolean has(Path folder, String name) {
    return Files.exists(folder.resolve(name), NOFOLLOW_LINKS);
  }

  /** The real path that some text in a folder names. git stops reading at a zero byte. */
  static Path resolve(Path folder, String text) {
    String path = text.split("\0", -1)[0];
    return real(beneath(path.startsWith("/") ? Path.of("/") : folder, path));
  }

  /** One that cannot be worked out counts as the root, which is in no workspace. */
  private static Path real(Path path) {
    try {
      return new RealPaths().resolve(path).real();
    } catch (FenceException unusable) {
      return Path.of("/");
    }
  }

  static Path beneath(Path folder, String names) {
    Path path = folder;
    for (String name : names.substring(0, Math.min(names.length(), MAX_PATH)).split("/", -1)) {
      path = name.isEmpty() ? path : path.resolve(FileNames.ofBytes("/" + name).getName(0));
    }
    return path;
  }

  /** Where a {@code .git} file or symlink leads. Empty if git would not follow it. */
  static Optional<Path> pointerTarget(Path dotGit) {
    if (Files.isDirectory(dotGit, NOFOLLOW_LINKS)) {
      return Optional.of(dotGit);
    }
    return Files.isSymbolicLink(dotGit) && !Files.isRegularFile(dotGit)
        ? Optional.of(real(dotGit))
        : pointerTarget(dotGit, read(dotGit));
  }

  static Optional<Path> pointerTarget(Path dotGit, String text) {
    return text.startsWith(POINTER)
        ? Optional.of(
            resolve(dotGit.resolveSibling(""), withoutLineEnd(text.substring(POINTER.length()))))
        : Optional.empty();
  }

  /** The folder that has the settings, hooks and objects. */
  static Path commonFolder(Path gitFolder) {
    String pointer = withoutLineEnd(read(gitFolder.resolve("commondir")));
    return pointer.isEmpty() ? gitFolder : resolve(gitFolder, pointer);
  }

  /** Whether it is where {@code git worktree add} puts a worktree's git folder. */
  static boolean isWorktreeEntry(Path gitFolder) {
    Path worktrees = gitFolder.resolveSibling("");
    return worktrees.endsWith("worktrees") && isGitFolder(worktrees.resolveSibling(""));
  }

  /** The nearest folder above a file that has a {@code .git}. */
  static Optional<Path> treeOf(Path file) {
    return RealPaths.upFrom(file.getParent()).filter(folder -> has(folder, ".git")).findFirst();
  }

  /** The repository's own last value for a key, or nothing. */
  static String setting(Path gitFolder, String key) {
    return GitConfig.parse(read(commonFolder(gitFolder).resolve("config"))).stream()
        .filter(setting -> setting.key().equals(key))
        .map(GitConfig.Setting::value)
        .reduce("", (earlier, later) -> later);
  }

  static int hashBytes(Path gitFolder) {
    boolean longer = setting(gitFolder, "extensions.objectformat").equals("sha256");
    return longer ? GitIndex.SHA256_BYTES : GitIndex.SHA1_BYTES;
  }

  static Optional<GitIndex> index(Path file) {
    return GitIndex.parse(bytes(file, GitIndex.MAX_BYTES), hashBytes(file.resolveSibling("")));
  }

  /** Empty if the index is absent or broken. */
  static List<GitIndex.Entry> entries(Path indexFile) {
    return index(indexFile).map(GitIndex::entries).orElse(List.of());
  }

  private static String withoutLineEnd(String text) {
    int end = text.length();
    while (end > 0 && "\r\n".indexOf(text.charAt(end - 1)) >= 0) {
      end--;
    }
    return text.substring(0, end);
  }

  /** Longer than {@link #MAX_TEXT} only if the file is. */
  static String read(Path file) {
    return new String(bytes(file, MAX_TEXT + 1), ISO_8859_1);
  }

  /** Empty unless it is a regular file that can be read. Opening a FIFO would block for ever. */
  static byte[] bytes(Path file, int most) {
    if (!Files.isRegularFile(file)) {
      return new byte[0];
    }
    try {
      return FileStart.read(file, (int) Math.min(most, Files.size(file)));
    } catch (IOException unreadable) {
      return new byte[0];
    }
  }

  /** The file's own attributes in the view {@code unix}. Empty if it is absent. */
  static Map<String, Object> status(Path file) {
    try {
      return Files.readAttributes(
          file, "unix:ctime,lastModifiedTime,dev,ino,uid,gid,size,nlink", NOFOLLOW_LINKS);
    } catch (IOException absent) {
      return Map.of();
    }
  }

  /** Changes whenever the file is changed or replaced. */
  static String version(Path file) {
    return identity(file) + " " + status(file).get("ctime");
  }

  /** Stays the same when the file is changed or moved. */
  static String identity(Path file) {
    Map<String, Object> status = status(file);
    return status.get("dev") + " " + status.get("ino");
  }
}
