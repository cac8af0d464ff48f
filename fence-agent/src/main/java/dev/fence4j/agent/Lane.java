package dev.fence4j.agent;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.agent.internal.git.FileRefs;
import dev.fence4j.agent.internal.git.GitVariables;
import dev.fence4j.agent.internal.git.HandIn;
import dev.fence4j.agent.internal.git.HostGit;
import dev.fence4j.agent.internal.git.LaneBranches;
import dev.fence4j.agent.internal.git.NewWorktree;
import dev.fence4j.agent.internal.git.RefComparison;
import dev.fence4j.agent.internal.git.Refs;
import dev.fence4j.agent.internal.git.Reftable;
import dev.fence4j.agent.internal.git.Worktree;
import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.agent.internal.launch.PartFailures;
import dev.fence4j.agent.internal.launch.RunState;
import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.WriteGrants;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;

/**
 * A linked git worktree in which a launch can edit and commit, and do nothing else to the
 * repository. Thread-safe. Other lanes of the repository, its siblings, see it as live until its
 * run closes.
 *
 * <p>A policy grants whole folders, so a launch can also move the other branches in its branch's
 * folder, or namespace. In a reftable repository it can move any ref. To catch that, the refs are
 * compared after every launch.
 */
public final class Lane extends Part {
  /** The code of a {@link FenceException} for a folder that cannot be a lane. */
  public static final String NOT_A_LANE = Worktree.NOT_A_LANE;

  /** The code for a hand-in that was not tried: a ref moved, or the head is not the judged one. */
  public static final String HAND_IN_BLOCKED = HandIn.BLOCKED;

  /** The code for a hand-in that was tried and left the branch as it was. */
  public static final String SIGNING_FAILED = HandIn.SIGNING_FAILED;

  private final RunState run;
  private final Worktree worktree;
  private final Optional<Path> receipts;
  private final Refs refs;
  private final LaneBranches branches;
  private final HandIn handIn;
  private final List<MovedRef> moved = new CopyOnWriteArrayList<>();
  private final Set<Path> writeGrants = new CopyOnWriteArraySet<>();

  private Lane(RunState run, Worktree worktree, Optional<Path> receipts) throws IOException {
    this.run = run;
    this.worktree = worktree;
    this.receipts = receipts;
    Path common = worktree.common();
    if (Reftable.isUsedBy(common)) {
      Policy.Builder writable = Policy.builder().allowWrite(worktree.tree()).allowWrite(common);
      receipts.filter(Files::exists).ifPresent(writable::allowWrite);
      refs = new Reftable(common, new HostGit(run, common, worktree.tree(), writable.build()));
      run.warn(
          Text.quoted(common)
              + " keeps its refs in a reftable, so a lane's launch can write any ref, not only its"
              + " namespace. A moved ref is found after the launch, and blocks the hand-in.");
    } else {
      refs = new FileRefs(common);
    }
    branches = new LaneBranches(worktree, refs);
    handIn = new HandIn(run, branches);
  }

  /** As {@link #create(Run, Path, Path, String, String)}, from the main worktree's HEAD. */
  public static Lane create(Run run, Path repository, Path worktree, String branch)
      throws FenceException, InterruptedException {
    return create(run, repository, worktree, branch, "HEAD");
  }

  /**
   * Makes a branch and a linked worktree on it, and opens its lane. Both outlast the run. The
   * host's git runs no hook and no filter. On any failure neither is left behind.
   *
   * @param repository the top folder of a checkout, or a git folder
   * @param worktree a folder that is missing or empty
   * @param branch a new branch in a namespace, such as {@code lanes/one}
   * @param startPoint a commit, branch or tag
   * @throws FenceException with {@link #NOT_A_LANE} for an argument that is not as described, or
   *     {@link Run#PART_FAILED} if git fails
   */
  public static Lane create(
      Run run, Path repository, Path worktree, String branch, String startPoint)
      throws FenceException, InterruptedException {
    run.state.checkOpen();
    try (NewWorktree made = new NewWorktree(run.state, repository, worktree)) {
      Lane lane = open(run, made.make(branch, startPoint));
      made.keep();
      return lane;
    } catch (IOException e) {
      throw PartFailures.of("Cannot create the lane " + Text.quoted(worktree), e);
    }
  }

  /**
   * Opens the lane of a linked worktree whose branch has a namespace, as {@code lanes/one} has.
   *
   * @throws FenceException with {@link #NOT_A_LANE} for any other folder, or if a launch has left
   *     its HEAD outside the namespace
   */
  public static Lane open(Run run, Path worktree) throws FenceException {
    return open(run.state, worktree, Optional.empty());
  }

  /** Also grants {@code receipts}, an existing folder in which the agent reports. */
  public static Lane open(Run run, Path worktree, Path receipts) throws FenceException {
    return open(run.state, worktree, Optional.of(receipts.toAbsolutePath()));
  }

  private static Lane open(RunState run, Path folder, Optional<Path> receipts)
      throws FenceException {
    run.checkOpen();
    try {
      Lane lane = new Lane(run, Worktree.at(folder), receipts);
      run.atClose.add("close the lane", lane.branches);
      return lane;
    } catch (IOException e) {
      throw PartFailures.of("Cannot open the lane " + Text.quoted(folder), e);
    }
  }

  /** A part for an agent that edits one folder of a checkout. It grants nothing of git. */
  public static Part record(Path folder) {
    return recordFolder(folder, Optional.empty());
  }

  /** As {@link #record(Path)}, and also grants {@code receipts}, in which the agent reports. */
  public static Part record(Path folder, Path receipts) {
    return recordFolder(folder, Optional.of(receipts));
  }

  private static Part recordFolder(Path folder, Optional<Path> receipts) {
    return Part.from(
        launch -> {
          // A workspace, because agents and editors also obey settings in a checkout's subfolders.
          launch.policy.workspace(folder);
          // At a linked worktree's top, a workspace would otherwise grant the repository.
          repositoryOf(folder)
              .ifPresent(git -> launch.policy.allowRead(git, "the worktree's repository"));
          receipts.ifPresent(path -> launch.policy.allowWrite(path, "receipts"));
          GitVariables.addTo(launch);
        });
  }

  private static Optional<Path> repositoryOf(Path linkedWorktree) {
    try {
      return Checkout.at(RealPaths.asFarAsItExists(linkedWorktree))
          .filter(checkout -> checkout.entry().isPresent())
          .map(Checkout::common);
    } catch (IOException unreadable) {
      // The workspace then refuses the launch, and names the file.
      return Optional.empty();
    }
  }

  /** The real path of the repository's git folder, which all of its worktrees share. */
  public Path gitFolder() {
    return worktree.common();
  }

  /** The worktree's real path. */
  public Path worktree() {
    return worktree.tree();
  }

  /**
   * The full name of the branch that the worktree is on now, such as {@code refs/heads/lanes/one}.
   * During a rebase it is the branch being rebased. It is always in the namespace: while HEAD is
   * anywhere else, it is the last such branch that this lane saw.
   */
  public String branch() {
    return branches.current();
  }

  /** The commit that {@link #branch} names now. Review this commit, then pass it to the hand-in. */
  public String head() throws FenceException {
    return handIn.headOf(branch());
  }

  /** The refs that this lane's ended launches may have moved, other than live lanes' branches. */
  public List<MovedRef> movedRefs() {
    return List.copyOf(moved);
  }

  /** Unblocks the hand-in, also if an earlier run blocked it. Call it once the user has looked. */
  public void acceptMovedRefs() throws IOException {
    branches.clearBlocks();
    moved.clear();
  }

  /**
   * Makes only the checks of {@link #handIn}, for a user who does not sign commits.
   *
   * @throws FenceException with {@link #HAND_IN_BLOCKED}
   */
  public void checkHandIn(String judgedHead) throws FenceException {
    handIn.check(branch(), judgedHead);
  }

  /**
   * Signs the commits in {@code base..judgedHead} under the user's own git configuration, and moves
   * the branch to the signed chain. Trees, messages, authors and order stay the same. On any
   * failure the branch is untouched.
   *
   * @param base the commit or branch that the work is for, such as {@code main}
   * @param judgedHead what {@link #head} was when the work was judged
   * @return the branch's new head. If there are no commits to sign it is {@code judgedHead}, and
   *     {@link Run#warnings} says so
   * @throws FenceException with {@link #HAND_IN_BLOCKED} or {@link #SIGNING_FAILED}
   */
  public String handIn(String base, String judgedHead) throws FenceException, InterruptedException {
    return handIn.sign(base, judgedHead, this::everythingGranted);
  }

  private Policy everythingGranted() throws IOException {
    Policy.Builder policy = Policy.builder();
    addRules(policy);
    writeGrants.stream().filter(Files::exists).forEach(policy::allowWrite);
    return policy.build();
  }

  private void addRules(Policy.Builder policy) throws IOException {
    worktree.addRules(policy);
    refs.addRules(policy, branches.namespace());
    receipts.ifPresent(folder -> policy.allowWrite(folder, "receipts"));
  }

  @Override
  void addTo(LaunchBuilder launch) throws IOException {
    run.checkSame(launch.run, "lane");
    worktree.checkUnchanged();
    branches.checkInNamespace(branches.head());
    addRules(launch.policy);
    GitVariables.addTo(launch);
    launch.beforeStart(
        whole -> {
          List<Path> grants = WriteGrants.of(whole);
          worktree.checkNotCoveredBy(grants);
          if (refs instanceof Reftable table) {
            // This git reads the refs once the launch has ended.
            run.sandbox.admit(whole, table.git().program());
          }
          if (!launch.planOnly) {
            grants.stream().filter(path -> !path.startsWith(run.folder)).forEach(writeGrants::add);
            compareAfter(launch, whole);
          }
        });
  }

  private void compareAfter(LaunchBuilder launch, Policy whole) throws IOException {
    boolean confined = launch.enforced && !whole.tolerated().contains(Guarantee.WRITES_CONFINED);
    List<Path> grants = WriteGrants.of(whole).stream().map(RealPaths::asFarAsItExists).toList();
    RefComparison comparison =
        new RefComparison(
            branches, path -> !confined || grants.stream().anyMatch(path::startsWith));
    launch.afterEnd.add(
        "compare the lane's refs",
        () -> comparison.finish().stream().map(MovedRef::new).forEach(moved::add));
  }
}
