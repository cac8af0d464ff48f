package dev.fence4j.agent.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SYNC;

import dev.fence4j.Policy;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Refs in git's files format, read without git. git would skip a broken ref, follow a link and wait
 * on a FIFO, and each of those must be reported.
 */
public record FileRefs(Path common) implements Refs {
  private static final int MAX_LOG = 1 << 20;

  @Override
  public void addRules(Policy.Builder policy, String namespace) throws IOException {
    policy
        .allowWrite(GitFolder.make(common, namespace), "the lane's branch namespace")
        .allowWrite(GitFolder.make(common, "logs/" + namespace), "the lane's reflogs");
  }

  /** Also describes each link or special file among the namespace's reflogs. */
  @Override
  public Map<String, String> read(String namespace) throws IOException {
    Map<String, String> found = new HashMap<>();
    // Loose refs first, as git does: packing writes the packed file and then removes them.
    UntrustedFiles.walk(common, "refs", Integer.MAX_VALUE, found);
    packed().forEach(found::putIfAbsent);
    UntrustedFiles.walk(common, "logs/" + namespace, Integer.MAX_VALUE, found);
    return found;
  }

  @Override
  public Optional<String> readOne(String ref) throws IOException {
    try {
      return Optional.of(UntrustedFiles.value(common.resolve(ref)));
    } catch (NoSuchFileException notLoose) {
      return Optional.ofNullable(packed().get(ref));
    }
  }

  @Override
  public String head(String worktree) throws IOException {
    return UntrustedFiles.value(common.resolve("worktrees/" + worktree + "/HEAD"));
  }

  @Override
  public List<String> headLog(String worktree) throws IOException {
    return UntrustedFiles.tail(common.resolve("worktrees/" + worktree + "/logs/HEAD"), MAX_LOG)
        .lines()
        .map(line -> line.replaceFirst("^[^>]*> ([0-9]+) \\S+\t", "$1 "))
        .toList();
  }

  @Override
  public List<Path> storage(String ref) {
    return List.of(common.resolve(ref), common.resolve("packed-refs"));
  }

  /**
   * Works under git's own lock. {@code git update-ref} is not used, because it would append to the
   * reflog through a link, which another lane's launch can plant at any moment.
   */
  @Override
  public void move(
      String branch, Optional<String> from, String to, String committer, String message)
      throws IOException {
    String folder = Head.folderOf(branch);
    String name = branch.substring(folder.length() + 1);
    Path ref = GitFolder.make(common, folder).resolve(name);
    Path log = GitFolder.make(common, "logs/" + folder).resolve(name);
    Path lock = ref.resolveSibling(name + ".lock");
    String old = from.orElse("0".repeat(to.length()));
    String line = "%s %s %s\t%s\n".formatted(old, to, committer, message);
    try {
      Files.writeString(lock, to + "\n", CREATE_NEW, SYNC);
    } catch (FileAlreadyExistsException e) {
      throw new IOException(lock + " exists: another git is at work, or one was killed", e);
    }
    try {
      if (!readOne(branch).equals(from)) {
        throw new IOException("something else has just changed the branch");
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

  @Override
  public void delete(String branch) throws IOException {
    Files.deleteIfExists(common.resolve(branch));
    Files.deleteIfExists(common.resolve("logs/" + branch));
  }

  private Map<String, String> packed() throws IOException {
    Map<String, String> refs = new HashMap<>();
    try {
      new String(Files.readAllBytes(common.resolve("packed-refs")), UTF_8)
          .lines()
          .map(line -> line.split(" ", 2))
          .filter(fields -> fields.length == 2 && !fields[0].startsWith("#"))
          .forEach(fields -> refs.put(fields[1], fields[0]));
    } catch (NoSuchFileException nonePacked) {
      // Every ref is loose.
    }
    return refs;
  }
}
