package dev.fence4j.examples.runner;

import dev.fence4j.undo.Change;
import dev.fence4j.undo.Changes;
import dev.fence4j.undo.Checkpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;

/** The short lists that end a launch with a checkpoint. */
final class Summary {

  private Summary() {}

  static void printChanges(Changes changes) throws IOException {
    Path path = changes.before().path();
    List<Change> all = changes.list();
    if (all.isEmpty()) {
      Messages.print("no changes in " + path);
      return;
    }
    // What was lost matters most, so it is not crowded out by what a build has added.
    List<Change> shown =
        all.stream()
            .filter(change -> !isInGit(change))
            .sorted(Comparator.comparing(change -> change.kind() == Change.Kind.ADDED))
            .toList();
    Messages.print(count(all.size(), "change") + " in " + path + ":");
    Messages.printSome("  ", shown);
    if (shown.size() < all.size()) {
      Messages.print("  " + count(all.size() - shown.size(), "change") + " in .git");
    }
    String where = argumentFor(path);
    Messages.print("to see them: fence diff" + where + "; to put them back: fence undo" + where);
    Messages.print(
        "to go back to before it, over any later work: "
            + UndoCommand.toGoBackTo(changes.before()));
  }

  static void printSkipped(Checkpoint checkpoint) throws IOException {
    Messages.printSome(
        "not in the checkpoint of " + checkpoint.path() + ": ", checkpoint.skipped());
  }

  static boolean isInGit(Change change) {
    return ("/" + change.path() + "/").contains("/.git/");
  }

  static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }

  /** The DIR of a command that is typed here, after a space, or nothing if it is the default. */
  static String argumentFor(Path path) {
    return path.equals(Path.of("").toAbsolutePath()) ? "" : " " + Messages.shellWord(path);
  }
}
