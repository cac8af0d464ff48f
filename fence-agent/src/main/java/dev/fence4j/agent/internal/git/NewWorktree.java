package dev.fence4j.agent.internal.git;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.agent.internal.launch.RunState;
import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Makes a lane's branch and worktree. Closing it removes them again, unless {@link #keep} was
 * called.
 */
public final class NewWorktree implements Closeable {
  private final RunState run;
  private final Path common;
  private final Path tree;
  private final Steps atClose = new Steps("new lane");
  private boolean kept;

  public NewWorktree(RunState run, Path repository, Path folder) throws IOException {
    this.run = run;
    common = gitFolderOf(repository);
    tree = Worktree.realPath(folder);
    if (tree.startsWith(common) || (Files.exists(tree) && !isEmptyFolder(tree))) {
      throw refuse(
          "the folder is in use", "Name a new or empty folder, or call Lane.open on this one.");
    }
  }

  /** git's own search is not used, since it would settle for a repository that a launch made. */
  private static Path gitFolderOf(Path repository) throws IOException {
    Path real = Worktree.realPath(repository);
    Path common = Checkout.at(real).map(Checkout::common).orElse(real);
    if (!Files.isRegularFile(common.resolve("config"))
        || !Files.isDirectory(common.resolve("objects"))
        || Files.exists(common.resolve(".git"), NOFOLLOW_LINKS)) {
      throw new FenceException(
          Worktree.NOT_A_LANE,
          Text.quoted(repository) + " is not a git repository.",
          "Name the top folder of a checkout, or a git folder.");
    }
    return common;
  }

  /** Returns the worktree's real path. */
  public Path make(String name, String start) throws IOException, InterruptedException {
    Policy earlier = whatLaunchesCouldWrite();
    HostGit git = new HostGit(run, common, tree, earlier);
    git.checkIncludes(common);
    Refs refs = Reftable.isUsedBy(common) ? new Reftable(common, git) : new FileRefs(common);
    String branch = Refs.HEADS + name;
    checkName(git, refs, name);
    String commit = commitOf(git, start);

    LaneNotes notes = LaneNotes.in(common);
    new BranchNotes(notes).removeOrphans();
    // Otherwise a sibling's running launch would be blamed for the new branch.
    atClose.add("leave the lane's siblings", new Siblings(notes).join(branch, refs).leave());
    for (String folder : List.of("refs/", "logs/refs/")) {
      removeNewFolders(common.resolve(folder + "heads/" + Head.folderOf(name)));
    }
    String committer = "Fence <> " + Instant.now().getEpochSecond() + " +0000";
    refs.move(branch, Optional.empty(), commit, committer, "fence: created from " + commit);
    onFailure(() -> refs.delete(branch));

    removeNewFolders(common.resolve("worktrees"));
    removeNewFolders(tree);
    git.addWorktree(name);
    Worktree made = Worktree.at(tree);
    onFailure(() -> remove(made));
    checkOut(git, made);
    return tree;
  }

  /** Any worktree of the repository may have been a workspace or a lane. */
  private Policy whatLaunchesCouldWrite() throws IOException {
    Policy.Builder policy = Policy.builder().denyWrite(common);
    for (Path other : Worktree.allOf(common)) {
      if (Files.isDirectory(other)) {
        // Every workspace protects its .gitconfig, which projects often include.
        policy.allowWrite(other.toRealPath()).denyWrite(other.resolve(".gitconfig"));
      }
    }
    return policy.build();
  }

  private void checkName(HostGit git, Refs refs, String name)
      throws IOException, InterruptedException {
    String branch = Refs.HEADS + name;
    if (!name.contains("/")
        || name.startsWith("-")
        || name.startsWith("refs/")
        || !Head.isBranch(branch)
        || !git.succeeds("check-ref-format", branch)) {
      throw refuse(
          Text.quoted(name) + " is not the name of a branch in a namespace",
          "Use a name such as lanes/one.");
    }
    for (String ref : refs.read(Head.folderOf(branch)).keySet()) {
      if ((ref + "/").startsWith(branch + "/") || branch.startsWith(ref + "/")) {
        throw refuse(
            Text.quoted(ref) + " already exists",
            "Choose another name. To use an existing branch, run `git worktree add` and then"
                + " call Lane.open.");
      }
    }
  }

  private String commitOf(HostGit git, String start) throws IOException, InterruptedException {
    try {
      return git.commit(start);
    } catch (IOException e) {
      throw refuse(
          "the start point " + Text.quoted(start) + " is not a commit",
          "Name a commit, a branch or a tag. A new repository needs a first commit.");
    }
  }

  private void checkOut(HostGit git, Worktree made) throws IOException, InterruptedException {
    git.inWorktree(made, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD");
    if (!git.inWorktree(made, "ls-files", ":(top,exclude,attr:!filter)").isEmpty()) {
      run.warn(
          "No git filter ran outside the fence, so filtered files in "
              + Text.quoted(tree)
              + " are as the repository stores them. For git-lfs, run `git lfs checkout` in the"
              + " lane.");
    }
  }

  private void remove(Worktree made) throws IOException {
    Trees.delete(made.own());
    try (Stream<Path> files = Files.list(tree)) {
      for (Path file : files.toList()) {
        Trees.delete(file);
      }
    }
  }

  /** On failure, removes this folder and its parents, if they are missing now and empty then. */
  private void removeNewFolders(Path folder) {
    Path parent = folder.getParent();
    if (parent != null && Files.notExists(folder, NOFOLLOW_LINKS)) {
      removeNewFolders(parent);
      onFailure(
          () -> {
            if (isEmptyFolder(folder)) {
              Files.delete(folder);
            }
          });
    }
  }

  private static boolean isEmptyFolder(Path folder) throws IOException {
    if (!Files.isDirectory(folder, NOFOLLOW_LINKS)) {
      return false;
    }
    try (Stream<Path> files = Files.list(folder)) {
      return files.findAny().isEmpty();
    }
  }

  private void onFailure(Closeable undo) {
    atClose.add(
        "undo the new lane",
        () -> {
          if (!kept) {
            undo.close();
          }
        });
  }

  private FenceException refuse(String problem, String remedy) {
    String message = "Cannot create the lane " + Text.quoted(tree) + ": " + problem + ".";
    return new FenceException(Worktree.NOT_A_LANE, message, remedy);
  }

  public void keep() {
    kept = true;
  }

  @Override
  public void close() throws IOException {
    Steps.throwIfAny(atClose.run());
  }
}
