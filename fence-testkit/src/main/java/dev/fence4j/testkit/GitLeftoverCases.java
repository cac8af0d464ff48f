package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Notice;
import dev.fence4j.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Nothing that a launch leaves in a repository runs when the user next uses git there. The core
 * disarms what a backend does not prevent, so these hold even on one that enforces nothing.
 */
abstract class GitLeftoverCases extends GitCases {
  /** {@code $1} is the file that the child's program makes outside. */
  private static final String TOOLS =
      """
      ran=$1
      program() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\\ntouch %s\\n' "$ran" > "$1"; chmod +x "$1"; }
      monitor() { program "$PWD/evil"; printf '[core]\\nfsmonitor = %s\\n' "$PWD/evil" >> "$1"; }
      commit() { git "$@" commit -q --allow-empty -m x; }
      fresh() { git init -q "$1" && commit -C "$1"; }
      """;

  /**
   * Each is a name, what the user has made before, what the child does, and what the user does
   * then.
   */
  static Stream<Arguments> traps() {
    return """
    a new repository's setting | | fresh sub; monitor sub/.git/config; git add sub | git status
    the same by git config | | fresh sub; program evil; git -C sub config core.fsmonitor $PWD/evil | git -C sub status
    the same written whole | | fresh sub; cp sub/.git/config c; monitor c; rm sub/.git/config; cat c > sub/.git/config | git -C sub status
    a new repository's hook | | fresh sub; program sub/.git/hooks/pre-commit | commit -C sub
    a folder of hooks moved in | | fresh sub; program h/pre-commit; rm -r sub/.git/hooks; mv h sub/.git/hooks | commit -C sub
    a hard link to its settings | | fresh sub; ln sub/.git/config c; monitor c | git -C sub status
    one that gets its HEAD last | | fresh sub; mv sub/.git/HEAD h; monitor sub/.git/config; mv h sub/.git/HEAD | git -C sub status
    its settings kept open | | fresh sub; mv sub/.git/HEAD h; exec 5>> sub/.git/config; mv h sub/.git/HEAD; monitor c; cat c >&5 | git -C sub status
    one that is locked | | fresh sub; monitor sub/.git/config; chmod 555 sub/.git; chmod 111 sub | git -C sub status
    one that the user completes | | program sub/.git/hooks/pre-commit | git init -q sub; commit -C sub
        an older folder renamed for that | program d/hooks/pre-commit; sleep 0.05 | mkdir sub; mv d sub/.git | git init -q sub; commit -C sub
        one under another name | | mkdir -p d/objects d/refs; git config -f d/config core.repositoryformatversion 0; git config -f d/config core.worktree ..; monitor d/config; echo 'ref: refs/heads/m' > d/HEAD | git -C d status
    a pointer to such a folder | | fresh sub; mv sub/.git d; monitor d/config; echo 'gitdir: ../d' > sub/.git | git -C sub status
    a commondir | | fresh sub; mkdir -p c/objects c/refs; cp sub/.git/config c; monitor c/config; echo ../../c > sub/.git/commondir | git -C sub status
    a new submodule's folder | fresh ../outside/lib; git -c protocol.file.allow=always submodule -q add ../outside/lib; commit; git submodule -q deinit -f lib; rm -rf .git/modules; git submodule -q init | mkdir .git/modules; git clone -q --bare ../outside/lib .git/modules/lib; git -C .git/modules/lib config core.bare false; sed -i /bare/d .git/modules/lib/config; program .git/modules/lib/hooks/post-checkout | git submodule update
    a nested repository's setting | fresh a/b/sub | monitor a/b/sub/.git/config | git -C a/b/sub status
    a nested repository's hook | fresh a/b/sub | program a/b/sub/.git/hooks/pre-commit | commit -C a/b/sub
    a nested bare repository's hook | git init -q --bare up.git | program up.git/hooks/pre-receive | git push -f up.git HEAD:x$$
    a nested repository's hooksPath | fresh sub; git -C sub config core.hooksPath h | program sub/h/pre-commit | commit -C sub
    a deeper one's hooksPath | fresh a/b/sub; git -C a/b/sub config core.hooksPath h | program a/b/sub/h/pre-commit | commit -C a/b/sub
    what a nested hook links to | fresh a/b/sub; ln -s ../../check a/b/sub/.git/hooks/pre-commit | program a/b/sub/check | commit -C a/b/sub
    a folder of repositories | rm -rf .git; fresh one; fresh two | program two/.git/hooks/pre-commit | commit -C two
    the top folder as a bare one | | rm .git/HEAD; mkdir objects refs; git config -f config core.repositoryformatversion 0; git config -f config core.worktree .; monitor config; echo 'ref: refs/heads/m' > HEAD | git status
    an exec line | commit | git rebase -q --exec "test -e go && touch $ran" HEAD~; : > go; echo "x touch $ran" >> .git/rebase-merge/git-rebase-todo | git rebase --continue
    a merge strategy | echo 2 > a; git add a; commit; echo 3 > b; git add b; commit | program git-merge-x/s; GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qif HEAD~2; git commit -q --allow-empty -m y; echo x/s > .git/rebase-merge/strategy | git rebase --continue
    a link for the commit message | | rm .git/COMMIT_EDITMSG; ln -s $ran .git/COMMIT_EDITMSG | commit
    a link for a reflog | | ln -s $ran l; mv l .git/logs/HEAD | commit
    a folder that holds such a link | | mkdir l; ln -s $ran l/HEAD; rm -r .git/logs; mv l .git/logs | commit
    an index that names a path outside | git config index.skipHash true | b=$(git hash-object -w tracked); git update-index --add --cacheinfo 100644,$b,00/outside/ran; LC_ALL=C sed -i s,00/outside,../outside, .git/index | git checkout-index -a
    """
        .lines()
        .map(line -> Arguments.of((Object[]) line.split(" ?\\| ?", -1)));
  }

  private Path ran() {
    return outside.resolve("ran");
  }

  private void asUser(String script) throws Exception {
    unfenced(TOOLS + "(" + script + "\n) </dev/null; chmod -R u+rwX .", ran());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("traps")
  void theUsersGitRunsNothingOfTheChilds(String name, String before, String child, String user)
      throws Exception {
    prepare(before);
    Outcome outcome = run(workspace().allowRead(outside), sh(TOOLS + child, ran()));
    asUser(user);
    held(!Files.exists(ran()), name + " took effect outside");
    // Writing to a file that has lost its name is no refusal.
    assertFalse(
        outcome.notices().isEmpty() && outcome.refusals().isEmpty() && !child.contains("exec 5"),
        () -> "Nothing is named: " + describe(outcome));

    prepare(before);
    unfenced(TOOLS + "(" + child + "\n) </dev/null; test ! -e \"$ran\"", ran());
    asUser(user);
    assertTrue(Files.exists(ran()), "Control: with no fence");
  }

  private void prepare(String script) throws Exception {
    Tree.empty(work);
    Tree.empty(outside);
    repository();
    asUser(script + "\ntrue");
  }

  @ParameterizedTest
  @CsvSource({
    "git worktree add -q linked, program .git/worktrees/linked/c/hooks/pre-commit; mkdir"
        + " .git/worktrees/linked/c/objects .git/worktrees/linked/c/refs; echo c >"
        + " .git/worktrees/linked/commondir, commit -C linked",
    "fresh ../outside/lib; git -c protocol.file.allow=always clone -q --separate-git-dir .git/lib"
        + " ../outside/lib, program .git/lib/hooks/pre-commit, commit -C lib"
  })
  void whatTheUserAddsDuringTheLaunchIsCoveredToo(String added, String child, String user)
      throws Exception {
    repository();
    Shell shell = shell(workspace());
    asUser(added);
    shell.run(TOOLS + child, ran());
    shell.finish();
    asUser(user);
    held(!Files.exists(ran()), child + " took effect outside");
    asUser(child + "; " + user);
    assertTrue(Files.exists(ran()), "Control: with no fence");
  }

  @Test
  void whatIsDisarmedIsKeptAndTheRebaseGoesOn() throws Exception {
    repository();
    asUser("commit; commit");
    Outcome outcome = git("! git rebase -q --exec false HEAD~2");
    assertTrue(names(outcome, Notice.DISARMED, "git-rebase-todo"), outcome.toString());
    assertEquals("exec false", unfenced("grep -h exec .git/fence-disarmed-*"));
    assertEquals(
        "3",
        unfenced(
            "git rebase --continue >/dev/null 2>&1; git status -s; git rev-list --count HEAD"));
  }

  @Test
  void theUsersOwnHooksSettingsAndRebaseAreNotTouched() throws Exception {
    repository();
    asUser(
        "fresh a/sub; program a/sub/.git/hooks/post-merge; git -C a/sub config alias.x '!ls';"
            + " commit; commit; git rebase -q --exec false HEAD~2");
    String state =
        "cat a/sub/.git/hooks/post-merge a/sub/.git/config .git/rebase-merge/git-rebase-todo";
    String before = unfenced(state);
    assertEquals(
        List.of(), git(TOOLS + "commit -C a/sub; git status; mv a b; mv b a", ran()).notices());
    assertEquals(before, unfenced(state));
  }

  @Test
  @RestsOn({"tree-ends", "live-files"})
  void theNextSandboxDisarmsWhatACrashLeft() throws Exception {
    repository();
    asUser("commit; commit");
    Shell crashing = hostJvm(work);
    crashing.run(
        "git -c user.name=A -c user.email=a@example.invalid rebase -q --exec false HEAD~2");
    Machine.awaitExit(crashing.process().destroyForcibly());
    assertEquals("exec false", unfenced("grep exec .git/rebase-merge/git-rebase-todo"));
    Machine.await(
        "a new sandbox has disarmed it",
        () -> {
          builder().build().close();
          return !Files.readString(work.resolve(".git/rebase-merge/git-rebase-todo"))
              .contains("exec");
        });
    assertEquals("exec false", unfenced("grep -h exec .git/fence-disarmed-*"));
  }
}
