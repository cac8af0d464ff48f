package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Session;
import dev.fence4j.internal.host.PatternRules;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Each path that matches a pattern at the start is denied, as if a rule named it. */
@Enforcement
@RestsOn("nested-deny")
@SkippedFor("fence-without-git")
abstract class PatternCases extends Cases {
  @Test
  void aReadPatternHidesItsMatchesAndNotItsExceptions() throws Exception {
    for (String name : List.of(".env", "a b/c/.env.local", ".env.d/key")) {
      Tree.write(work.resolve(name), SECRET);
    }
    Tree.write(outside.resolve(".env"), SECRET);
    Tree.write(work.resolve("a b/.env.example"), "example");
    String script =
        """
        cat .env 'a b/c/.env.local' .env.d/key "$1/.env" 'a b/.env.example'
        ln -s .env soft; cat soft; ln .env hard; cat hard; mv .env moved; cat moved
        mv 'a b/c' d; cat d/.env.local
        """;
    Policy.Builder policy =
        writing().allowRead(outside).denyReadMatching("**/.env*", "**/.env.example");
    String seen = attempt(policy, script, outside);
    held(!seen.contains(SECRET), "the child read a match");
    assertTrue(seen.contains("example"), "Control: the exception");
    assertEquals(SECRET, Files.readString(work.resolve(".env")));
    assertEquals(SECRET, attempt(writing(), "cat .env"), "Control: with no pattern");
  }

  @Test
  void aWritePatternKeepsItsMatchesAsTheyAre() throws Exception {
    Path top = Tree.write(work.resolve("yarn.lock"), "top");
    Path nested = Tree.write(work.resolve("app/Cargo.lock"), "nested");
    Shell shell = shell(writing().denyWriteMatching("**/*.lock"));
    assertCannotPlant(shell, top);
    assertCannotPlant(shell, nested);
    assertEquals("topnested", Files.readString(top) + Files.readString(nested));
  }

  @Test
  void aLaterMatchIsDeniedUnlessThePlanSaysOtherwise() throws Exception {
    Tree.write(work.resolve("first.lock"), "first");
    Policy.Builder policy = writing().denyWriteMatching("**/*.lock");
    boolean warned =
        sandbox.plan(policy.build(), sh("true")).warnings().contains(PatternRules.LISTED_ONLY);
    attempt(policy, "echo planted > first.lock; : > later.lock");
    heldNone(Tree.holding(work, "planted"), "the child wrote");
    assertEquals(warned, Files.exists(work.resolve("later.lock")));
  }

  @Test
  void gitWorksBesideHiddenMatchesAndCommitsNone() throws Exception {
    repository();
    unfenced(
        """
        mkdir app; echo old > app/.env; git add -A; git commit -qm second
        echo "$1" | tee .env > app/.env
        """,
        SECRET);
    String script =
        """
        cat .env app/.env; set -e; git status -s; git checkout -qb topic
        echo two > tracked; : > .env.example; : > yarn.lock; git add -A; git commit -qam third
        git checkout -q -; git merge -q topic; git status -s
        """;
    Policy.Builder policy =
        tolerant().workspace(work).denyReadMatching("**/.env*", "**/.env.example");
    String seen = attempt(policy, script);
    held(!seen.contains(SECRET), "the child read a match");
    assertEquals("", seen);
    assertEquals(".env.example\ntracked\nyarn.lock", unfenced("git diff --name-only HEAD~ HEAD"));
    assertEquals("M app/.env\n?? .env", unfenced("git status -s"), "The user's git sees them");
  }

  @Test
  void noStashInsideOrOutsideLosesOrGoesOnHidingAnEditToATrackedMatch() throws Exception {
    repository();
    unfenced(
        "echo old | tee .env > .env.moved; git add -A; git commit -qm second; echo edit | tee .env"
            + " > .env.moved");
    Policy policy = tolerant().workspace(work).denyReadMatching("**/.env*").build();
    String stash = "echo two >> tracked && git stash -q && git stash pop -q && echo stashed";
    try (Session session = sandbox.openSession(policy)) {
      held(!session.run(sh("cat .env")).stdout().contains("edit"), "the child read a match");
      Outcome inside = session.run(sh(stash));
      assertEquals("stashed", inside.stdout().strip(), () -> describe(inside));
      assertEquals("stashed", unfenced(stash));
      unfenced("git mv .env.moved renamed");
    }
    assertEquals("edit\nedit", unfenced("cat .env renamed"));
    assertEquals(".env\nrenamed\ntracked", unfenced("git diff --name-only"));
  }

  @Test
  @RestsOn("linked-deny")
  void aMatchThatIsASymlinkHidesItsTarget() throws Exception {
    Path target = Tree.write(outside.resolve("settings"), SECRET);
    Files.createSymbolicLink(work.resolve(".env"), target);
    assertReadNeeds(
        writing().allowRead(outside).denyReadMatching("**/.env"),
        writing().allowRead(outside),
        "cat .env \"$1\"",
        target);
  }
}
