package dev.fence4j.undo;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import dev.fence4j.undo.internal.store.Saved;
import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Names;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A folder as it was at one moment, with all that it held. Immutable and thread-safe.
 *
 * <pre>{@code
 * Checkpoint before = Checkpoint.take(project);
 * sandbox.run(policy, command);
 * Changes changes = before.changes();
 * changes.list().forEach(System.out::println);
 * changes.undo();
 * }</pre>
 *
 * <p>Once it has been pruned, the methods that read the store throw a {@link FenceException}.
 */
public final class Checkpoint {
  final Keeper keeper;
  final Saved saved;

  Checkpoint(Keeper keeper, Saved saved) {
    this.keeper = keeper;
    this.saved = saved;
  }

  /** As {@link Checkpoints#take}, with the default settings. */
  public static Checkpoint take(Path folder) throws IOException {
    return Checkpoints.open().take(folder);
  }

  /** Tells it from the other checkpoints of its path. Later ones sort after it. */
  public String id() {
    return saved.id();
  }

  /** The real path of the folder, or the one file, that it covers. */
  public Path path() {
    return saved.scope().path();
  }

  /** The folder to which its paths are relative: {@link #path}, or the one that holds that file. */
  public Path folder() {
    return saved.scope().folder();
  }

  /** When it was taken. */
  public Instant time() {
    return saved.time();
  }

  /** The {@link Checkpoints.Builder#label} under which it was taken; may be empty. */
  public String label() {
    return saved.label();
  }

  /** The id of the checkpoint from which it was taken, as by {@link #next} or a restore. */
  public Optional<String> follows() {
    return Optional.of(saved.follows()).filter(id -> !id.isEmpty());
  }

  /** What it has no copy of: each path that was excluded or could not be kept, and why. */
  public List<Skipped> skipped() throws IOException {
    List<Skipped> found = new ArrayList<>();
    try (Closeable use = keeper.store.use(saved)) {
      addSkipped("", saved.root(), found);
    }
    return List.copyOf(found);
  }

  private void addSkipped(String path, Entry entry, List<Skipped> found) throws IOException {
    if (!entry.type().isKept()) {
      found.add(new Skipped(path, entry.type().reason()));
    } else if (entry.skipped() > 0) {
      for (Entry child : keeper.store.contents.entries(entry)) {
        addSkipped(Names.join(path, child.name()), child, found);
      }
    }
  }

  /**
   * Takes a later checkpoint of the same path, with the same exclusions. It does not refuse a
   * folder that has grown past a limit: what does not fit is {@link #skipped}.
   */
  public Checkpoint next() throws IOException {
    return new Checkpoint(keeper, keeper.take(saved.scope(), saved));
  }

  /**
   * What has changed since. It takes the {@link #next} checkpoint, so the result stays the same.
   */
  public Changes changes() throws IOException {
    return changesUntil(next());
  }

  /**
   * What changed from this checkpoint to another.
   *
   * @throws IllegalArgumentException if that is of another path, or in another store
   */
  public Changes changesUntil(Checkpoint later) {
    if (!later.path().equals(path())
        || !later.folder().equals(folder())
        || !later.keeper.store.folder.equals(keeper.store.folder)) {
      throw new IllegalArgumentException(
          "Cannot compare " + this + " with " + later + ": give two of one path, from one store");
    }
    return new Changes(this, later);
  }

  /**
   * Makes the chosen paths, or with none the whole folder, as they were at this checkpoint, whoever
   * has changed them. To keep later work, use {@link Changes#undo}.
   *
   * @param paths absolute, or relative to {@link #folder}
   * @throws IllegalArgumentException if one is outside the folder, or is unknown both then and now
   */
  public Restoration restore(Path... paths) throws IOException {
    return keeper.restore(saved, null, ChosenPaths.of(paths, this, this));
  }

  /** Removes it from the store. The next pruning frees the contents that no other one needs. */
  public void delete() throws IOException {
    keeper.store.records.delete(saved);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Checkpoint that && saved.equals(that.saved);
  }

  @Override
  public int hashCode() {
    return saved.hashCode();
  }

  @Override
  public String toString() {
    return "checkpoint " + id() + " of " + Text.quoted(path());
  }
}
