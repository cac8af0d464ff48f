package dev.fence4j.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.fence4j.FenceException;
import dev.fence4j.internal.Text;
import dev.fence4j.internal.files.ResolvedFiles.Protected;
import dev.fence4j.internal.state.Ledger.Kind;
import dev.fence4j.internal.state.Ledger.Made;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Makes and removes the stand-ins for protected paths that do not exist: a mount needs something to
 * cover. Removing one lifts every mount on it, so it stays until its last launch has ended.
 *
 * <p>A placeholder is a folder holding a {@code .gitignore} that ignores itself, which no git
 * command adds, cleans or stashes. Where git cannot see it, a path that is known to be a file gets
 * a file.
 */
public final class Placeholders {
  private static final String MARKER = ".gitignore";
  private static final String MARKER_START = "# Fence placeholder, on record in ";
  private static final int MAX_MARKER = 4096;

  /** Shows that a placeholder file is untouched: any edit moves the time on. */
  private static final FileTime UNTOUCHED = FileTime.from(Instant.parse("2000-01-01T00:00:00Z"));

  private final StateFolder shared;
  private final String marker;

  Placeholders(StateFolder shared) {
    this.shared = shared;
    marker = MARKER_START + shared.path() + "\n/" + MARKER + "\n";
  }

  /** Makes each path that is missing, and keeps all that Fence made of them until released. */
  public void hold(String launchId, List<Protected> paths) throws IOException {
    shared.locked(
        () -> {
          Ledger ledger = ledger();
          Map<Path, Protected> missing = new TreeMap<>();
          for (Protected wanted : paths) {
            enter(ledger, launchId, wanted, missing);
          }
          // On record before it exists, so that a crash leaves nothing unaccounted for.
          ledger.save();
          for (Protected wanted : missing.values()) {
            create(wanted);
          }
        });
  }

  private void enter(Ledger ledger, String launchId, Protected wanted, Map<Path, Protected> missing)
      throws IOException {
    Path path = wanted.path();
    if (!Files.exists(path, NOFOLLOW_LINKS)) {
      missing.put(path, wanted);
      String content = wanted.content();
      Made made =
          content == null
              ? new Made(Kind.FOLDER, 0)
              : new Made(Kind.FILE, content.getBytes(UTF_8).length);
      Made earlier = ledger.entries.put(path, made);
      if (earlier != null) {
        made.holders().addAll(earlier.holders());
      }
      for (Path up = path.getParent(); up != null && Files.notExists(up); up = up.getParent()) {
        ledger.entries.putIfAbsent(up, new Made(Kind.PARENT, 0));
      }
    } else if (!ledger.entries.containsKey(path)) {
      refuseForeign(path);
    }
    for (Path up = path; up != null; up = up.getParent()) {
      Made made = ledger.entries.get(up);
      if (made != null) {
        made.holders().add(launchId);
      }
    }
  }

  /** Another user's launch would remove its placeholder from under ours. */
  private void refuseForeign(Path path) throws IOException {
    String found = markerIn(path);
    if (found.startsWith(MARKER_START) && !found.equals(marker)) {
      throw new FenceException(
          FenceException.BAD_PATH,
          Text.quoted(path) + " is a placeholder of another user's or container's Fence.",
          "Wait for that launch to end; if there is none, delete the folder.");
    }
  }

  private void create(Protected wanted) throws FenceException {
    Path path = wanted.path();
    String content = wanted.content();
    try {
      Files.createDirectories(path.resolveSibling("."));
      if (!parentIsReal(path)) {
        throw new IOException("one of its parents has become a symlink");
      }
      if (content == null) {
        Files.createDirectory(path, Trees.PRIVATE_FOLDER);
        Files.writeString(path.resolve(MARKER), marker, CREATE_NEW);
      } else {
        Files.createFile(path, Trees.PRIVATE_FILE);
        Files.writeString(path, content, WRITE, NOFOLLOW_LINKS);
        Files.getFileAttributeView(path, BasicFileAttributeView.class, NOFOLLOW_LINKS)
            .setTimes(UNTOUCHED, null, null);
      }
    } catch (FileAlreadyExistsException someoneElsesNow) {
      // It lacks our mark, so it is protected like any other file and never removed.
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Cannot make a placeholder to protect " + Text.quoted(path) + ": " + Text.quoted(e),
          "Make its folder writable, or create the path yourself.",
          e);
    }
  }

  /** Ends one launch's hold, and removes what no other launch holds. */
  public void release(String launchId) throws IOException {
    release(launchId::equals);
  }

  private void release(Predicate<String> ended) throws IOException {
    List<IOException> failures = new ArrayList<>();
    shared.locked(
        () -> {
          Ledger ledger = ledger();
          // Children before their parents.
          for (Path path : List.copyOf(ledger.entries.descendingKeySet())) {
            Made made = ledger.entries.get(path);
            if (made != null && made.holders().removeIf(ended) && made.holders().isEmpty()) {
              ledger.entries.remove(path);
              try {
                removeIfOurs(path, made);
              } catch (IOException e) {
                failures.add(e);
              }
            }
          }
          ledger.save();
        });
    if (!failures.isEmpty()) {
      failures.stream().skip(1).forEach(failures.get(0)::addSuppressed);
      throw failures.get(0);
    }
  }

  void releaseOwner(String ownerId) throws IOException {
    release(launchId -> launchId.startsWith(ownerId + "-"));
  }

  private void removeIfOurs(Path path, Made made) throws IOException {
    if (!Files.exists(path, NOFOLLOW_LINKS) || !parentIsReal(path)) {
      return;
    }
    BasicFileAttributes file =
        Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
    boolean ours =
        switch (made.kind()) {
          case FILE ->
              file.isRegularFile()
                  && file.size() == made.length()
                  && file.lastModifiedTime().equals(UNTOUCHED);
          case FOLDER -> markerIn(path).equals(marker);
          case PARENT -> file.isDirectory();
        };
    if (ours && made.kind() == Kind.FOLDER) {
      Files.delete(path.resolve(MARKER));
    }
    try {
      if (ours) {
        Files.delete(path);
      }
    } catch (DirectoryNotEmptyException inUse) {
      // Someone has put files in it, so it is theirs now.
    }
  }

  private static boolean parentIsReal(Path path) throws IOException {
    return path.resolveSibling(".").toRealPath().equals(path.getParent());
  }

  private static String markerIn(Path folder) throws IOException {
    Path file = folder.resolve(MARKER);
    if (!Files.isDirectory(folder, NOFOLLOW_LINKS) || !Files.isRegularFile(file, NOFOLLOW_LINKS)) {
      return "";
    }
    try (InputStream in = Files.newInputStream(file, NOFOLLOW_LINKS)) {
      return new String(in.readNBytes(MAX_MARKER), UTF_8);
    }
  }

  private Ledger ledger() throws IOException {
    return new Ledger(shared.path().resolve("placeholders"));
  }
}
