package dev.fence4j.config.internal.layers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.config.internal.json.AtomicFile;
import dev.fence4j.config.internal.json.Limits;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Finds the project files below some folders, in a time that does not grow with the tree. It looks
 * among the nearest entries, in git's index, and in notes that earlier launches left. A child can
 * defeat the first two by making many files and rewriting the index, but it cannot change the
 * notes.
 */
public final class SubfolderSearch {
  private static final Path NAME = Path.of(ProjectSearch.FILE_NAME);

  /** Holds a file for each project file, with its path, so that no two writers share one. */
  private final Path notes;

  private final NearestFiles nearest = new NearestFiles();
  private final TrackedFiles index = new TrackedFiles(ProjectSearch.FILE_NAME);

  public SubfolderSearch(Path notes) {
    this.notes = notes;
  }

  /**
   * Only regular files with no link in their path. The oldest is first, by ctime, which no child
   * can set back.
   */
  List<Path> filesIn(List<Path> folders) {
    if (folders.isEmpty()) {
      return List.of();
    }
    Set<Path> noted = new HashSet<>();
    addNoted(noted);
    Set<Path> candidates = new HashSet<>(noted);
    candidates.addAll(nearest.beneath(folders));
    folders.forEach(folder -> candidates.addAll(index.filesOfRepositoryAt(folder)));

    Map<Path, FileTime> found = new TreeMap<>();
    for (Path file : candidates) {
      try {
        if (folders.stream().anyMatch(file::startsWith)
            && Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS).isRegularFile()
            && file.toRealPath().equals(file)) {
          found.put(file, (FileTime) Files.getAttribute(file, "unix:ctime", NOFOLLOW_LINKS));
        }
      } catch (AccessDeniedException locked) {
        // A launch may have locked the folder to hide the file, so that the next could change it.
        if (noted.contains(file)) {
          found.put(file, FileTime.fromMillis(0));
        }
      } catch (IOException gone) {
        // There is nothing to protect.
      }
    }
    return found.entrySet().stream()
        .sorted(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .toList();
  }

  private void addNoted(Set<Path> files) {
    if (!Files.isDirectory(notes)) {
      return;
    }
    try (DirectoryStream<Path> all = Files.newDirectoryStream(notes, "*.path")) {
      for (Path note : all) {
        try {
          Path file = Path.of(Files.readString(note));
          if (Files.notExists(file, NOFOLLOW_LINKS)) {
            Files.delete(note);
          } else if (file.endsWith(NAME)) {
            files.add(file);
          }
        } catch (IOException | InvalidPathException goneOrBeyondThisLocale) {
          // The other notes still count.
        }
      }
    } catch (IOException | DirectoryIteratorException unreadable) {
      // The other two searches remain.
    }
  }

  /** Records files for later launches, which then find them however large the tree has grown. */
  public void remember(Collection<Path> files) {
    try {
      for (Path file : files) {
        String name = MachineFolder.nameFor(file) + ".path";
        if (!Files.exists(notes.resolve(name))) {
          AtomicFile.write(
              MachineFolder.create(notes).resolve(name),
              out -> out.write(file.toString().getBytes(UTF_8)),
              Limits.SETTINGS,
              Trees.PRIVATE_FILE);
        }
      }
    } catch (IOException noHomeToWrite) {
      // A service or a container may have none, and the other two searches remain.
    }
  }
}
