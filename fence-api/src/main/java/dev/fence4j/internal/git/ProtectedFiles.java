package dev.fence4j.internal.git;

import dev.fence4j.Notice;
import dev.fence4j.internal.host.GitIndex;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * For a backend with no broker, where git meets a protected file's refusal and goes on. Compares
 * the index's entries for such files before and after the launch, and looks through its commits.
 */
final class ProtectedFiles {
  private static final String ENTRIES = "protected entries";

  private final GitRecord record;
  private final Path tree;
  private final Path gitFolder;
  private final List<String> denied;

  ProtectedFiles(GitRecord record, Path tree, Path gitFolder) {
    this.record = record;
    this.tree = tree;
    this.gitFolder = gitFolder;
    denied =
        record.denied().stream()
            .filter(
                path -> path.startsWith(tree) && !path.startsWith(gitFolder) && !path.equals(tree))
            .map(path -> LeftOutList.nameIn(tree, path))
            .toList();
  }

  /** Call it before the launch. */
  void keepIn(Snapshot snapshot, Map<List<Object>, String> cache) {
    Path index = gitFolder.resolve("index");
    if (!denied.isEmpty()) {
      snapshot.keep(
          gitFolder,
          ENTRIES,
          cache.computeIfAbsent(List.of(GitLayout.status(index), denied), key -> entries()));
    }
  }

  /** Each entry's id and name. */
  private String entries() {
    StringBuilder text = new StringBuilder();
    for (GitIndex.Entry entry : GitLayout.entries(gitFolder.resolve("index"))) {
      for (String name : denied) {
        if (entry.name.startsWith(name)
            && (entry.name.length() == name.length() || entry.name.charAt(name.length()) == '/')) {
          text.append(entry.objectId()).append(' ').append(entry.name).append('\0');
        }
      }
    }
    return text.toString();
  }

  /**
   * Marks the files whose entries the launch changed, and returns a notice for each commit of one.
   */
  List<Notice> compare(Snapshot snapshot, LeftOutFiles leftOut, Supplier<Optional<Path>> git)
      throws IOException {
    if (denied.isEmpty() || !snapshot.wrote(gitFolder.resolve("index"), gitFolder)) {
      return List.of();
    }
    Set<String> before = split(snapshot.earlier(gitFolder, ENTRIES).orElse(""));
    Set<String> after = split(entries());
    for (String entry : Stream.concat(before.stream(), after.stream()).toList()) {
      Path file = GitLayout.beneath(tree, entry.substring(entry.indexOf(' ') + 1));
      // The user's own git may have changed both the entry and the file.
      if (before.contains(entry) != after.contains(entry)
          && !(Files.isRegularFile(file) && record.isRecent(file))) {
        leftOut.add(gitFolder, file);
      }
    }
    Map<String, String> earlierIds = new HashMap<>();
    before.forEach(
        entry ->
            earlierIds.put(
                entry.substring(entry.indexOf(' ') + 1), entry.substring(0, entry.indexOf(' '))));
    Set<Path> leftBefore = Set.copyOf(new LeftOutList(gitFolder, record).files.keySet());
    leftOut.markOnDisk(gitFolder, earlierIds);
    Optional<Path> program =
        record.isRecent(gitFolder.resolve("COMMIT_EDITMSG")) ? git.get() : Optional.empty();
    return program.isPresent()
        ? commits(new GitQuery(program.get()), before, leftBefore)
        : List.of();
  }

  private static Set<String> split(String entries) {
    return Stream.of(entries.split("\0", -1))
        .filter(entry -> !entry.isEmpty())
        .collect(Collectors.toSet());
  }

  /**
   * Finds the launch's commits that change a protected file. Such a commit has the content that the
   * file had at the start, or lacks a file that was hidden or absent.
   */
  private List<Notice> commits(GitQuery git, Set<String> before, Set<Path> leftBefore)
      throws IOException {
    long since = record.started().getEpochSecond();
    String commits =
        git.run(
                gitFolder,
                "",
                "rev-list",
                "--all",
                "--reflog",
                "--no-merges",
                "--max-age=" + since,
                "--format=%at %H")
            .lines()
            .map(line -> line.split(" ", -1))
            // A rebase keeps the author's time. An older time means that the launch is not the
            // author.
            .filter(fields -> fields[0].matches("\\d{1,18}") && Long.parseLong(fields[0]) >= since)
            .map(fields -> fields[1] + "\n")
            .collect(Collectors.joining());
    Iterator<String> words =
        List.of(
                git.run(gitFolder, commits, "diff-tree", "--stdin", "-r", "-z", "--no-renames")
                    .split("\0", -1))
            .iterator();
    List<Notice> notices = new ArrayList<>();
    String commit = "";
    while (words.hasNext()) {
      String word = words.next();
      if (!word.startsWith(":")) {
        commit = word;
        continue;
      }
      String name = words.next();
      Path file = GitLayout.beneath(tree, name);
      String[] change = word.split(" ", -1);
      boolean unedited =
          change[4].equals("D")
              || leftBefore.contains(file)
              || before.contains(change[3] + " " + name);
      if (unedited && !record.isWritable(file)) {
        String text =
            "The commit %s changes the protected file %s, which the launch could not edit. It"
                + " probably undoes a checkout's change: review it.";
        notices.add(Notice.of(Notice.COMMITTED, file, text.formatted(commit, Text.quoted(file))));
      }
    }
    return notices;
  }
}
