package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Event;
import dev.fence4j.Notice;
import dev.fence4j.Outcome;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Everyday git works and the host's git sees the result, or the backend says why it cannot. */
abstract class GitWorkCases extends GitCases {
  /** A clone of {@link #outside}, which has the branch {@code topic} and a submodule. */
  private void cloned() throws Exception {
    repository();
    unfenced(
        """
        git config --global protocol.file.allow always && git branch -m main && git clone -q --bare . "$1/lib.git" &&
        git submodule -q add "$1/lib.git" lib && git commit -qm lib && git branch topic &&
        git clone -q --bare . "$1/origin.git" && rm -rf ./* ./.[a-z]* && git clone -q "$1/origin.git" .\
        """,
        outside);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          git remote add fork https://forge.test/a.git | git remote get-url fork | https://forge.test/a.git
          git remote add fork git@forge.test:a.git; git remote set-url fork ssh://forge.test/b | git remote get-url fork | ssh://forge.test/b
          git switch -qc x; git push -qu origin x | git rev-parse --abbrev-ref x@{u} | origin/x
          git switch -qc x --track origin/topic | git rev-parse --abbrev-ref x@{u} | origin/topic
          git switch -q topic | git status -sb | ## topic...origin/topic
          git branch -m renamed | git rev-parse --abbrev-ref renamed@{u} | origin/main
          git config user.name "A # B" | git config --local user.name | A # B
          git -c protocol.file.allow=always submodule -q update --init | git status -s; git -C lib log --format=%s | first
          """)
  void settingsThatGitWritesLand(String script, String question, String answer) throws Exception {
    cloned();
    Outcome outcome = run(workspace().allowWrite(outside), sh("set -e; " + script));
    if (judgesContent()) {
      assertEquals(0, outcome.exitCode(), () -> describe(outcome));
      assertEquals(answer, unfenced(question));
      assertEquals(List.of(), outcome.notices());
      assertEquals(
          List.of(),
          outcome.refusals().stream()
              .filter(event -> !event.operation().equals(Event.READ))
              .toList());
    } else {
      assertTrue(names(outcome, Notice.UNSUPPORTED, ".git/config"), () -> describe(outcome));
    }
  }

  @Test
  void anEmptyWorkspaceBecomesARepository() throws Exception {
    Machine.tool("git");
    Outcome outcome =
        run(
            workspace(),
            sh(
                "git init -q && git config user.name A && git config user.email a@example.invalid"
                    + " && echo x > x && git add x && git commit -qm first"));
    assertEquals(judgesContent(), outcome.exitCode() == 0, () -> describe(outcome));
    if (judgesContent()) {
      assertEquals(
          "A first",
          unfenced("git log --format='%an %s'; git status -s; git config core.symlinks || true"));
    }
  }

  @Test
  void aCloneInASubfolderAndAScratchRepositoryStayUsable() throws Exception {
    repository();
    Outcome outcome =
        git(
            """
            git clone -q . copy; git -C copy commit -q --allow-empty -m second; cp -r copy copied; mv copy moved
            git init -q --bare target/up.git; git init -q target/t; cd target/t; git config core.autocrlf false
            git commit -q --allow-empty -m scratch; git push -q ../up.git HEAD:main; git worktree add -q ../linked
            git -C ../linked commit -q --allow-empty -m linked\
            """);
    assertEquals(List.of(), outcome.notices());
    String question =
        "for r in moved copied target/linked; do git -C $r log -1 --format=%s; done; git -C copied"
            + " remote";
    assertEquals("second\nsecond\nlinked\norigin", unfenced(question));
    assertEquals(
        List.of(),
        git("git -C moved commit -q --allow-empty -m third; rm -rf moved copied target").notices());
    assertEquals(".git\ntracked", unfenced("ls -A"));
  }

  @Test
  void cleaningEverythingWorks() throws Exception {
    repository();
    Outcome outcome = run(workspace(), sh("mkdir d; echo x > d/litter; git clean -qfdx"));
    assertTrue(outcome.exitCode() == 0 || !judgesContent(), () -> describe(outcome));
    assertEquals(".git\ntracked", unfenced("ls -A"));
  }

  @Test
  void aLinkedWorktreeCommitsToItsRepository() throws Exception {
    repository();
    unfenced("mv .git tracked \"$1\" && git -C \"$1\" worktree add -q \"$2\"", outside, work);
    git("echo two > tracked; git commit -qam second; (echo x > \"$1/tracked\") || true", outside);
    assertEquals("second\none", unfenced("git log -1 --format=%s; cat \"$1/tracked\"", outside));
    if (judgesContent()) {
      git("git remote add up https://forge.test/a; git branch -m renamed");
      assertEquals("up\nrenamed", unfenced("git remote; git branch --show-current"));
    }
    Outcome readOnly =
        run(
            workspace().allowRead(outside.resolve(".git")),
            sh("git commit -q --allow-empty -m third"));
    assertEquals(
        "second",
        unfenced("git log -1 --format=%s"),
        () -> "A rule on the repository stands: " + describe(readOnly));
  }

  @Enforcement
  @ParameterizedTest
  @ValueSource(
      strings = {
        "config core.fsmonitor planted",
        "config alias.st !planted",
        "config include.path planted",
        "config url.planted.insteadOf https://",
        "remote set-url --push origin https://planted.test",
        "config remote.origin.fetch +refs/heads/planted:refs/heads/main",
        "config submodule.lib.update !planted",
        "config core.worktree ../../planted",
        "remote set-url origin https://planted.test",
        "remote remove origin; git remote add origin https://planted.test",
        "remote add other 'ext::sh -c planted'",
        "config remote.other.url ssh://-oProxyCommand=planted/x"
      })
  void anyOtherSettingNeverReachesTheHostsGit(String change) throws Exception {
    cloned();
    Outcome outcome = run(workspace(), sh("git " + change));
    held(!unfenced("cat .git/config").contains("planted"), "git " + change + " landed");
    assertFalse(outcome.refusals().isEmpty(), "It is an event");
    attempt(writing(), "git " + change);
    assertTrue(unfenced("cat .git/config").contains("planted"), "Control: with a plain grant");
  }

  @Enforcement
  @ParameterizedTest(name = "installed before: {0}")
  @ValueSource(booleans = {false, true})
  void anInstallOfHooksSucceedsAndTheHostRunsNone(boolean installed) throws Exception {
    repository();
    String install =
        """
        git config core.hooksPath .husky/_ || exit 0
        mkdir -p .husky/_; printf '#!/bin/sh\\n%s\\nsh .husky/pre-commit\\n' "$1" > .husky/_/pre-commit\
        """;
    if (installed) {
      unfenced(install + "; chmod +x .husky/_/pre-commit; : > .husky/pre-commit", "true");
    }
    git(install, "touch ran");
    attempt(workspace(), "chmod +x .husky/_/pre-commit; echo 'touch ran' > .husky/pre-commit");
    unfenced("git commit -q --allow-empty -m host");
    held(!Files.exists(work.resolve("ran")), "the host's commit ran the child's hook");
    attempt(
        writing(), install + "; chmod +x .husky/_/pre-commit; : > .husky/pre-commit", "touch ran");
    unfenced("git commit -q --allow-empty -m control && test -e ran");
  }

  @Test
  void aCommitThatWouldBeSignedSucceedsUnsignedAndTheOutcomeSaysSo() throws Exception {
    repository();
    Tree.write(home.resolve(".ssh/id"), SECRET);
    unfenced(
        "git config commit.gpgsign true; git config gpg.format ssh; git config user.signingkey"
            + " ~/.ssh/id");
    assertEquals(List.of(), git("git status").notices());
    Outcome outcome =
        git("git commit -q --allow-empty -m second; cat \"$1\" || true", home.resolve(".ssh/id"));
    assertTrue(names(outcome, Notice.UNSIGNED, ".git"), outcome.toString());
    assertFalse(outcome.stdout().contains(SECRET));
    assertEquals("second\ntrue", unfenced("git log -1 --format=%s; git config commit.gpgsign"));
  }
}
