package dev.fence4j.examples.runner;

import static java.util.Objects.requireNonNull;

import dev.fence4j.undo.Checkpoint;
import dev.fence4j.undo.Checkpoints;
import dev.fence4j.undo.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/** The checkpoints that bear on one DIR: its own, and those of the grants above and beneath it. */
final class PastLaunches {
  /**
   * One write grant of a launch. It has no end while the launch runs, or if the runner was killed.
   */
  record Grant(Checkpoint start, Optional<Checkpoint> end) {}

  private static final int MAX_LINKS = 40;

  final Path folder;
  private final Checkpoints checkpoints;
  private final List<Path> elsewhere = new ArrayList<>();
  private final List<Checkpoint> all = new ArrayList<>();

  PastLaunches(Path given, Progress progress) throws IOException {
    checkpoints = Checkpoints.builder().progress(progress).build();
    List<Path> covered = checkpoints.paths();
    folder = resolve(given.toAbsolutePath(), covered);
    for (Path path : covered) {
      if (path.startsWith(folder) || folder.startsWith(path)) {
        all.addAll(checkpoints.list(path));
      } else {
        elsewhere.add(path);
      }
    }
  }

  /** Follows no link at or in a covered path: a child may have aimed it at another project. */
  private static Path resolve(Path absolute, List<Path> covered) throws IOException {
    Deque<Path> names = new ArrayDeque<>();
    absolute.forEach(names::add);
    Path root = requireNonNull(absolute.getRoot());
    Path at = root;
    int links = 0;
    while (!names.isEmpty()) {
      Path next = at.resolve(names.remove()).normalize();
      if (covered.stream().anyMatch(next::startsWith)) {
        at = next;
      } else if (!Files.isSymbolicLink(next)) {
        at = Files.exists(next) ? next.toRealPath() : next;
      } else if (++links > MAX_LINKS) {
        throw new IllegalArgumentException(
            Messages.shellWord(absolute) + " leads through too many symlinks: give its real path");
      } else {
        Path target = Files.readSymbolicLink(next);
        for (int i = target.getNameCount() - 1; i >= 0; i--) {
          names.push(target.getName(i));
        }
        at = target.isAbsolute() ? root : at;
      }
    }
    return at;
  }

  /** The grants of the newest launch with {@code --checkpoint} that may have changed anything. */
  List<Grant> newest() throws IOException {
    List<String> labels =
        all.stream()
            .filter(
                each -> each.label().startsWith(CheckpointOption.LABEL) && each.follows().isEmpty())
            .sorted(Comparator.comparing(Checkpoint::time).reversed())
            .map(Checkpoint::label)
            .distinct()
            .toList();
    if (labels.isEmpty()) {
      throw new IllegalArgumentException(
          "No launch has a checkpoint of "
              + Messages.shellWord(folder)
              + ": name the folder that it could write, or next time use fence run --checkpoint");
    }
    for (int i = 0; i < labels.size(); i++) {
      List<Grant> grants = grantsOf(labels.get(i), all);
      if (mayHaveChanges(grants)) {
        if (i > 0) {
          Messages.print(
              "passing over "
                  + (i == 1 ? "a later launch" : i + " later launches")
                  + " that changed nothing here");
        }
        return grants;
      }
    }
    return grantsOf(labels.get(0), all);
  }

  private static boolean mayHaveChanges(List<Grant> grants) throws IOException {
    for (Grant grant : grants) {
      if (grant.end().isEmpty()
          || !grant.start().changesUntil(grant.end().get()).list().isEmpty()) {
        return true;
      }
    }
    return false;
  }

  private static List<Grant> grantsOf(String label, List<Checkpoint> among) {
    List<Checkpoint> own = among.stream().filter(each -> each.label().equals(label)).toList();
    return own.stream()
        .filter(start -> start.follows().isEmpty())
        .map(
            start ->
                new Grant(
                    start,
                    own.stream()
                        .filter(end -> end.path().equals(start.path()) && end.follows().isPresent())
                        .findFirst()))
        .toList();
  }

  /** The same launch's grants outside DIR, such as a linked worktree's repository. */
  List<Path> otherGrants(Checkpoint start) {
    List<Path> found = new ArrayList<>();
    for (Path path : elsewhere) {
      try {
        // In a grant that this launch left alone, fence undo would take an earlier launch back.
        if (mayHaveChanges(grantsOf(start.label(), checkpoints.list(path)))) {
          found.add(path);
        }
      } catch (IOException damaged) {
        Messages.printLines(String.valueOf(damaged.getMessage()));
      }
    }
    return found;
  }

  Checkpoint withId(String id) {
    return all.stream()
        .filter(each -> each.id().equals(id))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "%s has no checkpoint %s: give an id that fence undo printed for it, and that has not been pruned since"
                        .formatted(Messages.shellWord(folder), Messages.shellWord(id))));
  }

  /** The part of a checkpoint that lies in DIR. */
  Path partOf(Checkpoint checkpoint) {
    return folder.startsWith(checkpoint.path()) ? folder : checkpoint.path();
  }
}
