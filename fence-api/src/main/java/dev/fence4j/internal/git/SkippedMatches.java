package dev.fence4j.internal.git;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.host.GitIndex;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Sets git's skip-worktree bit, while a launch runs, on each tracked file that a pattern hides and
 * that git would try to read. {@code git commit -a} would otherwise fail.
 *
 * <p>Not assume-unchanged: with that bit, the user's own {@code git stash} would overwrite an edit.
 */
final class SkippedMatches {
  private final GitRecord record;
  private final SafeWrites writes;

  SkippedMatches(GitRecord record, SafeWrites writes) {
    this.record = record;
    this.writes = writes;
  }

  /** Adds the files that need the bit to the record, so that it is cleared after a crash too. */
  void choose(Collection<Path> hidden, Map<List<Object>, String> cache) {
    for (Map.Entry<Path, Set<String>> each : namesByTree(hidden).entrySet()) {
      Path tree = each.getKey();
      indexOf(tree).ifPresent(index -> choose(tree, index, each.getValue(), cache));
    }
  }

  private void choose(Path tree, Path index, Set<String> names, Map<List<Object>, String> cache) {
    Map<String, Object> status = GitLayout.status(index);
    String tracked = cache.computeIfAbsent(List.of(status, names), key -> tracked(index, names));
    for (String entry : tracked.isEmpty() ? new String[0] : tracked.split("\0", -1)) {
      String[] fields = entry.split(" ", 3);
      Path file = GitLayout.beneath(tree, fields[2]);
      Map<String, Object> now = GitLayout.status(file);
      // git skips a file only if its status is as recorded and it is older than the index. Without
      // a broker, a mount hides the file, and so changes that status.
      boolean isTrusted =
          record.isBrokered()
              && GitIndex.stampOf(now).equals(fields[0])
              && secondOf(now) < secondOf(status);
      if (!isTrusted && !now.isEmpty() && FileNames.canSpell(file) && record.isHidden(file)) {
        record.add(GitRecord.SKIPPED, FileNames.bytesOf(file));
        record.add(GitRecord.SKIPPED_OBJECT, fields[1]);
      }
    }
  }

  private static long secondOf(Map<String, Object> status) {
    return status.get("lastModifiedTime") instanceof FileTime time
        ? time.toInstant().getEpochSecond()
        : 0;
  }

  /**
   * The stamp, object id and name of each entry at or beneath the names. The user's own marks stay.
   */
  private static String tracked(Path index, Set<String> names) {
    List<String> found = new ArrayList<>();
    for (GitIndex.Entry entry : GitLayout.entries(index)) {
      if (!entry.isAssumedUnchanged() && !entry.skipsWorktree() && isAtOrIn(entry.name, names)) {
        found.add(entry.stamp() + " " + entry.objectId() + " " + entry.name);
      }
    }
    return String.join("\0", found);
  }

  private static boolean isAtOrIn(String name, Set<String> names) {
    for (int end = name.length(); end > 0; end = name.lastIndexOf('/', end - 1)) {
      if (names.contains(name.substring(0, end))) {
        return true;
      }
    }
    return false;
  }

  /** A failure only costs git's convenience, so the launch goes on. */
  void set() {
    try {
      mark(true);
    } catch (IOException e) {
      Log.warn("git may fail on a hidden file, which could not be marked: " + Text.quoted(e));
    }
  }

  void clear() throws IOException {
    try {
      mark(false);
    } catch (IOException e) {
      throw new IOException(
          "git may still skip hidden files. Run git update-index"
              + " --no-skip-worktree on "
              + Text.quoted(record.paths(GitRecord.SKIPPED)),
          e);
    }
  }

  private void mark(boolean skip) throws IOException {
    Set<Path> files = record.paths(GitRecord.SKIPPED);
    for (Map.Entry<Path, Set<String>> each : namesByTree(files).entrySet()) {
      for (Path file : indexOf(each.getKey()).stream().toList()) {
        writes.rewriteIndex(file, () -> marked(file, each.getValue(), skip));
      }
    }
  }

  private byte[] marked(Path file, Set<String> names, boolean skip) throws IOException {
    GitIndex index =
        GitLayout.index(file)
            .filter(parsed -> !parsed.isSplit())
            .orElseThrow(() -> new IOException(file + " is split or broken"));
    // A checkout that left the file out has given it the same bit, and that one must last.
    LeftOutList leftOut = new LeftOutList(file.resolveSibling(""), record);
    Set<String> lasting =
        leftOut.files.keySet().stream().map(leftOut::nameOf).collect(Collectors.toSet());
    boolean hasMoved =
        !skip
            && index.entries().stream().filter(entry -> names.contains(entry.name)).count()
                < names.size();
    for (GitIndex.Entry entry : index.entries()) {
      boolean isOurs =
          names.contains(entry.name)
              || (hasMoved && record.all(GitRecord.SKIPPED_OBJECT).contains(entry.objectId()));
      if (isOurs && (skip || !lasting.contains(entry.name))) {
        entry.skipWorktree(skip);
      }
    }
    return index.toBytes();
  }

  private static Map<Path, Set<String>> namesByTree(Collection<Path> files) {
    Map<Path, Set<String>> names = new TreeMap<>();
    for (Path file : files) {
      GitLayout.treeOf(file)
          .ifPresent(
              tree ->
                  names
                      .computeIfAbsent(tree, key -> new HashSet<>())
                      .add(LeftOutList.nameIn(tree, file)));
    }
    return names;
  }

  private Optional<Path> indexOf(Path tree) {
    return GitLayout.pointerTarget(tree.resolve(".git"))
        .map(folder -> folder.resolve("index"))
        .filter(index -> record.isWritable(index) && Files.isRegularFile(index, NOFOLLOW_LINKS));
  }
}
