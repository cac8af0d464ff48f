package dev.fence4j.agent;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The lanes of one repository that are live, or were while another was. */
record Siblings(LaneNotes notes) {
  private static final String KIND = "lane";
  private static final String NO_HEAD = "-";

  /** Two JVMs can work out one process's start a second apart. */
  private static final long START_SLACK_MILLIS = 2_000;

  /**
   * One lane's note.
   *
   * @param left when it closed; unknown for one that is live, or whose host was killed
   * @param lastHead where it left its branch
   */
  record Entry(
      String branch, boolean live, long joined, Optional<Long> left, Optional<String> lastHead) {}

  /** The notes at a launch's start, and on either side of reading the refs at its end. */
  record Excuses(Map<Path, Entry> atStart, Map<Path, Entry> atEnd, Map<Path, Entry> latest) {
    boolean cover(String ref, String value) {
      return latest.entrySet().stream()
          .filter(note -> note.getValue().branch().equals(ref))
          .anyMatch(note -> couldHaveSet(note.getKey(), value));
    }

    private boolean couldHaveSet(Path note, String value) {
      Entry first = atStart.get(note);
      Entry last = atEnd.get(note);
      // One that closed during the launch excuses only the head that it left.
      return (first == null || first.live())
          && (last == null || last.lastHead().map(value::equals).orElse(true));
    }
  }

  Path join(String branch) throws IOException {
    ProcessHandle self = ProcessHandle.current();
    return notes.create(KIND, List.of(branch, "" + self.pid(), "" + startOf(self), "" + now()));
  }

  /** Records the end, and removes each note that no live lane can still need. */
  void leave(Path note, Optional<String> head) throws IOException {
    notes.append(note, List.of("" + now(), head.orElse(NO_HEAD)));
    Map<Path, Entry> all = read();
    long oldestLive =
        all.values().stream()
            .filter(Entry::live)
            .mapToLong(Entry::joined)
            .min()
            .orElse(Long.MAX_VALUE);
    for (Map.Entry<Path, Entry> other : all.entrySet()) {
      Entry entry = other.getValue();
      if (!entry.live() && entry.left().orElseGet(Siblings::now) < oldestLive) {
        notes.delete(other.getKey());
      }
    }
  }

  Map<Path, Entry> read() throws IOException {
    Map<Path, Entry> entries = new HashMap<>();
    for (Map.Entry<Path, List<String>> note : notes.read(KIND).entrySet()) {
      try {
        entries.put(note.getKey(), parse(note.getValue()));
      } catch (NumberFormatException | IndexOutOfBoundsException damaged) {
        // It excuses nothing.
      }
    }
    return entries;
  }

  private static Entry parse(List<String> lines) {
    long joined = Long.parseLong(lines.get(3));
    if (lines.size() > 5) {
      Optional<Long> left = Optional.of(Long.parseLong(lines.get(4)));
      return new Entry(lines.get(0), false, joined, left, Optional.of(lines.get(5)));
    }
    long start = Long.parseLong(lines.get(2));
    boolean live =
        ProcessHandle.of(Long.parseLong(lines.get(1)))
            .filter(host -> Math.abs(startOf(host) - start) <= START_SLACK_MILLIS)
            .isPresent();
    return new Entry(lines.get(0), live, joined, Optional.empty(), Optional.empty());
  }

  private static long startOf(ProcessHandle process) {
    return process.info().startInstant().orElse(Instant.EPOCH).toEpochMilli();
  }

  private static long now() {
    return System.currentTimeMillis();
  }
}
