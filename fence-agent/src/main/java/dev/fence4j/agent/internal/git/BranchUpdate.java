package dev.fence4j.agent.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SYNC;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Moves a lane's branch under git's own lock. {@code git update-ref} is not used, because it would
 * append to the reflog through a link, which another lane's launch can plant at any moment.
 */
public final class BranchUpdate {
  private BranchUpdate() {}

  public static void move(Worktree worktree, String from, Commit to) throws IOException {
    String name = worktree.branch().substring(worktree.namespace().length() + 1);
    Path ref = worktree.folder(worktree.namespace()).resolve(name);
    Path log = worktree.folder("logs/" + worktree.namespace()).resolve(name);
    Path lock = ref.resolveSibling(name + ".lock");
    String line =
        "%s %s %s\tfence: signed at hand-in\n".formatted(from, to.id(), to.value("committer"));
    try {
      Files.writeString(lock, to.id() + "\n", CREATE_NEW, SYNC);
    } catch (FileAlreadyExistsException e) {
      throw new IOException(lock + " exists: another git is at work, or one was killed", e);
    }
    try {
      if (!worktree.head().equals(Optional.of(from))) {
        throw new IOException("the branch moved while it was being signed");
      }
      if (Files.exists(log, NOFOLLOW_LINKS)
          && !(Files.isRegularFile(log, NOFOLLOW_LINKS)
              && Files.getAttribute(log, "unix:nlink", NOFOLLOW_LINKS).equals(1))) {
        throw new IOException("the reflog " + log + " is a link or a special file");
      }
      Files.writeString(log, line, ISO_8859_1, CREATE, APPEND, NOFOLLOW_LINKS);
      Files.move(lock, ref, ATOMIC_MOVE);
    } catch (IOException e) {
      Files.deleteIfExists(lock);
      throw e;
    }
  }
}
