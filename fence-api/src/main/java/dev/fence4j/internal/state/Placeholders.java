package dev.fence4j.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.PlaceholderMark;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.policy.ResolvedFiles.Protected;
import dev.fence4j.internal.state.Ledger.Kind;
import dev.fence4j.internal.state.Ledger.Made;
import dev.fence4j.internal.util.FileStart;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * Makes and removes placeholders: files and folders at denied paths that do not exist, which give a
 * mount something to cover. Removing one also removes every mount on it, so it stays until its last
 * launch has ended.
 *
 * <p>A placeholder is a folder holding a {@code .gitignore} that ignores itself, which git does not
 * add, clean or stash; or a blank file, where a tool would stop at a folder.
 */
public final class Placeholders {
  private final StateFolder shared;
  private final FileTime mark;
  private final PlaceholderJournal journal;

  /** Ended launches that the ledger still lists, as it could not be locked or saved. */
  private final Set<String> unreleased = ConcurrentHashMap.newKeySet();

  Placeholders(StateFolder shared) throws IOException {
    this.shared = shared;
    journal = new PlaceholderJournal(shared.path().resolve("placeholders.busy"));
    // The mark comes from the folder's inode, because its name is the same in every container.
    mark =
        PlaceholderMark.of(
            String.valueOf(attributes(shared.path()).orElseThrow().fileKey()).hashCode());
  }

  /** Something that looks at the user's files. */
  public interface Look<T> {
    T get() throws FenceException;
  }

  /**
   * Runs {@code look} while no placeholder is half made or half removed, when it would look like a
   * real file.
   */
  public <T> T whileStable(Look<T> look) throws FenceException {
    // The ledger exists whenever any placeholder does, so without one no lock is needed.
    if (!Files.exists(ledgerFile())) {
      T seen = look.get();
      if (!Files.exists(ledgerFile())) {
        return seen;
      }
    }
    List<T> seen = new ArrayList<>();
    try {
      locked(() -> seen.add(look.get()));
    } catch (IOException e) {
      throw StateFiles.unusable(shared.path(), e);
    }
    return seen.get(0);
  }

  private void locked(StateLock.Step step) throws IOException {
    StateLock.run(
        shared.path(),
        () -> {
          journal.recover();
          step.run();
        });
  }

  /**
   * Makes a placeholder for each missing path, and keeps those that the launch needs until it
   * releases them.
   */
  public void hold(String launchId, List<Protected> paths) throws IOException {
    locked(
        () -> {
          Ledger ledger = ledger();
          List<Protected> missing = new ArrayList<>();
          for (Protected wanted : paths) {
            if (enter(ledger, wanted)) {
              missing.add(wanted);
            }
            for (Path up = wanted.path(); up != null; up = up.getParent()) {
              Made made = ledger.entries.get(up);
              if (made != null) {
                made.holders().add(launchId);
              }
            }
          }
          // Saved before the placeholders are made, so that a crash leaves none unrecorded.
          ledger.save();
          journal.begin(missing);
          try {
            for (Protected wanted : missing) {
              create(wanted);
            }
          } finally {
            journal.end();
          }
        });
  }

  /** Records the path if it is or will be our placeholder. Returns whether it must be made. */
  private boolean enter(Ledger ledger, Protected wanted) throws IOException {
    Path path = wanted.path();
    Optional<BasicFileAttributes> found = attributes(path);
    if (found.isEmpty()) {
      Kind kind = wanted.content() == null ? Kind.FOLDER : Kind.FILE;
      ledger.entries.merge(path, new Made(kind), (old, made) -> new Made(kind, old.holders()));
      for (Path up = path.getParent(); up != null && Files.notExists(up); up = up.getParent()) {
        ledger.entries.putIfAbsent(up, new Made(Kind.PARENT));
      }
    } else if (!ledger.entries.containsKey(path) && PlaceholderMark.isOn(path, found.get())) {
      if (!found.get().lastModifiedTime().equals(mark)) {
        // The other launch could remove it while ours is running.
        throw new FenceException(
            FenceException.BAD_PATH,
            Text.quoted(path) + " is a placeholder of another user's or container's Fence.",
            "Wait for that launch to end; if there is none, delete the placeholder.");
      }
      // Ours, and left by a crash in a folder that has since been moved.
      ledger.entries.put(path, new Made(found.get().isDirectory() ? Kind.FOLDER : Kind.FILE));
    }
    return found.isEmpty();
  }

  private void create(Protected wanted) throws FenceException {
    Path path = wanted.path();
    String content = wanted.content();
    // Others who share a repository must be able to read what git reads.
    FileAttribute<?>[] mode =
        wanted.secret()
            ? new FileAttribute<?>[] {content == null ? Trees.PRIVATE_FOLDER : Trees.PRIVATE_FILE}
            : new FileAttribute<?>[0];
    try {
      Files.createDirectories(path.resolveSibling("."));
      if (!PlaceholderJournal.parentIsReal(path)) {
        throw new IOException("one of its parents has become a symlink");
      }
      if (content == null) {
        Files.createDirectory(path, mode);
        Files.writeString(
            path.resolve(PlaceholderMark.IGNORE_FILE), PlaceholderMark.IGNORE_TEXT, CREATE_NEW);
      } else {
        Files.writeString(Files.createFile(path, mode), content, WRITE, NOFOLLOW_LINKS);
      }
      Files.getFileAttributeView(path, BasicFileAttributeView.class, NOFOLLOW_LINKS)
          .setTimes(mark, null, null);
    } catch (FileAlreadyExistsException someoneElsesNow) {
      // It lacks our mark, so it is protected like any other file and never removed.
    } catch (IOException e) {
      PlaceholderJournal.remove(wanted);
      throw new FenceException(
          FenceException.BAD_PATH,
          "Cannot make a placeholder to protect " + Text.quoted(path) + ": " + Text.quoted(e),
          StateFiles.isFull(e)
              ? "Make room on its disk."
              : "Make its folder writable, or create the path yourself.",
          e);
    }
  }

  /** Ends one launch's hold, and removes what no other launch holds. */
  public void release(String launchId) throws IOException {
    unreleased.add(launchId);
    locked(() -> removeUnheld(launch -> false));
  }

  void releaseOwner(String ownerId) throws IOException {
    locked(() -> removeUnheld(launchId -> launchId.startsWith(ownerId + "-")));
  }

  private void removeUnheld(Predicate<String> alsoEnded) throws IOException {
    Set<String> released = Set.copyOf(unreleased);
    Predicate<String> ended = alsoEnded.or(released::contains);
    Ledger ledger = ledger();
    // Children before their parents.
    Map<Path, Kind> unheld = new LinkedHashMap<>();
    ledger
        .entries
        .descendingMap()
        .forEach(
            (path, made) -> {
              if (made.holders().removeIf(ended) && made.holders().isEmpty()) {
                unheld.put(path, made.kind());
              }
            });
    ledger.entries.keySet().removeAll(unheld.keySet());
    try {
      journal.begin(
          unheld.entrySet().stream()
              .filter(entry -> entry.getValue() == Kind.FOLDER)
              .map(entry -> new Protected(entry.getKey(), null, false))
              .toList());
    } catch (IOException noRoom) {
      // The journal is needed only after a crash, and a full disk must not stop the clean-up.
    }
    List<IOException> failures = new ArrayList<>();
    unheld.forEach(
        (path, kind) -> {
          try {
            removeIfOurs(path, kind);
          } catch (IOException e) {
            failures.add(e);
          }
        });
    journal.end();
    ledger.save();
    unreleased.removeAll(released);
    if (!failures.isEmpty()) {
      failures.stream().skip(1).forEach(failures.get(0)::addSuppressed);
      throw failures.get(0);
    }
  }

  private static void removeIfOurs(Path path, Kind kind) throws IOException {
    Optional<BasicFileAttributes> found = attributes(path);
    if (found.isEmpty() || !PlaceholderJournal.parentIsReal(path)) {
      return;
    }
    BasicFileAttributes file = found.get();
    boolean ours =
        switch (kind) {
          case FILE -> file.isRegularFile() && PlaceholderMark.isOn(path, file);
          case FOLDER -> file.isDirectory() && removeIgnoreFile(path);
          case PARENT -> file.isDirectory();
        };
    try {
      if (ours) {
        Files.delete(path);
      }
    } catch (DirectoryNotEmptyException inUse) {
      // Someone has put files in it, so it is theirs now.
    }
  }

  private static boolean removeIgnoreFile(Path folder) throws IOException {
    Path file = folder.resolve(PlaceholderMark.IGNORE_FILE);
    if (!Files.isRegularFile(file, NOFOLLOW_LINKS)) {
      return false;
    }
    byte[] start = FileStart.read(file, PlaceholderMark.IGNORE_TEXT.length() + 1, NOFOLLOW_LINKS);
    return new String(start, UTF_8).equals(PlaceholderMark.IGNORE_TEXT)
        && Files.deleteIfExists(file);
  }

  private static Optional<BasicFileAttributes> attributes(Path path) throws IOException {
    try {
      return Optional.of(Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS));
    } catch (NoSuchFileException absent) {
      return Optional.empty();
    }
  }

  private Ledger ledger() throws IOException {
    return new Ledger(ledgerFile());
  }

  private Path ledgerFile() {
    return shared.path().resolve("placeholders");
  }
}
