package dev.fence4j.agent.internal.git;

import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.agent.internal.launch.RunState;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.util.List;

/** Checks that a lane's branch is as it was judged, and moves it to a signed copy. Thread-safe. */
public record HandIn(RunState run, LaneBranches branches) {
  public static final String BLOCKED = "hand-in-blocked";
  public static final String SIGNING_FAILED = "signing-failed";

  /** Gives a policy that grants everything that the lane's launches could have written. */
  public interface Grants {
    Policy get() throws IOException;
  }

  public String headOf(String branch) throws FenceException {
    String problem = "The branch " + Text.quoted(branch) + " does not name a commit.";
    String remedy = "Commit in the lane, or restore the branch from its reflog.";
    return branches
        .refs
        .commit(branch)
        .orElseThrow(() -> new FenceException(BLOCKED, problem, remedy));
  }

  public void check(String branch, String judgedHead) throws FenceException {
    run.checkOpen();
    List<String> reasons;
    try {
      reasons = branches.blockReasons();
    } catch (IOException e) {
      reasons = List.of("its notes cannot be read: " + e);
    }
    if (!reasons.isEmpty()) {
      throw new FenceException(
          BLOCKED,
          Text.quoted(branch) + " is held: " + Text.printable(String.join("; ", reasons)) + ".",
          "Let its launches end, restore any ref that should not have moved, and then call"
              + " Lane.acceptMovedRefs.");
    }
    Head at = branches.head();
    if (!at.isOn(branch)) {
      throw new FenceException(
          BLOCKED,
          "The worktree is not on %s: its HEAD is %s."
              .formatted(Text.quoted(branch), Text.quoted(at.value())),
          Text.printable(branches.wayBack(at)));
    }
    String head = headOf(branch);
    if (!head.equals(judgedHead)) {
      throw new FenceException(
          BLOCKED,
          "%s is at %s, not at the judged head %s."
              .formatted(Text.quoted(branch), head, Text.quoted(judgedHead)),
          "Judge the commit that Lane.head gives, and pass its full id.");
    }
  }

  /** Returns the branch's new head. */
  public String sign(String base, String judgedHead, Grants grants)
      throws FenceException, InterruptedException {
    Worktree worktree = branches.worktree;
    String branch = branches.current();
    check(branch, judgedHead);
    try {
      HostGit git = new HostGit(run, worktree.common(), worktree.tree(), grants.get());
      git.checkSigning(worktree);
      Commit signed = new Signer(git, worktree).sign(base, judgedHead).orElse(null);
      if (signed == null) {
        run.warn(
            "Nothing was handed in: %s has no commits beyond %s."
                .formatted(Text.quoted(branch), Text.quoted(base)));
        return judgedHead;
      }
      // Checked again, since signing may have waited a long time for the user.
      check(branch, judgedHead);
      if (!signed.id().equals(judgedHead)) {
        branches.move(branch, judgedHead, signed);
      }
      return signed.id();
    } catch (FenceException e) {
      throw e.code().equals(BLOCKED) ? e : signingFailed(e.problem(), e.remedy(), e);
    } catch (IOException e) {
      throw signingFailed(
          Text.printable(String.valueOf(e.getMessage())),
          "Fix what this names, see that `git commit -S` works outside the fence, and hand in"
              + " again.",
          e);
    }
  }

  private FenceException signingFailed(String cause, String remedy, IOException failure) {
    String problem =
        "Cannot sign " + Text.quoted(branches.current()) + ", which is unchanged: " + cause;
    return new FenceException(SIGNING_FAILED, problem, remedy, failure);
  }
}
