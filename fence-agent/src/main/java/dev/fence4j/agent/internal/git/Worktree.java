package dev.fence4j.agent.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SYNC;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A linked worktree, and the parts of its repository that a commit writes. All paths are real.
 *
 * @param common the repository's git folder
 * @param own this worktree's folder in it
 * @param branch the full name of the branch
 */
public record Worktree(Path tree, Path common, Path own, String branch) {
  public static final String NOT_A_LANE = "not-a-lane";

  private static final String SYMBOLIC = "ref: ";
  private static final String HEADS = "refs/heads/";

  /** The part of git's rule for names that keeps a name from leading out of its folder. */
  private static final Pattern BAD_NAME = Pattern.compile("/[./]|/$|[\\p{Cntrl} ~^:?*\\[\\\\]");

  public static Worktree at(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      throw refuse(folder, "is not a folder", "Make it with: git worktree add -b lanes/NAME PATH");
    }
    RealPaths.Resolved resolved = new RealPaths().resolve(folder.toAbsolutePath());
    Path tree = resolved.real();
    if (resolved.links().keySet().stream().anyMatch(link -> link.getNameCount() > 1)) {
      throw refuse(
          folder,
          "passes through a symlink, which an earlier launch may have planted",
          "If you mean it, give the real path " + Text.quoted(tree) + ".");
    }
    Checkout checkout = Checkout.at(tree).orElse(null);
    if (checkout == null || checkout.entry().isEmpty()) {
      throw refuse(
          folder,
          "is not the top of a linked worktree that its repository points back to",
          "Make one with `git worktree add -b lanes/NAME PATH`, or fix a moved one"
              + " with `git worktree repair`.");
    }
    Path common = checkout.common();
    Path own = checkout.entry().orElseThrow();
    Path named = own.resolve(Checkout.read(own.resolve("commondir")));
    if (!Files.exists(named) || !named.toRealPath().equals(common) || common.startsWith(tree)) {
      throw refuse(
          folder,
          "holds its own repository, or its commondir names another",
          "Make the worktree again, beside the repository.");
    }
    if (Files.exists(common.resolve("reftable"))) {
      throw refuse(
          folder,
          "keeps its refs in a reftable, where no namespace can be granted alone",
          "Use a clone made with --ref-format=files.");
    }
    return new Worktree(tree, common, own, branchOf(folder, own));
  }

  private static String branchOf(Path folder, Path own) throws IOException {
    String head = Checkout.read(own.resolve("HEAD"));
    if (!head.startsWith(SYMBOLIC + HEADS)
        || BAD_NAME.matcher(head.substring(SYMBOLIC.length())).find()) {
      throw refuse(folder, "is not on a branch", "Run there: git switch -c lanes/NAME");
    }
    String name = head.substring((SYMBOLIC + HEADS).length());
    if (!name.contains("/")) {
      throw refuse(
          folder,
          "is on " + Text.quoted(name) + ", which has no namespace: every branch would be writable",
          "Run there: git branch -m " + Text.printable(Text.shellWord("lanes/" + name)));
    }
    return HEADS + name;
  }

  private static FenceException refuse(Path folder, String problem, String remedy) {
    return new FenceException(
        NOT_A_LANE, "The lane " + Text.quoted(folder) + " " + problem + ".", remedy);
  }

  /** The folder of the branch, such as {@code refs/heads/lanes}. */
  String namespace() {
    return branch.substring(0, branch.lastIndexOf('/'));
  }

  public Optional<String> head() {
    try {
      return Refs.readOne(common, branch).filter(Refs::isObjectId);
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }

  public void checkUnchanged() throws IOException {
    if (!at(tree).equals(this)) {
      throw refuse(tree, "has changed its branch or repository", "Open the lane again.");
    }
  }

  public void checkNotCoveredBy(List<Path> writeGrants) throws IOException {
    for (Path grant : writeGrants) {
      if (common.startsWith(new RealPaths().resolve(grant).real())) {
        throw refuse(
            tree,
            "cannot protect its repository, which lies in the write grant " + Text.quoted(grant),
            "Remove that grant, or narrow it.");
      }
    }
  }

  public void addRules(Policy.Builder policy) throws IOException {
    // A workspace also denies the pointer file, commondir, config.worktree, hooks and config.
    policy
        // The hand-in reads config.worktree outside the fence, so the launch must not write it.
        .require(Guarantee.NESTED_DENY)
        .workspace(tree)
        .allowRead(common, "the lane's repository")
        .allowWrite(common.resolve("objects"), "git objects")
        .denyWrite(folder("objects/info"), "git's alternates and commit graph")
        .allowWrite(own, "the lane's git folder")
        .denyWrite(own.resolve("gitdir"), "git's pointer file")
        .denyWrite(own.resolve("HEAD"), "it chooses the namespace of the next launch")
        .denyWrite(own.resolve("modules"), "the hooks and configuration of submodules")
        .allowWrite(folder(namespace()), "the lane's branch namespace")
        .allowWrite(folder("logs/" + namespace()), "the lane's reflogs");
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(common.resolve("worktrees"))) {
      for (Path entry : entries) {
        Path other = entry.resolve(Checkout.read(entry.resolve("gitdir"))).normalize().getParent();
        if (other != null && other.startsWith(tree) && !other.equals(tree)) {
          policy.denyWrite(other, "another worktree");
        }
      }
    }
  }

  /** Creates a missing folder: packing refs removes theirs, and a bare repository has no logs. */
  Path folder(String name) throws IOException {
    Path at = common;
    for (Path step : common.getFileSystem().getPath(name)) {
      at = at.resolve(step);
      try {
        Files.createDirectory(at);
      } catch (FileAlreadyExistsException usual) {
        if (!Files.isDirectory(at, NOFOLLOW_LINKS)) {
          throw refuse(
              tree,
              "needs " + Text.quoted(at) + " to be a folder, and not a link or a file",
              "See what put it there, and remove it.");
        }
      }
    }
    return at;
  }

  /**
   * Moves the branch under git's own lock. {@code git update-ref} is not used, because it would
   * append to the reflog through a link, which another lane's launch can plant at any moment.
   */
  public void moveBranch(String from, Commit to) throws IOException {
    String name = branch.substring(namespace().length() + 1);
    Path ref = folder(namespace()).resolve(name);
    Path log = folder("logs/" + namespace()).resolve(name);
    Path lock = ref.resolveSibling(name + ".lock");
    String line =
        "%s %s %s\tfence: signed at hand-in\n".formatted(from, to.id(), to.value("committer"));
    try {
      Files.writeString(lock, to.id() + "\n", CREATE_NEW, SYNC);
    } catch (FileAlreadyExistsException e) {
      throw new IOException(lock + " exists: another git is at work, or one was killed", e);
    }
    try {
      if (!head().equals(Optional.of(from))) {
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
