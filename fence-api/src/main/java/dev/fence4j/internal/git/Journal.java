package dev.fence4j.internal.git;

import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.host.RealPaths;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Authorship by the broker's list of the folders that a launch changed or moved. */
final class Journal implements Authorship {
  private final GitRecord record;
  private final Set<Path> changed;
  private final Set<Path> moved;

  Journal(GitRecord record) {
    this.record = record;
    changed = record.paths(GitRecord.CHANGED_FOLDER);
    moved = record.paths(GitRecord.MOVED_FOLDER);
  }

  /** The folders that may be a changed repository, going by {@code part} of the broker's list. */
  Set<Path> candidates(GitRecord part, FolderWalk walk) {
    GitRules rules = record.rules();
    Set<Path> movedInPart = part.paths(GitRecord.MOVED_FOLDER);
    // Sorted, so that a folder is unlocked before the folders in it are reached.
    Set<Path> found = new TreeSet<>();
    for (Path folder :
        Stream.concat(part.paths(GitRecord.CHANGED_FOLDER).stream(), movedInPart.stream())
            .toList()) {
      for (Path at = folder; at != null && rules.isInRoot(at) && found.add(at); ) {
        at = at.getParent();
      }
    }
    found.forEach(folder -> walk.unlock(folder, false));
    for (Path folder : movedInPart) {
      if (RealPaths.upFrom(folder.resolveSibling("")).noneMatch(movedInPart::contains)
          || folder.getParent() == null) {
        found.addAll(walk.candidates(folder, record::isClosed));
      }
    }
    return found;
  }

  @Override
  public boolean wrote(Path file, Path top) {
    boolean broughtIn =
        RealPaths.upFrom(file).takeWhile(at -> !at.equals(top)).anyMatch(moved::contains);
    return record.isWritable(file)
        && (broughtIn
            || ((changed.contains(file.resolveSibling("")) || moved(file))
                && record.isRecent(file)));
  }

  @Override
  public boolean moved(Path folder) {
    return !moved.isEmpty() && RealPaths.upFrom(folder).anyMatch(moved::contains);
  }

  @Override
  public boolean wasBrokered() {
    return true;
  }
}
