package dev.fence4j.agent;

import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.agent.internal.git.Commit;
import dev.fence4j.agent.internal.git.HandInBlocks;
import dev.fence4j.agent.internal.git.HostGit;
import dev.fence4j.agent.internal.git.LaneNotes;
import dev.fence4j.agent.internal.git.RefComparison;
import dev.fence4j.agent.internal.git.Siblings;
import dev.fence4j.agent.internal.git.Signer;
import dev.fence4j.agent.internal.git.Worktree;
import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.agent.internal.launch.PartFailures;
import dev.fence4j.agent.internal.launch.RunState;
import dev.fence4j.internal.host.WriteGrants;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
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
 * folder, or namespace. To catch that, the refs are compared after every launch.
 */
public final class Lane extends Part {
  /** The code of a {@link FenceException} for a folder that cannot be a lane. */
  public static final String NOT_A_LANE = Worktree.NOT_A_LANE;

  /** The code for a hand-in that was not tried: a ref moved, or the head is not the judged one. */
  public static final String HAND_IN_BLOCKED = "hand-in-blocked";

  /** The code for a hand-in that was tried and left the branch as it was. */
  public static final String SIGNING_FAILED = "signing-failed";

  /** Passed in variables, which outrank every file and do not change the user's own git. */
  private static final List<Map.Entry<String, String>> GIT_SETTINGS =
      List.of(
          Map.entry("gc.auto", "0"),
          Map.entry("maintenance.auto", "false"),
          Map.entry("commit.gpgsign", "false"),
          Map.entry("tag.gpgsign", "false"));

  private final RunState run;
  private final Worktree worktree;
  private final Optional<Path> receipts;
  private final Siblings siblings;
  private final HandInBlocks blocks;
  private final List<MovedRef> moved = new CopyOnWriteArrayList<>();
  private final Set<Path> writeGrants = new CopyOnWriteArraySet<>();

  private Lane(RunState run, Worktree worktree, Optional<Path> receipts) {
    this.run = run;
    this.worktree = worktree;
    this.receipts = receipts;
    LaneNotes notes = new LaneNotes(worktree.common().resolve("fence-lanes"));
    siblings = new Siblings(notes);
    blocks = new HandInBlocks(notes, worktree.branch());
  }

  /**
   * Opens the lane of a linked worktree whose branch has a namespace, as {@code lanes/one} has.
   *
   * @throws FenceException with {@link #NOT_A_LANE} for any other folder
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
      run.atClose.add("close the lane", lane.siblings.join(lane.worktree));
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
          receipts.ifPresent(path -> launch.policy.allowWrite(path, "receipts"));
          setGitVariables(launch);
        });
  }

  /** The real path of the repository's git folder, which all of its worktrees share. */
  public Path gitFolder() {
    return worktree.common();
  }

  /** The worktree's real path. */
  public Path worktree() {
    return worktree.tree();
  }

  /** The branch's full name, such as {@code refs/heads/lanes/one}. */
  public String branch() {
    return worktree.branch();
  }

  /** The commit that the branch names now. Review this commit, then pass it to the hand-in. */
  public String head() throws FenceException {
    String problem = "The branch " + Text.quoted(branch()) + " does not name a commit.";
    String remedy = "Commit in the lane, or restore the branch from its reflog.";
    return worktree.head().orElseThrow(() -> new FenceException(HAND_IN_BLOCKED, problem, remedy));
  }

  /** The refs that moved during this lane's ended launches, other than live lanes' branches. */
  public List<MovedRef> movedRefs() {
    return List.copyOf(moved);
  }

  /** Unblocks the hand-in, also if an earlier run blocked it. Call it once the user has looked. */
  public void acceptMovedRefs() throws IOException {
    blocks.clear();
    moved.clear();
  }

  /**
   * Makes only the checks of {@link #handIn}, for a user who does not sign commits.
   *
   * @throws FenceException with {@link #HAND_IN_BLOCKED}
   */
  public void checkHandIn(String judgedHead) throws FenceException {
    run.checkOpen();
    List<String> reasons;
    try {
      reasons = blocks.reasons();
    } catch (IOException e) {
      reasons = List.of("its notes cannot be read: " + e);
    }
    if (!reasons.isEmpty()) {
      throw new FenceException(
          HAND_IN_BLOCKED,
          Text.quoted(branch()) + " is held: " + Text.printable(String.join("; ", reasons)) + ".",
          "Let its launches end, restore any ref that should not have moved, and then call"
              + " Lane.acceptMovedRefs.");
    }
    String head = head();
    if (!head.equals(judgedHead)) {
      throw new FenceException(
          HAND_IN_BLOCKED,
          "%s is at %s, not at the judged head %s."
              .formatted(Text.quoted(branch()), head, Text.quoted(judgedHead)),
          "Judge the commit that Lane.head gives, and pass its full id.");
    }
  }

  /**
   * Signs the commits in {@code base..judgedHead} under the user's own git configuration, and moves
   * the branch to the signed chain. Trees, messages, authors and order stay the same. On any
   * failure the branch is untouched.
   *
   * @param base the commit or branch that the work is for, such as {@code main}
   * @param judgedHead what {@link #head} was when the work was judged
   * @return the branch's new head
   * @throws FenceException with {@link #HAND_IN_BLOCKED} or {@link #SIGNING_FAILED}
   */
  public String handIn(String base, String judgedHead) throws FenceException, InterruptedException {
    checkHandIn(judgedHead);
    try {
      HostGit git = HostGit.open(run, worktree, everythingGranted());
      Commit signed = new Signer(git).sign(base, judgedHead);
      // Checked again, since signing may have waited a long time for the user.
      checkHandIn(judgedHead);
      if (!signed.id().equals(judgedHead)) {
        worktree.moveBranch(judgedHead, signed);
      }
      return signed.id();
    } catch (FenceException e) {
      throw e.code().equals(HAND_IN_BLOCKED) ? e : signingFailed(e.problem(), e.remedy(), e);
    } catch (IOException e) {
      throw signingFailed(
          Text.printable(String.valueOf(e.getMessage())),
          "Fix what this names, see that `git commit -S` works outside the fence, and hand in"
              + " again.",
          e);
    }
  }

  private FenceException signingFailed(String cause, String remedy, IOException failure) {
    String problem = "Cannot sign " + Text.quoted(branch()) + ", which is unchanged: " + cause;
    return new FenceException(SIGNING_FAILED, problem, remedy, failure);
  }

  private Policy everythingGranted() throws IOException {
    Policy.Builder policy = Policy.builder();
    addRules(policy);
    writeGrants.stream().filter(Files::exists).forEach(policy::allowWrite);
    return policy.build();
  }

  private void addRules(Policy.Builder policy) throws IOException {
    worktree.addRules(policy);
    receipts.ifPresent(folder -> policy.allowWrite(folder, "receipts"));
  }

  @Override
  void addTo(LaunchBuilder launch) throws IOException {
    run.checkSame(launch.run, "lane");
    worktree.checkUnchanged();
    addRules(launch.policy);
    setGitVariables(launch);
    launch.beforeStart(
        whole -> {
          List<Path> grants = WriteGrants.of(whole);
          worktree.checkNotCoveredBy(grants);
          if (!launch.planOnly) {
            grants.stream().filter(path -> !path.startsWith(run.folder)).forEach(writeGrants::add);
            compareAfter(launch);
          }
        });
  }

  private static void setGitVariables(LaunchBuilder launch) {
    launch.command = launch.command.withoutEnv(name -> name.startsWith("GIT_CONFIG"));
    launch.env("GIT_CONFIG_COUNT", Integer.toString(GIT_SETTINGS.size()));
    for (int i = 0; i < GIT_SETTINGS.size(); i++) {
      launch.env("GIT_CONFIG_KEY_" + i, GIT_SETTINGS.get(i).getKey());
      launch.env("GIT_CONFIG_VALUE_" + i, GIT_SETTINGS.get(i).getValue());
    }
    launch.env("GIT_TERMINAL_PROMPT", "0");
  }

  private void compareAfter(LaunchBuilder launch) throws IOException {
    RefComparison comparison = new RefComparison(worktree, siblings);
    // The block stays if the host is killed, or if the comparison fails.
    Path block = blocks.begin();
    launch.afterEnd.add(
        "compare the lane's refs",
        () -> {
          List<MovedRef> found =
              comparison.unexpectedChanges().stream().map(MovedRef::new).toList();
          moved.addAll(found);
          blocks.end(block, found.stream().map(MovedRef::toString).toList());
        });
  }
}
