package dev.fence4j.examples.runner;

import dev.fence4j.undo.Checkpoint;
import dev.fence4j.undo.Restoration;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fence undo}. */
@Command(name = "undo", description = "Put back what the newest launch with --checkpoint changed.")
final class UndoCommand implements Callable<Integer> {
  private static final int CONFLICTS = 1;

  @Parameters(paramLabel = "DIR", arity = "0..1", description = "Where; by default here.")
  Path folder = Path.of(".");

  @Option(names = "--path", paramLabel = "P", description = "Only this file or folder in DIR.")
  List<Path> paths = new ArrayList<>();

  @Option(
      names = "--to",
      paramLabel = "ID",
      description = "Go back to this checkpoint instead, over any later work.")
  @Nullable String id;

  static String toGoBackTo(Checkpoint checkpoint) {
    return "fence undo" + Summary.argumentFor(checkpoint.path()) + " --to " + checkpoint.id();
  }

  @Override
  public Integer call() throws IOException {
    ProgressLine progress = new ProgressLine();
    PastLaunches past = new PastLaunches(folder, progress);
    List<PastLaunches.Grant> grants =
        id == null
            ? past.newest()
            : List.of(new PastLaunches.Grant(past.withId(id), Optional.empty()));
    check(past, grants);
    int status = 0;
    for (PastLaunches.Grant grant : grants) {
      Checkpoint start = grant.start();
      Path[] chosen = chosenIn(past, start).toArray(Path[]::new);
      if (chosen.length > 0) {
        Restoration done;
        try (progress) {
          done =
              grant.end().isPresent()
                  ? start.changesUntil(grant.end().get()).undo(chosen)
                  : start.restore(chosen);
        }
        print(start, done);
        status = done.conflicts().isEmpty() ? status : CONFLICTS;
      }
    }
    if (id == null && paths.isEmpty()) {
      for (Path other : past.otherGrants(grants.get(0).start())) {
        Messages.print(
            "that launch had another grant; for it: fence undo" + Summary.argumentFor(other));
      }
    }
    return status;
  }

  private void check(PastLaunches past, List<PastLaunches.Grant> grants) {
    for (PastLaunches.Grant grant : grants) {
      if (id == null && grant.end().isEmpty()) {
        throw new IllegalArgumentException(
            "That launch is still running, or its runner was killed, so its changes cannot be told"
                + " from yours. To take back all since its start: "
                + toGoBackTo(grant.start()));
      }
    }
    for (Path path : paths) {
      if (grants.stream().allMatch(grant -> partOf(past, path, grant.start()).isEmpty())) {
        throw new IllegalArgumentException(
            "--path %s is outside the checkpoint: name one in %s"
                .formatted(
                    Messages.shellWord(path),
                    Messages.shellWord(past.partOf(grants.get(0).start()))));
      }
    }
  }

  private List<Path> chosenIn(PastLaunches past, Checkpoint start) {
    return paths.isEmpty()
        ? List.of(past.partOf(start))
        : paths.stream().flatMap(path -> partOf(past, path, start).stream()).toList();
  }

  /** What a {@code --path} and a checkpoint have in common. */
  private static Optional<Path> partOf(PastLaunches past, Path given, Checkpoint start) {
    Path path = past.folder.resolve(given).normalize();
    if (!path.startsWith(past.folder)) {
      return Optional.empty();
    }
    return path.startsWith(start.path())
        ? Optional.of(path)
        : Optional.of(start.path()).filter(grant -> grant.startsWith(path));
  }

  private static void print(Checkpoint start, Restoration done) {
    Messages.print("put back " + Summary.count(done.restored(), "path") + " in " + start.path());
    done.conflicts().forEach(conflict -> Messages.print("conflict, left as it is: " + conflict));
    if (!done.conflicts().isEmpty()) {
      Messages.print("to replace one that you have changed: " + toGoBackTo(start) + " --path P");
    }
    done.unfinished()
        .ifPresent(
            first ->
                Messages.print(
                    "to go back to before the undo that was cut short: " + toGoBackTo(first)));
    if (done.restored() > 0) {
      Messages.print("to take this back: " + toGoBackTo(done.checkpoint()));
    }
  }
}
