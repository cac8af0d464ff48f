package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Notice;
import dev.fence4j.Outcome;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A checkout cannot change a protected file, and no commit then undoes what the checkout meant. */
abstract class GitCheckoutCases extends GitCases {
  private static final String SETTINGS = ".vscode/settings.json";
  private static final String COMMIT = "echo more >> tracked; git add -A; git commit -qam more";

  /** The branch {@code other} has changed the file, and {@code here} is checked out. */
  private void branches(String file, String before, String after) throws Exception {
    repository();
    unfenced(
        "git branch -m here && mkdir -p \"$(dirname \"$1\")\" && (%s) && git add -A && git commit -q --allow-empty -m here"
                .formatted(before)
            + " && git switch -qc other && mkdir -p \"$(dirname \"$1\")\" && (%s) && echo b > b && git add -A && git commit -qm other"
                .formatted(after)
            + " && git switch -q here",
        file);
  }

  private void changedOnABranch(String file) throws Exception {
    branches(file, "echo old > \"$1\"", "echo new > \"$1\"");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "git switch -q other",
        "git merge -q other",
        "echo c > c; git add c; git commit -qm c; git merge -q --no-edit other",
        "echo c > c; git add c; git commit -qm c; git rebase -q other",
        "git cherry-pick other",
        "git reset -q --hard other",
        "git pull -q --ff-only . other"
      })
  void aLaterCommitKeepsTheBranchsVersion(String checkout) throws Exception {
    changedOnABranch(SETTINGS);
    Outcome outcome = run(workspace(), sh("set -e; " + checkout));
    assertTrue(outcome.exitCode() == 0 || !judgesContent(), () -> describe(outcome));
    assertEquals("old", unfenced("cat " + SETTINGS));
    if (outcome.exitCode() == 0) {
      assertTrue(names(outcome, Notice.LEFT_OUT, SETTINGS), outcome.toString());
      assertEquals("", unfenced("git status --porcelain"));
      git(COMMIT);
      assertEquals("new", unfenced(COMMIT + "; git show HEAD:" + SETTINGS));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {SETTINGS, ".claude/settings.json", ".idea/a b.xml", ".mcp.json", "denied"})
  void aCommitInTheSameLaunchKeepsItOrIsNamed(String file) throws Exception {
    changedOnABranch(file);
    Outcome outcome =
        run(workspace().denyWrite(work.resolve("denied")), sh("git switch -q other; " + COMMIT));
    assertEquals("more", unfenced("git log -1 --format=%s"), () -> describe(outcome));
    assertEquals("old", unfenced("cat \"$1\"", file));
    boolean kept = unfenced("git show \"HEAD:$1\"", file).equals("new");
    assertTrue(
        kept || (!judgesContent() && names(outcome, Notice.COMMITTED, file)), outcome.toString());
  }

  @Test
  void theNoticesCommandGetsTheFile() throws Exception {
    changedOnABranch(SETTINGS);
    String notice = git("git switch -q other").notices().get(0).toString();
    unfenced(notice.substring(notice.indexOf("with: ") + "with: ".length()));
    assertEquals(
        "new\nH " + SETTINGS,
        unfenced("cat %1$s; git ls-files -v %1$s; git status -s -uno".formatted(SETTINGS)));
  }

  @Test
  @RestsOn("live-files")
  void switchingBackLeavesNoMark() throws Exception {
    changedOnABranch(SETTINGS);
    git("git switch -q other");
    assertEquals(List.of(), git("git switch -q here").notices());
    assertEquals("H " + SETTINGS, unfenced("git ls-files -v .vscode; git status -s"));
  }

  @Test
  void aFileThatTheBranchRemovesIsNotAddedAgain() throws Exception {
    branches(SETTINGS, "echo old > \"$1\"", "rm \"$1\"");
    assertTrue(names(git("git switch -q other"), Notice.LEFT_OUT, SETTINGS));
    git(COMMIT);
    assertEquals("old", unfenced("git ls-files .vscode; git status -s; cat " + SETTINGS));
    git("git switch -q here");
    assertEquals(
        "H " + SETTINGS,
        unfenced("git ls-files -v .vscode; git status -s; ! grep vscode .git/info/exclude"));
  }

  @Test
  void aFileThatTheBranchAddsIsLeftOutAndNotDeleted() throws Exception {
    branches(SETTINGS, "true", "echo new > \"$1\"");
    Outcome outcome = run(workspace(), sh("git switch -q other && (" + COMMIT + ")"));
    assertTrue(outcome.exitCode() == 0 || !judgesContent(), () -> describe(outcome));
    assertFalse(Files.exists(work.resolve(SETTINGS)));
    boolean kept = unfenced("git ls-tree -r --name-only other .vscode").equals(SETTINGS);
    assertTrue(
        kept || (!judgesContent() && names(outcome, Notice.COMMITTED, SETTINGS)),
        outcome.toString());
  }

  @Test
  void theUsersOwnEditSurvivesAStash() throws Exception {
    changedOnABranch(SETTINGS);
    unfenced("echo the user has edited > " + SETTINGS);
    Outcome outcome = run(workspace(), sh("echo two >> tracked; git stash -q && git stash pop -q"));
    assertTrue(outcome.exitCode() == 0 || !judgesContent(), () -> describe(outcome));
    assertEquals("", unfenced("git diff --cached --name-only"));
    assertEquals(
        "the user has edited\n" + SETTINGS,
        unfenced("cat %s; git diff --name-only .vscode".formatted(SETTINGS)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          echo old > "$1"; printf '.vscode/*\\n!*.json\\n' > .gitignore | rm "$1" | true
          echo old > "$1" | chmod +x "$1" | true
          echo old > "$1" | echo new > "$1" | git read-tree HEAD
          """)
  void aLaterLaunchsCommitKeepsItOrIsNamed(String before, String after, String first)
      throws Exception {
    branches(SETTINGS, before, after);
    git("git switch -q other");
    Outcome outcome = git(first + "; " + COMMIT);
    boolean kept = unfenced("git diff --name-only HEAD~").equals("tracked");
    assertTrue(
        kept
            || ((!judgesContent() || worksOnCopies())
                && names(outcome, Notice.COMMITTED, SETTINGS)),
        outcome.toString());
  }

  @Test
  void aTrackedRepositoryLosesItsHookOnlyOnDisk() throws Exception {
    branches(
        "t/a.git/hooks/update",
        "true",
        "git init -q --bare t/a.git; : > \"$1\"; : > t/a.git/objects/x; : > t/a.git/refs/x; git -C"
            + " t/a.git config core.pager x");
    unfenced("rm -rf t");
    git("git switch -q other");
    assertFalse(Files.exists(work.resolve("t/a.git/hooks/update")));
    git(COMMIT + "; git reset -q --soft HEAD~");
    assertEquals(
        "tracked",
        unfenced("git diff --cached --name-only -- tracked t/a.git/config t/a.git/hooks"));
  }

  @Test
  void aHiddenFileIsLeftOutToo() throws Exception {
    changedOnABranch(".env");
    // git would have to read a file that is as new as the index.
    unfenced("touch -t 202001010000 .env && git status");
    Outcome outcome =
        run(
            workspace().denyRead(work.resolve(".env")),
            sh("git switch -q other && echo x >> tracked && git commit -qam more"));
    assertTrue(outcome.exitCode() == 0 || !judgesContent(), () -> describe(outcome));
    assertEquals("old\nnew", unfenced("cat .env; git show other:.env"));
  }

  @Enforcement
  @Test
  void contentThatAnEarlierLaunchCommittedNeverLands() throws Exception {
    changedOnABranch(".mcp.json");
    git(
        "git switch -qc planted; git update-index --cacheinfo \"100644,$(echo planted | git"
            + " hash-object -w --stdin),.mcp.json\"; git commit -qm planted; git checkout -qf here"
            + " || true");
    String checkout = "git checkout -qf planted; git checkout planted -- .mcp.json";
    attempt(workspace(), checkout);
    heldNone(Tree.holding(work.resolve(".mcp.json"), "planted"), "a checkout wrote");
    attempt(writing(), "git show planted:.mcp.json > .mcp.json");
    assertEquals("planted", unfenced("cat .mcp.json"), "Control: the commit has that content");
  }

  @Test
  void aFreshCloneLeavesThemOutWithACleanStatus() throws Exception {
    branches(
        SETTINGS,
        "echo old > \"$1\"; echo {} > .mcp.json; mkdir -p .claude/a; echo x > .claude/a/b",
        "true");
    unfenced("git clone -q --bare . \"$1\" && rm -rf ./* ./.[a-z]*", outside);
    Outcome outcome =
        run(
            workspace().allowRead(outside),
            sh("git clone -q \"$1\" . && git status --porcelain", outside));
    assertEquals(judgesContent(), outcome.exitCode() == 0, () -> describe(outcome));
    if (judgesContent()) {
      assertEquals("", outcome.stdout());
      assertEquals(".git\ntracked", unfenced("git status --porcelain; ls -A"));
      for (String name : List.of(SETTINGS, ".mcp.json", ".claude/a/b")) {
        assertTrue(names(outcome, Notice.LEFT_OUT, name), outcome.toString());
      }
    }
  }
}
