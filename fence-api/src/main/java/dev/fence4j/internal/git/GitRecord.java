package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.host.PatternRules;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Region;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * What is needed to disarm a launch's workspaces, also after a crash. It is a file in the launch's
 * folder: {@code fence-git 1}, then entries of a kind's letter and some bytes, each ended by a
 * zero.
 */
final class GitRecord {
  private static final String FORMAT = "fence-git 1";

  /** A workspace, or the git folder of one. */
  private static final char ROOT = 'R';

  /** These three give the launch's access at and beneath a path. */
  private static final char WRITABLE = 'W';

  private static final char READABLE = 'D';
  private static final char HIDDEN = 'H';

  /** The launch has a broker, which appends the next two kinds of entry: see {@code journal.c}. */
  private static final char BROKERED = 'B';

  static final char CHANGED_FOLDER = 'F';
  static final char MOVED_FOLDER = 'M';

  /** The state before a launch with no broker: see {@link Snapshot}. */
  static final char KNOWN = 'K';

  static final char TEXT = 'T';

  /** A file whose entry has git's skip-worktree bit until the launch ends. */
  static final char SKIPPED = 'U';

  /** The object id of such an entry, by which it is found after a {@code git mv}. */
  static final char SKIPPED_OBJECT = 'O';

  /** When the launch began, in milliseconds. It is written last. */
  private static final char STARTED = 'S';

  private static final long COARSE_MILLIS = 2_000;

  private final Map<Character, Set<String>> entries = new HashMap<>();
  private final Map<Path, Character> access = new HashMap<>();
  private Instant started = Instant.MAX;

  /** Only a broker applies these to later files. An audit does without, so they are not written. */
  private PatternRules patterns = PatternRules.NONE;

  /** How much of the file this holds. */
  private long known;

  private GitRecord() {}

  GitRecord(FileRules files, Judging judging) {
    GitRules rules = GitRules.of(files);
    rules.roots().forEach(root -> add(ROOT, FileNames.bytesOf(root)));
    rules.roots().forEach(root -> addAccess(root, files.access(root)));
    for (Region region : files.regions()) {
      if (rules.isInRoot(region.path())) {
        addAccess(region.path(), region.access());
      }
    }
    if (judging == Judging.BY_BROKER) {
      add(BROKERED, "");
      patterns = PatternRules.of(files);
    }
    if (judging != Judging.NEVER) {
      rules.checked().forEach(path -> addAccess(path, Access.WRITE));
    }
  }

  private void addAccess(Path path, Access granted) {
    char kind = granted == Access.WRITE ? WRITABLE : granted == Access.READ ? READABLE : HIDDEN;
    access.put(path, kind);
    add(kind, FileNames.bytesOf(path));
  }

  void add(char kind, String entry) {
    entries.computeIfAbsent(kind, key -> new LinkedHashSet<>()).add(entry);
  }

  Set<String> all(char kind) {
    return entries.getOrDefault(kind, Set.of());
  }

  Set<Path> paths(char kind) {
    return all(kind).stream()
        .map(FileNames::ofBytes)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  void write(Path file) throws IOException {
    // From a file, since the clock that stamps files runs a little behind the JVM's.
    started = Files.getLastModifiedTime(file.resolveSibling("")).toInstant();
    StringBuilder text = new StringBuilder(FORMAT + "\0");
    entries.forEach(
        (kind, all) -> all.forEach(entry -> text.append(kind).append(entry).append('\0')));
    text.append(STARTED).append(started.toEpochMilli()).append('\0');
    Files.writeString(file, text, ISO_8859_1, CREATE_NEW);
    known = text.length();
  }

  /**
   * Takes in what the broker has added to the file since the last call, and returns that part
   * alone; empty if there is none.
   */
  Optional<GitRecord> readMore(Path file) throws IOException {
    GitRecord more = new GitRecord();
    if (Files.size(file) > known) {
      // Not through a channel, which an interrupt would close.
      try (InputStream in = new FileInputStream(file.toFile())) {
        in.skipNBytes(known);
        String text = new String(in.readAllBytes(), ISO_8859_1);
        more.addEntries(text);
        known += text.lastIndexOf('\0') + 1;
      }
    }
    if (hasOverflowed(file)) {
      all(ROOT).forEach(root -> more.add(MOVED_FOLDER, root));
    }
    more.entries.forEach((kind, all) -> all.forEach(entry -> add(kind, entry)));
    return Optional.of(more).filter(part -> !part.entries.isEmpty());
  }

  /** Leaves out a last entry that is not yet whole, and what a power cut has garbled. */
  private void addEntries(String text) {
    String[] all = text.split("\0", -1);
    for (int i = 0; i < all.length - 1; i++) {
      if (!all[i].isEmpty() && isWellFormed(all[i].charAt(0), all[i].substring(1))) {
        add(all[i].charAt(0), all[i].substring(1));
      }
    }
  }

  private static boolean isWellFormed(char kind, String entry) {
    return switch (kind) {
      case ROOT, WRITABLE, READABLE, HIDDEN, CHANGED_FOLDER, MOVED_FOLDER, SKIPPED ->
          entry.startsWith("/");
      case STARTED -> entry.matches("\\d{1,18}");
      case TEXT ->
          entry.matches("[^\n]*\n([A-Za-z0-9+/]{4})*+([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?");
      default -> true;
    };
  }

  /** The broker sets this mode when its list is not whole. */
  private static boolean hasOverflowed(Path file) throws IOException {
    return Files.getPosixFilePermissions(file).contains(PosixFilePermission.OWNER_EXECUTE);
  }

  /** Empty if a later release wrote it, or if it was cut short before the launch began. */
  static Optional<GitRecord> read(Path file) throws IOException {
    GitRecord record = new GitRecord();
    String text = Files.readString(file, ISO_8859_1);
    if (text.startsWith(FORMAT + "\0")) {
      record.addEntries(text.substring(FORMAT.length() + 1));
    }
    for (char kind : new char[] {READABLE, HIDDEN, WRITABLE}) {
      record.paths(kind).forEach(path -> record.access.put(path, kind));
    }
    record
        .all(STARTED)
        .forEach(time -> record.started = Instant.ofEpochMilli(Long.parseLong(time)));
    if (hasOverflowed(file)) {
      record.all(ROOT).forEach(root -> record.add(MOVED_FOLDER, root));
    }
    return Optional.of(record).filter(whole -> !whole.all(STARTED).isEmpty());
  }

  /** The rules as far as an audit needs them. */
  GitRules rules() {
    return new GitRules(paths(ROOT), Set.of(), Set.of(), Map.of());
  }

  boolean isBrokered() {
    return !all(BROKERED).isEmpty();
  }

  boolean listsChanges() {
    return !all(CHANGED_FOLDER).isEmpty() || !all(MOVED_FOLDER).isEmpty();
  }

  Instant started() {
    return started;
  }

  /** Whether the file has been made, changed or moved since the launch began. */
  boolean isRecent(Path file) {
    if (!(GitLayout.status(file).get("ctime") instanceof FileTime changed)) {
      return false;
    }
    // Some file systems keep only whole seconds.
    Instant time = changed.toInstant();
    return !time.plusMillis(
            time.equals(Instant.ofEpochSecond(time.getEpochSecond())) ? COARSE_MILLIS : 0)
        .isBefore(started);
  }

  boolean isWritable(Path path) {
    return accessTo(path) == WRITABLE && patterns.denyOn(path).isEmpty();
  }

  boolean isHidden(Path path) {
    return accessTo(path) == HIDDEN || patterns.limit(path, Access.READ) == Access.NONE;
  }

  /** The denied paths in the workspaces. */
  List<Path> denied() {
    return access.keySet().stream().filter(path -> !isWritable(path)).toList();
  }

  /** Whether nothing at or beneath the folder is writable. */
  boolean isClosed(Path folder) {
    return access.containsKey(folder)
        && access.keySet().stream().noneMatch(path -> path.startsWith(folder) && isWritable(path));
  }

  private char accessTo(Path path) {
    for (Path at = path; at != null; at = at.getParent()) {
      Character kind = access.get(at);
      if (kind != null) {
        return kind;
      }
    }
    return READABLE;
  }
}
