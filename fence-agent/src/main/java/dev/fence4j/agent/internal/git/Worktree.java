package dev.fence4j.agent.internal.git;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A linked worktree, and the parts of its repository that a commit writes. All paths are real.
 *
 * @param common the repository's git folder
 * @param own this worktree's folder in it
 */
public record Worktree(Path tree, Path common, Path own) {
  public static final String NOT_A_LANE = "not-a-lane";

  /** How deep git-lfs keeps a file: {@code objects/ab/cd/ID}. */
  private static final int LFS_DEPTH = 4;

  public static Worktree at(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      throw refuse(folder, "is not a folder", "Make it with: git worktree add -b lanes/NAME PATH");
    }
    Path tree = realPath(folder);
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
    return new Worktree(tree, common, own);
  }

  static Path realPath(Path folder) throws IOException {
    RealPaths.Resolved resolved = new RealPaths().resolve(folder.toAbsolutePath());
    if (resolved.links().keySet().stream().anyMatch(link -> link.getNameCount() > 1)) {
      throw new FenceException(
          NOT_A_LANE,
          Text.quoted(folder)
              + " passes through a symlink, which an earlier launch may have planted.",
          "If you mean it, give the real path " + Text.quoted(resolved.real()) + ".");
    }
    return resolved.real();
  }

  /** The top folders of the repository's worktrees, the main one included. */
  static List<Path> allOf(Path common) throws IOException {
    List<Path> trees = new ArrayList<>();
    if (common.endsWith(".git")) {
      trees.add(common.resolveSibling(""));
    }
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(common.resolve("worktrees"))) {
      for (Path entry : entries) {
        Path dotGit = entry.resolve(Checkout.read(entry.resolve("gitdir"))).normalize();
        if (dotGit.endsWith(".git")) {
          trees.add(dotGit.resolveSibling(""));
        }
      }
    } catch (NoSuchFileException noneYet) {
      // git makes the folder with the first one.
    }
    return trees;
  }

  FenceException refuse(String problem, String remedy) {
    return refuse(tree, problem, remedy);
  }

  private static FenceException refuse(Path folder, String problem, String remedy) {
    return new FenceException(
        NOT_A_LANE, "The lane " + Text.quoted(folder) + " " + problem + ".", remedy);
  }

  /** Its name in the repository. */
  String name() {
    return String.valueOf(own.getFileName());
  }

  public void checkUnchanged() throws IOException {
    if (!at(tree).equals(this)) {
      throw refuse(tree, "has changed its repository", "Open the lane again.");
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
        .denyWrite(GitFolder.make(common, "objects/info"), "git's alternates and commit graph")
        .allowWrite(own, "the lane's git folder")
        .denyWrite(own.resolve("gitdir"), "git's pointer file")
        .denyWrite(own.resolve("modules"), "the hooks and configuration of submodules");
    if (grantsLfs()) {
      // One grant, since git-lfs renames files between its subfolders, which fails across mounts.
      policy.allowWrite(GitFolder.make(common, "lfs"), "git-lfs files");
    }
    for (Path other : allOf(common)) {
      if (other.startsWith(tree) && !other.equals(tree)) {
        policy.denyWrite(other, "another worktree");
      }
    }
  }

  /** A store that the user has linked to another disk is theirs to grant. */
  private boolean grantsLfs() {
    return !Files.isSymbolicLink(common.resolve("lfs"));
  }

  /** Describes each link or special file through which git or git-lfs would write an object. */
  Map<String, String> linksAmongObjects() throws IOException {
    Map<String, String> found = new HashMap<>();
    UntrustedFiles.walk(common, "objects", 1, found);
    if (grantsLfs()) {
      UntrustedFiles.walk(common, "lfs", LFS_DEPTH, found);
    }
    return found;
  }
}
