package dev.fence4j.undo.internal.folder;

import static dev.fence4j.undo.internal.tree.Entry.alike;
import static dev.fence4j.undo.internal.tree.Entry.isFolder;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.OpenFolder;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.undo.internal.diff.Comparison;
import dev.fence4j.undo.internal.store.Contents;
import dev.fence4j.undo.internal.store.Journal;
import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Scope;
import dev.fence4j.undo.internal.tree.Selection;
import dev.fence4j.undo.internal.tree.Stat;
import dev.fence4j.undo.internal.tree.Type;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes a folder from "after" back to "before", wherever it is still as "after" left it. A path
 * that is already as before is passed over, so a second run finishes a first.
 */
public final class Restorer {
  /** Hears of each path that is put back, and of each that stays as it is. */
  public interface Report {
    void restored();

    void conflict(String path, String reason);
  }

  private final Contents contents;
  private final Selection selection;
  private final Journal journal;
  private final FolderWriter writer;
  private final Report report;
  private final Displaced displaced;

  /** The {@code refs} folder of each repository whose refs have been packed since the launch. */
  private final List<String> repacked = new ArrayList<>();

  private Restorer(
      Contents contents,
      Selection selection,
      Journal journal,
      OpenFolder top,
      Displaced displaced,
      Report report) {
    this.contents = contents;
    this.selection = selection;
    this.journal = journal;
    this.displaced = displaced;
    this.report = report;
    writer = new FolderWriter(top, journal.temporaryName());
  }

  public static void restore(
      Contents contents,
      Scope scope,
      Versions root,
      Selection selection,
      Journal journal,
      Report report)
      throws IOException {
    Path path = scope.folder();
    boolean isNew = makeIfAbsent(path);
    // The top has no attributes if only one file is covered, or if it did not exist.
    boolean hasAttributes = !requireNonNull(root.before()).stat().withSize(0).equals(Stat.NONE);
    if (hasAttributes) {
      unlock(path);
    }
    try (OpenFolder top = OpenFolder.at(path)) {
      Displaced displaced = new Displaced(contents, root);
      Restorer restorer = new Restorer(contents, selection, journal, top, displaced, report);
      if (hasAttributes) {
        restorer.fill(top, root, isNew, false);
      } else {
        restorer.restoreEntries(top, root, false);
      }
    }
    journal.finish();
  }

  private static boolean makeIfAbsent(Path top) throws FenceException {
    try {
      boolean absent = Files.notExists(top, NOFOLLOW_LINKS);
      if (absent) {
        OpenFolder.checked(top.resolveSibling(""));
        Files.createDirectory(top, Trees.PRIVATE_FOLDER);
      }
      OpenFolder.checked(top);
      return absent;
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BAD_PATH,
          Text.quoted(top) + " is no longer a folder, or is now reached through a symlink.",
          "Make a folder at that path, and restore it again.",
          e);
    }
  }

  private static void unlock(Path folder) throws IOException {
    Found found = Found.at(folder);
    if ((found.stat().mode() & Modes.UNLOCKED) != Modes.UNLOCKED
        && !(Files.isReadable(folder) && Files.isWritable(folder) && Files.isExecutable(folder))) {
      Modes.unlock(folder, found);
    }
  }

  /** Restores what an open folder holds, and then its own mode and time. */
  private void fill(OpenFolder folder, Versions it, boolean isNew, boolean keepsAdded)
      throws IOException {
    try (Closeable last = () -> finish(folder, it, isNew)) {
      restoreEntries(folder, it, keepsAdded);
    }
  }

  private void finish(OpenFolder folder, Versions it, boolean isNew) throws IOException {
    Entry before = isFolder(it.before()) ? it.before() : null;
    Entry after = isFolder(it.after()) ? it.after() : null;
    Entry now = requireNonNull(isNew ? it.before() : it.now());
    // A restore that was killed left its folders unlocked, and with new times.
    Entry access =
        journal.resumes() && !isNew && now.stat().mode() == Modes.UNLOCKED
            ? requireNonNull(after != null ? after : before)
            : now;
    Entry time = now;
    if (before != null && selection.covers(it.path())) {
      if (journal.resumes() || (after != null && now.hasSameTime(after))) {
        time = before;
      }
      if (after != null && !alike(before, after) && !alike(access, before)) {
        if (alike(access, after)) {
          access = before;
          report.restored();
        } else {
          report.conflict(it.path(), "its mode has been changed since");
        }
      }
    }
    FolderWriter.finishFolder(folder, access.stat(), time.stat().modified());
  }

  private void restoreEntries(OpenFolder folder, Versions it, boolean keepsAdded)
      throws IOException {
    if (journal.resumes()) {
      writer.removeLeftover(folder);
    }
    boolean isUsed = Repositories.isUsedSince(contents, it);
    if (isUsed && !isFolder(it.before())) {
      report.conflict(it.path(), "it is a new repository that has been used since");
      return;
    }
    List<Versions> children = it.children(contents);
    passOverUnlisted(it, children);
    for (Versions child : children) {
      if (isUsed && Repositories.isRepacked(contents, child)) {
        repacked.add(Names.join(it.path(), "refs"));
      }
    }
    // Where case is ignored, "A" has to go before "a" can come back.
    children.sort(Comparator.comparing(child -> child.before() != null));
    for (Versions child : children) {
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("Interrupted while restoring; restore again to finish");
      }
      if (Entry.same(child.before(), child.after())
          || !selection.reaches(child.path())
          || child.name().toString().equals(journal.temporaryName())) {
        continue;
      }
      try {
        restore(
            folder,
            child,
            keepsAdded
                || (isUsed && Repositories.OBJECT_FOLDERS.contains(child.name().toString())));
      } catch (IOException e) {
        if (Thread.currentThread().isInterrupted()) {
          throw e;
        }
        report.conflict(
            child.path(), e instanceof FenceException known ? known.problem() : e.toString());
      }
    }
  }

  /** Where a folder was too full to list, a name that a checkpoint lacks may have been there. */
  private void passOverUnlisted(Versions folder, List<Versions> children) {
    if (children.isEmpty() || !children.get(0).path().equals(folder.path())) {
      return;
    }
    Versions unlisted = children.remove(0);
    boolean someStay =
        children.removeIf(
            child ->
                child.before() == null
                    && child.now() != null
                    && (unlisted.before() != null || child.after() == null));
    if ((someStay || unlisted.now() != null) && selection.covers(folder.path())) {
      report.conflict(folder.path(), "it was too full to list, so its new entries stay");
    }
  }

  private void restore(OpenFolder parent, Versions it, boolean keepsAdded) throws IOException {
    Entry before = it.before();
    Entry now = it.now();
    if (before == null && keepsAdded) {
      return;
    }
    if (before != null && !before.type().isKept()) {
      if (!alike(before, now)) {
        report.conflict(it.path(), "the checkpoint has no copy: it was " + before.type().reason());
      }
    } else if (displaced.isAt(it)) {
      report.conflict(it.path(), "it may have been moved from a path that the checkpoint skipped");
    } else if (isFolder(now) && (isFolder(before) || isFolder(it.after()))) {
      enter(parent, it, false, keepsAdded);
      if (!isFolder(before) && selection.covers(it.path())) {
        replaceFolder(parent, it);
      }
    } else if (alike(now, before)) {
      if (before != null
          && now != null
          && !now.hasSameTime(before)
          && Entry.same(now, it.after())) {
        replace(parent, it, keepsAdded);
      }
    } else if (isFolder(before) || selection.covers(it.path())) {
      String obstacle = obstacle(it);
      if (obstacle == null) {
        replace(parent, it, keepsAdded);
      } else if (Comparison.differ(contents, before, it.after())) {
        report.conflict(it.path(), obstacle);
      }
    }
  }

  /** Why what is there now must stay, or null. */
  private @Nullable String obstacle(Versions it) {
    Entry after = it.after();
    Entry now = it.now();
    if (now == null) {
      // Git prefers a loose ref to a packed one, so the old ref would take later commits away.
      if (!isFolder(it.before())
          && repacked.stream().anyMatch(refs -> Names.isWithin(it.path(), refs))) {
        return "refs have been packed since, and it could hide a newer one";
      }
      // A restore that was killed while it changed an entry's type has left nothing there. And
      // removing what could not be saved is how the user lets the old file come back.
      return after == null || isFolder(after) != isFolder(it.before()) || !after.type().isKept()
          ? null
          : "it has been removed since";
    } else if (!alike(now, after)) {
      return after == null ? "it has been made since" : "it has been changed since";
    }
    return now.type().isKept() || now.type() == Type.SPECIAL
        ? null
        : "it is " + now.type().reason() + ", so removing it could not be undone";
  }

  private void enter(OpenFolder parent, Versions it, boolean isNew, boolean keepsAdded)
      throws IOException {
    Path path = parent.path().resolve(it.name());
    if (Found.at(path).checkIsIn(parent, it.name()).type() != Type.FOLDER) {
      throw new IOException("it was replaced meanwhile");
    }
    try {
      unlock(path);
    } catch (FileSystemException anothersFolder) {
      // Folders beneath it may still be this user's.
    }
    try (OpenFolder folder = parent.open(it.name())) {
      fill(folder, it, isNew, keepsAdded);
    }
  }

  /** Removes a folder that the launch made, unless something in it has stayed. */
  private void replaceFolder(OpenFolder parent, Versions it) throws IOException {
    try {
      parent.deleteFolder(it.name());
    } catch (DirectoryNotEmptyException e) {
      report.conflict(it.path(), "it holds files that stay");
      return;
    }
    write(parent, it, false);
  }

  private void replace(OpenFolder parent, Versions it, boolean keepsAdded) throws IOException {
    if (!isStillThere(parent.path().resolve(it.name()), it.now())) {
      report.conflict(it.path(), "it has been changed during the restore");
      return;
    }
    if (it.now() != null && (it.before() == null || isFolder(it.before()))) {
      parent.deleteFile(it.name());
    }
    write(parent, it, keepsAdded);
  }

  /** Leaves the ctime out, which this restore moves when it removes another name of the file. */
  private static boolean isStillThere(Path path, @Nullable Entry saved) throws IOException {
    try {
      Stat now = Found.at(path).stat();
      return saved != null
          && now.inode() == saved.stat().inode()
          && now.size() == saved.stat().size()
          && now.modified() == saved.stat().modified();
    } catch (NoSuchFileException absent) {
      return saved == null;
    }
  }

  private void write(OpenFolder parent, Versions it, boolean keepsAdded) throws IOException {
    Entry before = it.before();
    if (before != null) {
      switch (before.type()) {
        case FOLDER -> {
          writer.folder(parent, it.name(), before.stat());
          enter(parent, it, true, keepsAdded);
        }
        case LINK ->
            writer.link(
                parent,
                it.name(),
                before.stat(),
                new String(contents.read(before.content()), ISO_8859_1));
        default ->
            writer.file(
                parent, it.name(), before.stat(), out -> contents.copy(before.content(), out));
      }
    }
    report.restored();
  }
}
