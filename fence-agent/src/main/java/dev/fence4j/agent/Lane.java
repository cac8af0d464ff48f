package dev.fence4j.agent;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.stream.Stream;

/**
 * A linked git worktree in which a launch can edit and commit, and do nothing else to the
 * repository. Thread-safe. The lane is live, for its siblings, until its run closes.
 *
 * <p>A fence grants folders, so a launch can also move the other branches in its namespace. The
 * refs are therefore compared after every ending.
 */
public final class Lane extends Part {
  /** The code of a {@link FenceException} for a folder that cannot be a lane. */
  public static final String NOT_A_LANE = "not-a-lane";

  /** The code for a hand-in that was not tried: a ref moved, or the head is not the judged one. */
  public static final String HAND_IN_BLOCKED = "hand-in-blocked";

  /** The code for a hand-in that was tried and left the branch as it was. */
  public static final String SIGNING_FAILED = "signing-failed";

  /** Set by variables, which outrank every file and leave the person's own git as it is. */
  private static final List<Map.Entry<String, String>> SEAL =
      List.of(
          Map.entry("gc.auto", "0"),
          Map.entry("maintenance.auto", "false"),
          Map.entry("commit.gpgsign", "false"),
          Map.entry("tag.gpgsign", "false"));

  private final Run run;
  private final Worktree worktree;
  private final Optional<Path> receipts;
  private final Siblings siblings;
  private final Holds holds;
  private final List<MovedRef> moved = new CopyOnWriteArrayList<>();
  private final Set<Path> writeGrants = new CopyOnWriteArraySet<>();

  private Lane(Run run, Worktree worktree, Optional<Path> receipts) {
    this.run = run;
    this.worktree = worktree;
    this.receipts = receipts;
    LaneNotes notes = new LaneNotes(worktree.common());
    siblings = new Siblings(notes);
    holds = new Holds(notes, worktree.branch());
  }

  /**
   * Opens the lane of a linked worktree whose branch has a namespace, as {@code lanes/one} has.
   *
   * @throws FenceException with {@link #NOT_A_LANE} for any other folder
   */
  public static Lane open(Run run, Path worktree) throws FenceException {
    return open(run, worktree, Optional.empty());
  }

  /** Also grants {@code receipts}, an existing folder in which the agent reports. */
  public static Lane open(Run run, Path worktree, Path receipts) throws FenceException {
    return open(run, worktree, Optional.of(receipts.toAbsolutePath()));
  }

  private static Lane open(Run run, Path folder, Optional<Path> receipts) throws FenceException {
    run.checkOpen();
    try {
      Lane lane = new Lane(run, Worktree.at(folder), receipts);
      Path entry = lane.siblings.join(lane.branch());
      run.atClose(() -> lane.siblings.leave(entry, lane.worktree.head()));
      return lane;
    } catch (IOException e) {
      throw Run.refusal("Cannot open the lane " + Text.quoted(folder), e);
    }
  }

  /** The shape for a role that edits one record in a checkout: that folder, and nothing of git. */
  public static Part record(Path folder) {
    return new RecordFolder(folder, Optional.empty());
  }

  /** As {@link #record(Path)}, and also grants {@code receipts}, in which the agent reports. */
  public static Part record(Path folder, Path receipts) {
    return new RecordFolder(folder, Optional.of(receipts));
  }

  /** The worktree's real path. */
  public Path worktree() {
    return worktree.tree();
  }

  /** The branch's full name, such as {@code refs/heads/lanes/one}. */
  public String branch() {
    return worktree.branch();
  }

  /** The commit that the branch names now, read from outside. Judge this, then hand it in. */
  public String head() throws FenceException {
    return worktree
        .head()
        .orElseThrow(
            () ->
                new FenceException(
                    HAND_IN_BLOCKED,
                    "The branch " + Text.quoted(branch()) + " does not name a commit.",
                    "Commit in the lane, or restore the branch from its reflog."));
  }

  /** What moved during this lane's ended launches and was neither its own nor a live sibling's. */
  public List<MovedRef> movedRefs() {
    run.settle();
    return List.copyOf(moved);
  }

  /** Lifts the block on the hand-in, an earlier run's too. For when the person has looked. */
  public void acceptMovedRefs() throws IOException {
    run.settle();
    holds.clear();
    moved.clear();
  }

  /**
   * The checks of {@link #handIn} alone, for a person who does not sign.
   *
   * @throws FenceException with {@link #HAND_IN_BLOCKED}
   */
  public void checkHandIn(String judgedHead) throws FenceException {
    run.checkOpen();
    run.settle();
    List<String> reasons;
    try {
      reasons = holds.reasons();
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
   * Signs the commits in {@code base..judgedHead} under the person's own git configuration, and
   * moves the branch to the signed chain. Trees, messages, authors and order stay the same. On any
   * failure the branch is untouched.
   *
   * @param base the commit or branch that the work is for, such as {@code main}
   * @param judgedHead what {@link #head} was when the work was judged
   * @return the branch's new head
   * @throws FenceException with {@link #HAND_IN_BLOCKED} or {@link #SIGNING_FAILED}
   */
  public String handIn(String base, String judgedHead) throws FenceException, InterruptedException {
    checkHandIn(judgedHead);
    try (OutsideGit git = OutsideGit.open(run, worktree, everythingGranted())) {
      Commit signed = new Signer(git).sign(base, judgedHead);
      // Signing may have waited for the person.
      checkHandIn(judgedHead);
      if (!signed.id().equals(judgedHead)) {
        BranchUpdate.move(worktree, judgedHead, signed);
      }
      return signed.id();
    } catch (IOException e) {
      if (e instanceof FenceException refusal && refusal.code().equals(HAND_IN_BLOCKED)) {
        throw refusal;
      }
      throw new FenceException(
          SIGNING_FAILED,
          "Cannot sign %s, which is unchanged: %s"
              .formatted(
                  Text.quoted(branch()),
                  e instanceof FenceException refusal
                      ? refusal.problem()
                      : Text.printable(String.valueOf(e.getMessage()))),
          e instanceof FenceException refusal
              ? refusal.remedy()
              : "Mend what this names, see that `git commit -S` works outside the fence, and hand"
                  + " in again.",
          e);
    }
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
  void addTo(Recipe recipe) throws IOException {
    run.checkOwns(recipe, "lane");
    worktree.checkUnchanged();
    addRules(recipe.policy());
    seal(recipe);
    recipe.beforeStart(
        whole -> {
          List<Path> grants = writeGrantsOf(whole);
          worktree.checkNotCoveredBy(grants);
          if (!recipe.planOnly()) {
            grants.stream()
                .filter(path -> !path.startsWith(run.folder()))
                .forEach(writeGrants::add);
            compareAfter(recipe);
          }
        });
  }

  private static List<Path> writeGrantsOf(Policy policy) {
    return Stream.concat(
            policy.workspaces().stream(),
            policy.pathRules().stream()
                .filter(rule -> rule.kind() == PathRule.Kind.ALLOW_WRITE)
                .map(PathRule::path))
        .toList();
  }

  static void seal(Recipe recipe) {
    recipe.changeCommand(command -> command.withoutEnv(name -> name.startsWith("GIT_CONFIG")));
    recipe.env("GIT_CONFIG_COUNT", Integer.toString(SEAL.size()));
    for (int i = 0; i < SEAL.size(); i++) {
      recipe.env("GIT_CONFIG_KEY_" + i, SEAL.get(i).getKey());
      recipe.env("GIT_CONFIG_VALUE_" + i, SEAL.get(i).getValue());
    }
    recipe.env("GIT_TERMINAL_PROMPT", "0");
  }

  private void compareAfter(Recipe recipe) throws IOException {
    Map<Path, Siblings.Entry> atStart = siblings.read();
    Map<String, String> before = Refs.read(worktree);
    // The hold outlives a host that is killed, or a comparison that fails.
    Path hold = holds.begin();
    recipe.afterEnd(
        () -> {
          Map<Path, Siblings.Entry> atEnd = siblings.read();
          Map<String, String> after = Refs.read(worktree);
          Siblings.Excuses excuses = new Siblings.Excuses(atStart, atEnd, siblings.read());
          Set<String> names = new TreeSet<>(before.keySet());
          names.addAll(after.keySet());
          List<MovedRef> strays =
              names.stream()
                  .filter(name -> !Objects.equals(before.get(name), after.get(name)))
                  .filter(name -> !isExpected(name, after.getOrDefault(name, ""), excuses))
                  .map(name -> new MovedRef(name, before.get(name), after.get(name)))
                  .toList();
          moved.addAll(strays);
          holds.end(hold, strays);
        });
  }

  private boolean isExpected(String ref, String value, Siblings.Excuses excuses) {
    return Refs.isObjectId(value) && (ref.equals(branch()) || excuses.cover(ref, value));
  }
}
