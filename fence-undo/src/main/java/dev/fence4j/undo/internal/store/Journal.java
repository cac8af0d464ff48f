package dev.fence4j.undo.internal.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Text;
import dev.fence4j.undo.internal.store.Claims.Claim;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Notes that a folder is being restored. That keeps a second restore out, and tells the next one if
 * this was killed. The note has two lines: the name under which new entries are prepared, and the
 * id of the checkpoint that was taken first.
 */
public final class Journal implements Closeable {
  private static final String NAME = "restoring";
  private static final Pattern NOTE = Pattern.compile("(\\.fence-undo-\\w+)\n(\\d+)\n");

  private final Contents contents;
  private final Claim claim;
  private final Path file;
  private final String temporaryName;
  private final Optional<String> firstId;

  private Journal(Store store, Claim claim, Path file) throws IOException {
    contents = store.contents;
    this.claim = claim;
    this.file = file;
    Matcher note = NOTE.matcher(Files.exists(file) ? Files.readString(file, ISO_8859_1) : "");
    firstId = note.matches() ? Optional.of(note.group(2)) : Optional.empty();
    temporaryName = resumes() ? note.group(1) : ".fence-undo-" + StateFiles.randomName(12);
  }

  public static Journal open(Store store, Path covered) throws IOException {
    Path folder = store.records.folderOf(covered);
    String work = NAME + "-" + folder.getFileName();
    Claim claim = store.claims.claim(work);
    try {
      if (store.claims.isClaimed(work, claim)) {
        throw new FenceException(
            FenceException.STATE_FOLDER,
            Text.quoted(covered) + " is being restored by another thread or process.",
            "Wait for that to end, and try again.");
      }
      return new Journal(store, claim, folder.resolve(NAME));
    } catch (IOException | RuntimeException e) {
      claim.close();
      throw e;
    }
  }

  /** Whether an earlier restore of the folder did not finish. */
  public boolean resumes() {
    return firstId.isPresent();
  }

  /** The checkpoint that the unfinished restore took, unless it has been pruned. */
  public Optional<Saved> unfinished() throws IOException {
    return resumes()
        ? Records.readIfSound(file.resolveSibling(firstId.orElseThrow()))
        : Optional.empty();
  }

  public String temporaryName() {
    return temporaryName;
  }

  public void begin(Saved taken) throws IOException {
    contents.replace(file, temporaryName + "\n" + firstId.orElse(taken.id()) + "\n");
  }

  public void finish() throws IOException {
    Files.deleteIfExists(file);
  }

  @Override
  public void close() throws IOException {
    claim.close();
  }
}
