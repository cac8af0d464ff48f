package dev.fence4j.agent.internal.git;

import dev.fence4j.internal.host.ProcessLock;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * The lanes of one repository that are open, or were open at the same time as one that still is.
 *
 * <p>A lane has a note for each of its branches, with the branch, the name of its lock file and the
 * time when it opened. Closing appends the time and the branch's head. The lock is on a second
 * file, because this JVM reads the note, which would drop a lock on it.
 */
record Siblings(LaneNotes notes) {
  private static final String KIND = "lane";

  /**
   * One lane's note.
   *
   * @param closed when it closed; empty if it is open, or if its host was killed
   * @param lastHead where it left its branch
   */
  record Entry(
      String branch,
      Path lock,
      boolean live,
      long opened,
      Optional<Long> closed,
      Optional<String> lastHead) {}

  record Member(Path lock, Closeable leave) {}

  /** Marks the branch as a live lane's until the member leaves or this JVM ends. */
  Member join(String branch, Refs refs) throws IOException {
    Path file = notes.create("lock", List.of(branch));
    ProcessLock lock =
        ProcessLock.tryAcquire(file).orElseThrow(() -> new IOException(file + " is locked"));
    Closeable unlock =
        () -> {
          try (lock) {
            notes.delete(file);
          }
        };
    try {
      Path note = notes.create(KIND, List.of(branch, "" + file.getFileName(), "" + now()));
      Closeable leave =
          () -> {
            try (unlock) {
              notes.append(note, List.of("" + now(), refs.commit(branch).orElse("-")));
            }
            removeUnneeded();
          };
      return new Member(file, leave);
    } catch (IOException e) {
      unlock.close();
      throw e;
    }
  }

  /** Removes the notes of lanes that closed before every live lane opened. */
  private void removeUnneeded() throws IOException {
    Map<Path, Entry> all = read();
    LongStream openedAt = all.values().stream().filter(Entry::live).mapToLong(Entry::opened);
    long oldestLive = openedAt.min().orElse(Long.MAX_VALUE);
    for (Map.Entry<Path, Entry> note : all.entrySet()) {
      Entry entry = note.getValue();
      if (!entry.live() && entry.closed().orElseGet(Siblings::now) < oldestLive) {
        notes.delete(entry.lock());
        notes.delete(note.getKey());
      }
    }
  }

  Map<Path, Entry> read() throws IOException {
    Map<Path, Entry> entries = new HashMap<>();
    for (Map.Entry<Path, List<String>> note : notes.read(KIND).entrySet()) {
      try {
        entries.put(note.getKey(), parse(note.getKey(), note.getValue()));
      } catch (IllegalArgumentException | IndexOutOfBoundsException damaged) {
        // Without its note, a lane's changes are reported as moved refs.
      }
    }
    return entries;
  }

  private static Entry parse(Path note, List<String> lines) throws IOException {
    if (!lines.get(1).matches("[\\w-]+\\.lock")) {
      throw new IllegalArgumentException("not the name of a lock file");
    }
    Path lock = note.resolveSibling(lines.get(1));
    long opened = Long.parseLong(lines.get(2));
    // Closing appends the fourth and fifth lines.
    if (lines.size() <= 4) {
      boolean live = ProcessLock.isHeld(lock);
      return new Entry(lines.get(0), lock, live, opened, Optional.empty(), Optional.empty());
    }
    Optional<Long> closed = Optional.of(Long.parseLong(lines.get(3)));
    return new Entry(lines.get(0), lock, false, opened, closed, Optional.of(lines.get(4)));
  }

  private static long now() {
    return System.currentTimeMillis();
  }
}
