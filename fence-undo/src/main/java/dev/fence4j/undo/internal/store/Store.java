package dev.fence4j.undo.internal.store;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.undo.internal.store.Claims.Claim;
import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Scope;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The folder {@code checkpoints} in Fence's state folder, which every launch is denied. */
public final class Store {
  static final String USING = "using";
  static final String PRUNING = "pruning";

  private static final String FORMAT = "fence-checkpoints 1";
  private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");
  private static final Duration FOR_PRUNING = Duration.ofMinutes(5);

  /**
   * A full read renews each copy's time, and some systems clear /var/tmp of files after 30 days.
   */
  private static final Duration BETWEEN_FULL_READS = Duration.ofDays(7);

  public final Path folder;
  public final Contents contents;
  public final Records records;
  final Claims claims;

  public Store(Path stateFolder) throws IOException {
    folder = stateFolder.resolve("checkpoints");
    contents = new Contents(folder);
    records = new Records(folder, contents);
    claims = new Claims(folder);
    prepare();
  }

  /** Checks the format, and makes what is missing, as after a cleaner of old files. */
  private void prepare() throws IOException {
    try {
      Files.createDirectory(folder, Trees.PRIVATE_FOLDER);
    } catch (FileAlreadyExistsException usual) {
      // All of this user's hosts share it.
    }
    Path format = folder.resolve("format");
    String found = Files.exists(format) ? Files.readString(format).strip() : "";
    if (!found.isEmpty() && !found.equals(FORMAT)) {
      throw new FenceException(
          FenceException.STATE_FOLDER,
          "The store %s has the format %s, and this release reads %s."
              .formatted(Text.quoted(folder), Text.quoted(found), Text.quoted(FORMAT)),
          "Use the release of Fence that wrote it, or remove that folder and its checkpoints.");
    }
    for (Path part : List.of(claims.folder, records.folder)) {
      if (!Files.isDirectory(part)) {
        Files.createDirectories(part);
      }
    }
    contents.create();
    if (found.isEmpty()) {
      contents.replace(format, FORMAT + "\n");
    }
  }

  /** Keeps pruning off until it is closed, and checks that these checkpoints still exist. */
  public Closeable use(Saved... needed) throws IOException {
    prepare();
    while (true) {
      Claim claim = claims.claim(USING);
      boolean kept = false;
      try {
        if (!claims.isClaimed(PRUNING, claim)) {
          for (Saved saved : needed) {
            records.checkPresent(saved);
          }
          kept = true;
          return claim;
        }
      } finally {
        if (!kept) {
          claim.close();
        }
      }
      // It waits with no claim, since the pruning waits for every claim to end.
      if (!Waits.poll(FOR_PRUNING, () -> !claims.isClaimed(PRUNING, claim))) {
        throw new FenceException(
            FenceException.STATE_FOLDER,
            "Another process has been pruning " + Text.quoted(folder) + " for five minutes.",
            "Let that process go on, as from a breakpoint or with kill -CONT, or end it.");
      }
    }
  }

  /**
   * Changes when copies may have been lost: with damage, and at boot, as none is synced to disk.
   */
  private String epoch() throws IOException {
    String boot = Files.isReadable(BOOT_ID) ? Files.readString(BOOT_ID).strip() : "";
    return boot + " " + contents.lastDamage();
  }

  /** Reads a folder, and need not read again what is unchanged since {@code known}. */
  public interface Scan {
    Entry run(Optional<Entry> known) throws IOException;
  }

  /** Takes a checkpoint. The caller has the store in {@link #use}. */
  public Saved save(Scope scope, String label, String follows, Scan scan) throws IOException {
    String epoch = epoch();
    long now = System.currentTimeMillis();
    Optional<Saved> base =
        records
            .newestOf(scope.path())
            .filter(saved -> saved.epoch().equals(epoch))
            .filter(saved -> saved.scope().only().equals(scope.only()))
            .filter(saved -> now - saved.lastFullRead() < BETWEEN_FULL_READS.toMillis());
    Entry root = scan.run(base.map(Saved::root));
    long lastFullRead = base.map(Saved::lastFullRead).orElse(now);
    String id = records.newId(scope.path());
    Saved saved = new Saved(id, scope, root, label, follows, epoch, lastFullRead);
    records.write(saved);
    return saved;
  }

  static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.toList();
    } catch (NoSuchFileException none) {
      return List.of();
    }
  }
}
