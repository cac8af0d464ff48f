package dev.fence4j.undo.internal.store;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Text;
import dev.fence4j.undo.internal.store.Claims.Claim;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Notes that a folder is being restored. That keeps a second restore out, and tells the next one if
 * this was killed. The note is the name under which new entries are prepared.
 */
public final class Journal implements Closeable {
  private static final String NAME = "restoring";

  private final Contents contents;
  private final Claim claim;
  private final Path file;
  private final boolean resumes;
  private final String temporaryName;

  private Journal(Store store, Claim claim, Path file) throws IOException {
    contents = store.contents;
    this.claim = claim;
    this.file = file;
    String noted = Files.exists(file) ? Files.readString(file) : "";
    resumes = !noted.isEmpty();
    temporaryName = resumes ? noted : ".fence-undo-" + StateFiles.randomName(12);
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
    return resumes;
  }

  public String temporaryName() {
    return temporaryName;
  }

  public void begin() throws IOException {
    contents.replace(file, temporaryName);
  }

  public void finish() throws IOException {
    Files.deleteIfExists(file);
  }

  @Override
  public void close() throws IOException {
    claim.close();
  }
}
