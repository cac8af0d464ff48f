package dev.fence4j.undo;

import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Log;
import dev.fence4j.undo.internal.folder.Limit;
import dev.fence4j.undo.internal.folder.Restorer;
import dev.fence4j.undo.internal.folder.Scanner;
import dev.fence4j.undo.internal.folder.Versions;
import dev.fence4j.undo.internal.store.Intake;
import dev.fence4j.undo.internal.store.Journal;
import dev.fence4j.undo.internal.store.Pruner;
import dev.fence4j.undo.internal.store.Saved;
import dev.fence4j.undo.internal.store.Store;
import dev.fence4j.undo.internal.tree.Scope;
import dev.fence4j.undo.internal.tree.Selection;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Carries out the two operations that write: taking a checkpoint, and restoring one. */
final class Keeper {
  private static final long PROGRESS_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  final Store store;
  private final Pruner pruner;
  private final String label;
  private final long maxFolderSize;
  private final Progress progress;

  Keeper(Store store, Pruner pruner, String label, long maxFolderSize, Progress progress) {
    this.store = store;
    this.pruner = pruner;
    this.label = label;
    this.maxFolderSize = maxFolderSize;
    this.progress = progress;
  }

  /** The limits are strict unless it follows an earlier checkpoint. */
  Saved take(Scope scope, @Nullable Saved earlier) throws IOException {
    String follows = earlier == null ? "" : earlier.id();
    Saved saved;
    try (Closeable use = earlier == null ? store.use() : store.use(earlier)) {
      saved = save(scope, earlier);
    } catch (IOException e) {
      if (Thread.currentThread().isInterrupted()) {
        throw e;
      }
      // What it had copied by then could keep the disk full.
      prune(true, follows);
      throw StateFiles.unusable(store.folder, e);
    }
    prune(false, follows, saved.id());
    return saved;
  }

  private Saved save(Scope scope, @Nullable Saved earlier) throws IOException {
    String follows = earlier == null ? "" : earlier.id();
    Intake intake = new Intake(store);
    Limit limit = new Limit(scope.folder(), maxFolderSize, follows.isEmpty());
    Scanner scanner =
        new Scanner(store, scope, limit, intake, earlier == null ? null : earlier.root());
    Saved saved =
        store.save(
            scope,
            label,
            follows,
            known -> scanner.scan(known, count -> progress.report("reading", count)));
    pruner.noteGrowth(intake.added());
    return saved;
  }

  private void prune(boolean always, String... needed) {
    try {
      if (always || pruner.isDue()) {
        pruner.prune(Set.copyOf(List.of(needed)));
      }
    } catch (IOException e) {
      Log.warn("Could not prune the checkpoints in " + store.folder + ": " + e);
    }
  }

  /** Takes back the changes from {@code before} to {@code after}, or with null to the present. */
  Restoration restore(Saved before, @Nullable Saved after, Selection selection) throws IOException {
    Scope scope = before.scope();
    try (Closeable use = store.use(before, after == null ? before : after);
        Journal journal = Journal.open(store, scope.path())) {
      Saved now = save(scope, before);
      Versions root =
          new Versions("", before.root(), (after == null ? now : after).root(), now.root());
      Tally tally = new Tally();
      journal.begin(now);
      Restorer.restore(store.contents, scope, root, selection, journal, tally);
      return new Restoration(
          new Checkpoint(this, now),
          journal.unfinished().map(saved -> new Checkpoint(this, saved)),
          tally.restored,
          tally.conflicts);
    } catch (IOException e) {
      throw StateFiles.isFull(e) ? StateFiles.unusable(store.folder, e) : e;
    }
  }

  private final class Tally implements Restorer.Report {
    final List<Skipped> conflicts = new ArrayList<>();
    long restored;
    private long lastReport = System.nanoTime() - PROGRESS_NANOS;

    @Override
    public void restored() {
      restored++;
      if (System.nanoTime() - lastReport >= PROGRESS_NANOS) {
        lastReport = System.nanoTime();
        progress.report("restoring", restored);
      }
    }

    @Override
    public void conflict(String path, String reason) {
      conflicts.add(new Skipped(path, reason));
    }
  }
}
