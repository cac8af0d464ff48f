package dev.fence4j.undo.internal.store;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.undo.internal.store.Claims.Claim;
import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Hash;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Removes the checkpoints that are too old or do not fit, and the contents that no other needs. */
public final class Pruner {
  private static final int BLOCK_BYTES = 4_096;
  private static final Duration DAY = Duration.ofDays(1);

  /** Others wait while pruning does, so it gives up soon and is tried after the next checkpoint. */
  private static final Duration FOR_OTHERS = Duration.ofSeconds(1);

  private final Store store;
  private final Duration maxAge;
  private final long maxSize;

  /** One line for each checkpoint since the last pruning, with the bytes that it added. */
  private final Path growth;

  /** The size that the last pruning left. The file's time is when that was. */
  private final Path pruned;

  public Pruner(Store store, Duration maxAge, long maxSize) {
    this.store = store;
    this.maxAge = maxAge;
    this.maxSize = maxSize;
    growth = store.folder.resolve("growth");
    pruned = store.folder.resolve("pruned");
  }

  static long onDisk(long size) {
    return (size / BLOCK_BYTES + 1) * BLOCK_BYTES;
  }

  public void noteGrowth(long bytes) throws IOException {
    if (bytes > 0) {
      Files.writeString(growth, bytes + "\n", CREATE, APPEND);
    }
  }

  /**
   * Pruning reads every listing, so it is due only daily, or when the store has outgrown its size.
   */
  public boolean isDue() throws IOException {
    if (!Files.exists(pruned)) {
      store.contents.replace(pruned, "0\n");
    }
    Duration since = Duration.between(Files.getLastModifiedTime(pruned).toInstant(), Instant.now());
    long grown = sumOf(growth);
    return since.compareTo(DAY) > 0
        || since.compareTo(maxAge) > 0
        || (grown > maxSize / 16 && sumOf(pruned) + grown > maxSize);
  }

  private static long sumOf(Path file) throws IOException {
    String text = Files.exists(file) ? new String(Files.readAllBytes(file), US_ASCII) : "";
    return text.lines().filter(line -> line.matches("\\d{1,18}")).mapToLong(Long::parseLong).sum();
  }

  /** Prunes unless others are using the store. The checkpoints with these ids stay. */
  public void prune(Set<String> needed) throws IOException {
    try (Claim claim = store.claims.claim(Store.PRUNING)) {
      if (!store.claims.isClaimed(Store.PRUNING, claim)
          && Waits.poll(FOR_OTHERS, () -> !store.claims.isClaimed(Store.USING, claim))) {
        Marks marks = new Marks();
        removeRecords(needed, marks);
        store.contents.replace(pruned, removeContents(marks) + "\n");
        store.contents.replace(growth, "");
      }
    }
  }

  private void removeRecords(Set<String> needed, Marks kept) throws IOException {
    Set<String> spared = new HashSet<>(needed);
    for (Saved newest : store.records.newestOfEach()) {
      // Its launch may still be running, or be the one that the user is about to undo.
      if (!isOlder(newest.id(), DAY) && !isOlder(newest.id(), maxAge)) {
        spared.addAll(List.of(newest.id(), newest.follows()));
      }
    }
    List<Path> files = new ArrayList<>();
    for (Path folder : Store.list(store.records.folder)) {
      files.addAll(Records.filesIn(folder));
    }
    files.sort(
        Comparator.comparing((Path file) -> spared.contains(Records.idOf(file)))
            .thenComparing(Records::idOf)
            .reversed());
    // Counted apart from what is kept, since it also has the first checkpoint that did not fit.
    Marks counted = new Marks();
    for (Path file : files) {
      String id = Records.idOf(file);
      Optional<Saved> saved = Records.readIfSound(file);
      if (saved.isPresent() && counted.bytes <= maxSize) {
        counted.add(saved.orElseThrow().root());
      }
      if (!spared.contains(id) && (isOlder(id, maxAge) || counted.bytes > maxSize)) {
        Files.deleteIfExists(file);
      } else if (saved.isPresent()) {
        kept.add(saved.orElseThrow().root());
      }
    }
    for (Path folder : Store.list(store.records.folder)) {
      if (Records.filesIn(folder).isEmpty()) {
        Trees.delete(folder);
      }
    }
  }

  private static boolean isOlder(String id, Duration age) {
    return Duration.between(Saved.timeOf(id), Instant.now()).compareTo(age) > 0;
  }

  /** Returns the size of what stays. */
  private long removeContents(Marks marks) throws IOException {
    for (Path folder : Store.list(store.contents.folder)) {
      for (Path file : Store.list(folder)) {
        String hex = "" + folder.getFileName() + file.getFileName();
        if (hex.length() != 2 * Hash.BYTES
            || !marks.contents.contains(HexFormat.fromHexDigitsToLong(hex, 0, 16))) {
          Files.delete(file);
        }
      }
    }
    return marks.bytes;
  }

  /** The contents that some checkpoints need. */
  private final class Marks {
    /** Only the start of each hash, to save memory. A chance match keeps a content needlessly. */
    final LongSet contents = new LongSet();

    final Set<Hash> listings = new HashSet<>();
    long bytes;

    void add(Entry entry) throws IOException {
      if (entry.type().isKept() && contents.add(entry.content().first())) {
        bytes += onDisk(Entry.isFolder(entry) ? 0 : entry.stat().size());
      }
      if (Entry.isFolder(entry) && listings.add(entry.content())) {
        try {
          for (Entry child : store.contents.entries(entry)) {
            add(child);
          }
        } catch (FenceException damaged) {
          // What only this listing names is out of reach already.
        }
      }
    }
  }
}
