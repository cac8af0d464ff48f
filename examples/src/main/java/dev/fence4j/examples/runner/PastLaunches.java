package dev.fence4j.examples.runner;

import dev.fence4j.undo.Checkpoint;
import dev.fence4j.undo.Checkpoints;
import dev.fence4j.undo.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The checkpoints that bear on one DIR: its own, and those of the grants above and beneath it. */
final class PastLaunches {
  /**
   * One write grant of a launch. It has no end while the launch runs, or if the runner was killed.
   */
  record Grant(Checkpoint start, Optional<Checkpoint> end) {}

  final Path folder;
  private final Checkpoints checkpoints;
  private final List<Path> elsewhere = new ArrayList<>();
  private final List<Checkpoint> all = new ArrayList<>();

  PastLaunches(Path given, Progress progress) throws IOException {
    folder = Files.exists(given) ? given.toRealPath() : given.toAbsolutePath().normalize();
    checkpoints = Checkpoints.builder().progress(progress).build();
    for (Path path : checkpoints.paths()) {
      if (path.startsWith(folder) || folder.startsWith(path)) {
        all.addAll(checkpoints.list(path));
      } else {
        elsewhere.add(path);
      }
    }
  }

  /** The grants of the newest launch with {@code --checkpoint}. */
  List<Grant> newest() {
    String label =
        all.stream()
            .filter(
                each -> each.label().startsWith(CheckpointOption.LABEL) && each.follows().isEmpty())
            .max(Comparator.comparing(Checkpoint::time))
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "No launch has a checkpoint of "
                            + Messages.shellWord(folder)
                            + ": name the folder that it could write, or next time use fence run"
                            + " --checkpoint"))
            .label();
    List<Checkpoint> own = all.stream().filter(each -> each.label().equals(label)).toList();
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
        if (checkpoints.list(path).stream().anyMatch(each -> each.label().equals(start.label()))) {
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
