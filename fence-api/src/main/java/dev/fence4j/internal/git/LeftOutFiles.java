package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.Notice;
import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.host.GitIndex;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Keeps git from committing a protected file that a checkout could not change. Its entry gets the
 * skip-worktree bit; if the checkout removed its entry, the file is ignored.
 *
 * <p>The file itself never changes. An earlier launch can have written any object or ref, so no
 * content is known to be the user's.
 */
final class LeftOutFiles {
  private static final String MARK =
      "# Fence: a checkout removed this protected file, which stayed";
  private static final int MAX_COMPARED = 16 << 20;

  /** With a margin, since the clock that stamps files runs a little behind. */
  private static final long NEXT_SECOND_MILLIS = 1_020;

  private final SafeWrites writes;
  private final Predicate<Path> isHidden;
  private final Map<Path, Set<Path>> byIndex = new HashMap<>();
  private final Map<Path, Notice> notices = new TreeMap<>();

  LeftOutFiles(SafeWrites writes, Predicate<Path> isHidden) {
    this.writes = writes;
    this.isHidden = isHidden;
  }

  void add(Path gitFolder, Path file) {
    byIndex.computeIfAbsent(gitFolder, key -> new TreeSet<>()).add(file);
  }

  boolean hasAnyIn(Path gitFolder) {
    return !byIndex.getOrDefault(gitFolder, Set.of()).isEmpty();
  }

  Collection<Notice> notices() {
    return notices.values();
  }

  /** For after a launch, when no git of its own holds the index. */
  void markOnDisk(Path gitFolder) throws IOException {
    Path file = gitFolder.resolve("index");
    if (hasAnyIn(gitFolder) && Files.exists(file)) {
      mark(gitFolder, GitLayout.bytes(file, GitIndex.MAX_BYTES));
    }
  }

  /** Writes the index that has this content, with the marks. */
  void mark(Path gitFolder, byte[] content) throws IOException {
    Path file = gitFolder.resolve("index");
    Set<Path> files = byIndex.getOrDefault(gitFolder, new TreeSet<>());
    GitIndex index =
        GitIndex.parse(content, GitLayout.hashBytes(gitFolder))
            .filter(parsed -> !parsed.isSplit())
            .orElseThrow(
                () -> new IOException(file + " is split or broken, so check by hand: " + files));
    Map<String, GitIndex.Entry> entries = new HashMap<>();
    index.entries().forEach(entry -> entries.put(entry.name, entry));
    Map<String, Boolean> ignored = new LinkedHashMap<>();
    for (Path path : List.copyOf(files)) {
      Path tree = GitLayout.treeOf(path).orElse(gitFolder);
      String name = nameIn(tree, path);
      GitIndex.Entry entry = entries.get(name);
      boolean present = Files.isRegularFile(path, NOFOLLOW_LINKS) || Files.isSymbolicLink(path);
      ignored.put(name, entry == null && present);
      String git = "git -C " + Text.shellWord(tree.toString());
      String word = Text.shellWord(tree.relativize(path).toString());
      if (entry != null && entry.isConflicted()) {
        files.remove(path);
        note(path, "has a conflict that git could not write. Check it outside the fence.");
      } else if (entry == null ? !present : present && matches(index, entry, path)) {
        Optional.ofNullable(entry).ifPresent(same -> same.skipWorktree(false));
        files.remove(path);
        notices.remove(path);
      } else if (entry == null) {
        note(path, "was not removed by the checkout. git ignores it until you remove it.");
      } else {
        entry.skipWorktree(true);
        // git would otherwise refuse the next checkout, for the file's "local changes".
        if (present) {
          entry.setStatus(GitLayout.status(path));
          awaitNextSecond(Files.getLastModifiedTime(path, NOFOLLOW_LINKS).toInstant());
        }
        note(
            path,
            "was left out of the checkout, and git now skips it. Review it, then get it with: "
                + (present ? "rm " + Text.shellWord(path.toString()) + " && " : "")
                + "%1$s update-index --no-skip-worktree %2$s && %1$s checkout -- %2$s"
                    .formatted(git, word));
      }
    }
    writes.replace(file, index.toBytes());
    ignore(GitLayout.commonFolder(gitFolder), ignored);
  }

  /** git compares the content of a file that is no older than the index, in whole seconds. */
  private static void awaitNextSecond(Instant modified) throws IOException {
    Instant next = modified.truncatedTo(ChronoUnit.SECONDS).plusMillis(NEXT_SECOND_MILLIS);
    long millis = Duration.between(Instant.now(), next).toMillis();
    if (millis > 0 && millis <= NEXT_SECOND_MILLIS) {
      Waits.poll(Duration.ofMillis(millis), () -> false);
    }
  }

  /** The name that a file has in the index, one byte in each character. */
  static String nameIn(Path tree, Path file) {
    String uri = tree.toUri().relativize(file.toUri()).getRawPath().replaceFirst("/$", "");
    return URLDecoder.decode(uri.replace("+", "%2B"), ISO_8859_1);
  }

  /** A hidden file is not compared, or the child could test guesses at its content. */
  boolean matches(GitIndex index, GitIndex.Entry entry, Path file) throws IOException {
    return !isHidden.test(file) && index.idOfBlob(contentOf(file)).equals(entry.objectId());
  }

  static byte[] contentOf(Path file) throws IOException {
    return Files.isSymbolicLink(file)
        ? FileNames.bytesOf(Files.readSymbolicLink(file)).getBytes(ISO_8859_1)
        : GitLayout.bytes(file, MAX_COMPARED);
  }

  private void note(Path path, String what) {
    notices.put(
        path,
        Notice.of(Notice.LEFT_OUT, path, "The protected file " + Text.quoted(path) + " " + what));
  }

  private void ignore(Path common, Map<String, Boolean> names) throws IOException {
    Path file = common.resolve("info/exclude");
    // Through a link, this would copy some other file to where the child can read it.
    String before = RealPaths.asFarAsItExists(file).equals(file) ? GitLayout.read(file) : "";
    String text = before;
    for (Map.Entry<String, Boolean> name : names.entrySet()) {
      String pattern = name.getKey().replaceAll("[\\\\*?\\[ ]", "\\\\$0").replaceAll("[\r\n]", "?");
      String lines = MARK + "\n/" + pattern + "\n";
      text = text.replace(lines, "");
      if (name.getValue()) {
        text += (text.isEmpty() || text.endsWith("\n") ? "" : "\n") + lines;
      }
    }
    if (!text.equals(before) && before.length() <= GitLayout.MAX_TEXT) {
      if (!GitLayout.has(common, "info")) {
        Files.createDirectory(common.resolve("info"));
      }
      writes.replace(file, text);
    }
  }
}
