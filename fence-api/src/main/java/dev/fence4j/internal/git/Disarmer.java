package dev.fence4j.internal.git;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.Notice;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Moves aside what an inspection has found. It deletes nothing. */
final class Disarmer {
  private static final int MAX_NOTICES = 1_000;
  private static final int MAX_NAME = 40;

  final List<Notice> notices = new ArrayList<>();
  final List<IOException> failures = new ArrayList<>();
  private final SafeWrites writes;

  Disarmer(SafeWrites writes) {
    this.writes = writes;
  }

  void disarm(List<Inspection.Finding> findings, FolderWalk walk) {
    Set<Path> done = new HashSet<>();
    for (Inspection.Finding finding : findings) {
      try {
        // A submodule's git folder lies in another, so a file can be found twice.
        if (done.add(finding.file())) {
          walk.unlock(finding.folder(), true);
          walk.unlock(finding.file().resolveSibling(""), true);
          disarm(finding);
        }
      } catch (NoSuchFileException | NotDirectoryException movedMeanwhile) {
        // A symlink on its way has been moved aside, or another launch has ended too.
      } catch (IOException e) {
        String what = Text.quoted(finding.file()) + ", which " + finding.danger();
        failures.add(new IOException("Could not disarm " + Text.printable(what + ": " + e), e));
      }
    }
  }

  private void disarm(Inspection.Finding finding) throws IOException {
    Path file = finding.file();
    if (!finding.danger().isEmpty() && Files.exists(file, NOFOLLOW_LINKS)) {
      String name = String.valueOf(file.getFileName()).replaceAll("[^\\w.-]", "_");
      String unique =
          StateFiles.randomName(6) + "-" + name.substring(0, Math.min(name.length(), MAX_NAME));
      Path aside = finding.folder().resolve(Inspection.SET_ASIDE + unique);
      writes.move(file, aside);
      String rest = finding.replacement().isPresent() ? " Its safe part is in its place." : "";
      note(
          file,
          "The launch wrote %s, which %s. It was moved to %s.%s"
              .formatted(Text.quoted(file), finding.danger(), Text.quoted(aside), rest));
    } else if (!finding.danger().isEmpty()) {
      note(file, Text.quoted(file) + " " + finding.danger() + ".");
    }
    if (finding.replacement().isPresent()) {
      writes.replace(file, finding.replacement().get());
    }
  }

  private void note(Path file, String text) {
    if (notices.size() <= MAX_NOTICES) {
      String more =
          "More files were moved aside, to names that start with " + Inspection.SET_ASIDE + ".";
      notices.add(Notice.of(Notice.DISARMED, file, notices.size() < MAX_NOTICES ? text : more));
    }
  }
}
