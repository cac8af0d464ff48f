package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.Notice;
import dev.fence4j.internal.git.LeftOutList.Kind;
import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.host.GitIndex;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Keeps git from committing a protected file that a checkout could not change, by marking its entry
 * each time that the index is written.
 *
 * <p>The file itself never changes. An earlier launch can have written any object or ref, so no
 * content is known to be the user's.
 */
final class LeftOutFiles {
  private static final int MAX_COMPARED = 16 << 20;

  /** With a margin, since the clock that stamps files runs a little behind. */
  private static final long NEXT_SECOND_MILLIS = 1_020;

  private final SafeWrites writes;
  private final GitRecord record;
  private final Map<Path, Set<Path>> wantedByCheckout = new HashMap<>();
  private final Map<Path, Notice> notices = new TreeMap<>();

  LeftOutFiles(SafeWrites writes, GitRecord record) {
    this.writes = writes;
    this.record = record;
  }

  void add(Path gitFolder, Path file) {
    wantedByCheckout.computeIfAbsent(gitFolder, key -> new TreeSet<>()).add(file);
  }

  boolean hasAnyIn(Path gitFolder) {
    return wantedByCheckout.containsKey(gitFolder) || GitLayout.has(gitFolder, LeftOutList.NAME);
  }

  Collection<Notice> notices() {
    return notices.values();
  }

  /** The object id of each entry in the index as it is on disk. */
  static Map<String, String> idsIn(Path gitFolder) {
    Map<String, String> ids = new HashMap<>();
    GitLayout.entries(gitFolder.resolve("index"))
        .forEach(entry -> ids.put(entry.name, entry.objectId()));
    return ids;
  }

  /** For after a launch, when no git of its own holds the index. */
  void markOnDisk(Path gitFolder, Map<String, String> earlierIds) throws IOException {
    Path file = gitFolder.resolve("index");
    if (hasAnyIn(gitFolder) && Files.exists(file) && record.isWritable(file)) {
      mark(gitFolder, GitLayout.bytes(file, GitIndex.MAX_BYTES), earlierIds);
    }
  }

  /** Writes the index that has this content, with the marks. */
  void mark(Path gitFolder, byte[] content, Map<String, String> earlierIds) throws IOException {
    Path file = gitFolder.resolve("index");
    Set<Path> wanted = Objects.requireNonNullElse(wantedByCheckout.remove(gitFolder), Set.of());
    LeftOutList list = new LeftOutList(gitFolder, record);
    Set<Path> paths = new TreeSet<>(wanted);
    paths.addAll(list.files.keySet());
    GitIndex index =
        GitIndex.parse(content, GitLayout.hashBytes(gitFolder))
            .filter(parsed -> !parsed.isSplit())
            .orElseThrow(
                () -> new IOException(file + " is split or broken, so check by hand: " + paths));
    Map<String, GitIndex.Entry> entries = new HashMap<>();
    index.entries().forEach(entry -> entries.put(entry.name, entry));
    boolean modes = !GitLayout.setting(gitFolder, "core.filemode").equals("false");
    for (Path path : paths) {
      String name = list.nameOf(path);
      GitIndex.Entry entry = entries.get(name);
      String earlier = earlierIds.get(name);
      Kind was = list.files.remove(path);
      boolean present = Files.isRegularFile(path, NOFOLLOW_LINKS) || Files.isSymbolicLink(path);
      Kind kind = null;
      if (entry != null && entry.isConflicted()) {
        note(path, "has a conflict that git could not write. Check it outside the fence.");
        continue;
      } else if (entry != null
          && was == Kind.REMOVED
          && earlier == null
          && !wanted.contains(path)) {
        // A .gitignore can outrank the line that ignores it.
        index.remove(entry);
        kind = Kind.REMOVED;
      } else if (entry == null) {
        kind = present && (earlier != null || was != null) ? Kind.REMOVED : null;
      } else if (present
          && holds(path, entry.objectId(), index)
          && (!modes || hasModeOf(path, entry))) {
        entry.skipWorktree(false);
      } else {
        boolean edited =
            present
                && earlier != null
                && !entry.skipsWorktree()
                && !record.isHidden(path)
                && !holds(path, earlier, index);
        kind = was == Kind.EDITED || (was == null && edited) ? Kind.EDITED : Kind.SKIPPED;
        entry.skipWorktree(kind == Kind.SKIPPED);
        // git would otherwise refuse the next checkout, for the file's "local changes".
        if (present) {
          entry.setStatus(GitLayout.status(path));
          awaitNextSecond(Files.getLastModifiedTime(path, NOFOLLOW_LINKS).toInstant());
        }
      }
      if (kind == null) {
        notices.remove(path);
      } else {
        list.files.put(path, kind);
        if (wanted.contains(path)) {
          note(path, advice(kind, path, present));
        }
      }
    }
    writes.replace(file, index.toBytes());
    list.save(writes);
  }

  private static String advice(Kind kind, Path path, boolean present) {
    Path tree = GitLayout.treeOf(path).orElse(path);
    String git = "git -C " + Text.shellWord(tree.toString());
    String name = Text.shellWord(tree.relativize(path).toString());
    String word = Text.shellWord(path.toString());
    return switch (kind) {
      case REMOVED ->
          "was not removed by the checkout. Remove it, and its line in git's info/exclude.";
      case EDITED ->
          "keeps your own edit, which git meant to replace and no longer shows. See it again with:"
              + " touch "
              + word;
      case SKIPPED ->
          "was left out of the checkout, and git now skips it. Review it, then get it with: "
              + (present ? "mv %1$s %1$s.old && ".formatted(word) : "")
              + "%1$s update-index --no-skip-worktree %2$s && %1$s checkout -- %2$s"
                  .formatted(git, name);
    };
  }

  /** git compares the content of a file that is no older than the index, in whole seconds. */
  private static void awaitNextSecond(Instant modified) throws IOException {
    Instant next = modified.truncatedTo(ChronoUnit.SECONDS).plusMillis(NEXT_SECOND_MILLIS);
    long millis = Duration.between(Instant.now(), next).toMillis();
    if (millis > 0 && millis <= NEXT_SECOND_MILLIS) {
      Waits.poll(Duration.ofMillis(millis), () -> false);
    }
  }

  /** A hidden file is not compared, or the child could test guesses at its content. */
  private boolean holds(Path file, String objectId, GitIndex index) throws IOException {
    Path folder = file.resolveSibling("");
    if (record.isHidden(file) || !RealPaths.asFarAsItExists(folder).equals(folder)) {
      return false;
    }
    String text =
        Files.isSymbolicLink(file)
            ? FileNames.bytesOf(Files.readSymbolicLink(file))
            : new String(GitLayout.bytes(file, MAX_COMPARED), ISO_8859_1);
    // A checkout may have changed the line endings.
    return Stream.of(text, text.replace("\r\n", "\n"))
        .anyMatch(each -> index.idOfBlob(each.getBytes(ISO_8859_1)).equals(objectId));
  }

  private static boolean hasModeOf(Path file, GitIndex.Entry entry) {
    return Files.isSymbolicLink(file) || Files.isExecutable(file) == entry.isExecutable();
  }

  private void note(Path path, String what) {
    notices.put(
        path,
        Notice.of(Notice.LEFT_OUT, path, "The protected file " + Text.quoted(path) + " " + what));
  }
}
