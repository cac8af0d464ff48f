package dev.fence4j.examples.runner;

import dev.fence4j.undo.Changes;
import dev.fence4j.undo.Checkpoint;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code fence diff}. */
@Command(name = "diff", description = "Show what the newest launch with --checkpoint changed.")
final class DiffCommand implements Callable<Integer> {
  @Parameters(paramLabel = "DIR", arity = "0..1", description = "Where; by default here.")
  Path folder = Path.of(".");

  @Override
  public Integer call() throws IOException {
    ProgressLine progress = new ProgressLine();
    PastLaunches past = new PastLaunches(folder, progress);
    // Only a pipe or a file gets the files' own bytes, which git apply needs.
    OutputStream out =
        Terminal.is(1) ? new TerminalDiff(System.out) : new FileOutputStream(FileDescriptor.out);
    for (PastLaunches.Grant grant : past.newest()) {
      Checkpoint start = grant.start();
      if (grant.end().isEmpty()) {
        Messages.print(
            "that launch has no recorded end, so this is all that changed since its start");
      }
      Changes changes;
      try (progress) {
        changes = start.changesUntil(grant.end().isPresent() ? grant.end().get() : start.next());
      }
      Path part = past.partOf(start);
      changes.writeDiffFrom(
          start.folder().startsWith(past.folder) ? past.folder : start.folder(), out, part);
      long inGit = changes.list(part).stream().filter(Summary::isInGit).count();
      if (inGit > 0) {
        Messages.print("not shown: " + Summary.count(inGit, "change") + " in .git");
      }
      Summary.printSkipped(start);
    }
    return 0;
  }
}
