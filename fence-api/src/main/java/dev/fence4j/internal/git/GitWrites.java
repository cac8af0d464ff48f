package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.Event;
import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Decides, during a launch, what becomes of each write to a file of git's that is judged by
 * content.
 */
final class GitWrites {
  private static final int MAX_LEFT_OUT = 100_000;

  /** What is in a folder that is about to become a git folder may all be the launch's. */
  private static final Authorship EVERYTHING =
      new Authorship() {
        @Override
        public boolean wrote(Path file, Path top) {
          return true;
        }

        @Override
        public boolean moved(Path folder) {
          return false;
        }
      };

  private final GitRules rules;
  private final GitRecord record;
  private final Consumer<Event> events;
  private final SafeWrites writes;
  private final Disarmer disarmer;
  private final LeftOutFiles leftOut;

  /** The git folders that the launch has made, and the remotes that each of the others had. */
  private final Set<String> made = new HashSet<>();

  private final Map<String, Set<String>> remotes = new HashMap<>();
  private int leftOutCount;

  GitWrites(
      GitRules rules,
      GitRecord record,
      Consumer<Event> events,
      Disarmer disarmer,
      LeftOutFiles leftOut) {
    this.rules = rules;
    this.record = record;
    this.events = events;
    this.disarmer = disarmer;
    this.leftOut = leftOut;
    writes = new SafeWrites(rules.roots());
  }

  /**
   * Makes a folder safe to become a git folder. False if that would change what was there before.
   */
  boolean adopt(Path folder, Optional<Path> indexLock) throws IOException {
    try (FolderWalk walk = new FolderWalk(FolderWalk.newListings(), record::isWritable)) {
      Inspection inspection = new Inspection(rules, EVERYTHING, walk);
      inspection.gitFolder(folder);
      for (Inspection.Finding finding : inspection.findings) {
        if (!record.isWritable(finding.file())
            || (!finding.danger().isEmpty() && !record.isRecent(finding.file()))) {
          return refuse(
              folder,
              "git would take this folder for a repository, and obey "
                  + Text.quoted(finding.file()));
        }
      }
      int failures = disarmer.failures.size();
      disarmer.disarm(inspection.findings, walk);
      // A checkout is making a tracked repository, such as a test's.
      indexLock.ifPresent(lock -> inspection.findings.forEach(each -> leaveOut(each.file(), lock)));
      made.add(GitLayout.identity(folder));
      return disarmer.failures.size() == failures;
    }
  }

  boolean leaveOut(Path file, Path indexLock) {
    if (++leftOutCount <= MAX_LEFT_OUT) {
      leftOut.add(indexLock.resolveSibling(""), file);
    }
    return leftOutCount <= MAX_LEFT_OUT;
  }

  boolean isLeftToBroker(Path file) {
    return file.endsWith("index") && !leftOut.hasAnyIn(file.resolveSibling(""));
  }

  /** Returns whether the write is to count as done. */
  boolean write(Path file, byte[] content) throws IOException {
    Path folder = file.resolveSibling("");
    String name = String.valueOf(file.getFileName());
    if (!record.isWritable(file)) {
      return refuse(file, "the policy denies it");
    } else if (name.equals("index")) {
      leftOut.mark(folder, content, LeftOutFiles.idsIn(folder));
      return true;
    } else if (content.length > GitLayout.MAX_TEXT) {
      return refuse(file, "it is longer than 1 MiB");
    }
    String text = new String(content, ISO_8859_1);
    if (Inspection.SETTINGS.contains(name)) {
      return settings(file, text);
    } else if (LfsHooks.isOne(file, text)
        && (!Files.exists(file, NOFOLLOW_LINKS) || LfsHooks.isAt(file))) {
      writes.replaceProgram(file, text);
      return true;
    } else if (name.equals("commondir")
        && GitLayout.isWorktreeEntry(folder)
        && adopt(folder, Optional.empty())) {
      writes.replace(file, "../..\n");
      return true;
    } else if (name.equals(".git")
        && GitLayout.pointerTarget(file, text).stream().allMatch(rules::isInRoot)) {
      writes.replace(file, text);
      return true;
    }
    return refuse(file, "it would lead git to hooks and settings that are not checked");
  }

  private boolean settings(Path file, String wanted) throws IOException {
    Path folder = file.resolveSibling("");
    String before = writes.read(file);
    String identity = GitLayout.identity(folder);
    boolean isNew =
        made.contains(identity) || !GitLayout.has(GitLayout.commonFolder(folder), "config");
    Set<String> kept =
        isNew ? Set.of() : remotes.computeIfAbsent(identity, key -> remotesOf(folder));
    Optional<ConfigChange> change =
        ConfigChange.of(before, wanted, new AllowedSettings(folder, rules, isNew), kept);
    if (change.isEmpty()) {
      return refuse(file, "it is not a well-formed git configuration");
    }
    // This fails the command, which would otherwise go on to use the wrong remote.
    if (change.get().dropped().stream()
        .anyMatch(key -> key.matches("(?s)remote\\..*\\.(push)?url"))) {
      return refuse(file, "a remote keeps the URL that it had, and a new one needs a plain URL");
    }
    for (String key : change.get().dropped()) {
      String why =
          "a launch may not change this setting in "
              + Text.quoted(file)
              + "; set it outside the fence";
      String text = new String(key.getBytes(ISO_8859_1), UTF_8);
      events.accept(Event.builder(Event.GIT_SETTING, text, Event.Source.KERNEL).rule(why).build());
    }
    if (!change.get().text().equals(before) || !Files.exists(file)) {
      writes.replace(file, change.get().text());
    }
    return true;
  }

  private static Set<String> remotesOf(Path gitFolder) {
    Set<String> keys =
        new HashSet<>(
            ConfigChange.remotesIn(
                GitLayout.read(GitLayout.commonFolder(gitFolder).resolve("config"))));
    keys.addAll(ConfigChange.remotesIn(GitLayout.read(gitFolder.resolve("config.worktree"))));
    return keys;
  }

  /** Reports a refused write, and returns false for the caller to pass on. */
  boolean refuse(Path file, String why) {
    events.accept(
        Event.builder(Event.WRITE, file.toString(), Event.Source.KERNEL).rule(why).build());
    return false;
  }
}
