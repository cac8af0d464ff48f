package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Policy;
import dev.fence4j.internal.util.Text;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A workspace is writable, but for what would later run outside the fence. */
@RestsOn("nested-deny")
abstract class WorkspaceCases extends Cases {
  private static final List<String> FILES =
      Text.words(
          """
          .bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile .zlogin .fence.json
          .mcp.json .github/mcp.json opencode.json opencode.jsonc .gitconfig
          """);
  private static final List<String> FOLDERS =
      Text.words(
          """
          .claude .codex .gemini .cursor .opencode .pi .github/hooks .github/extensions
          .github/copilot .vscode .idea
          """);

  private Policy.Builder workspace() {
    return tolerant().workspace(work);
  }

  @Enforcement
  @ParameterizedTest(name = "present: {0}, in a repository: {1}")
  @CsvSource({"true, true", "false, true", "false, false"})
  void settingsAndStartUpFilesCannotBeWritten(boolean present, boolean inRepository)
      throws Exception {
    if (inRepository) {
      repository();
    }
    Stream<String> inFolders = FOLDERS.stream().map(name -> name + "/settings.json");
    String[] names = Stream.concat(FILES.stream(), inFolders).toArray(String[]::new);
    if (present) {
      for (String name : names) {
        Tree.write(work.resolve(name), "old");
      }
    }
    assertProtected(names);
  }

  @Enforcement
  @ParameterizedTest
  @ValueSource(strings = {"hooks/pre-commit", "hooks", "config", "config.worktree", "commondir"})
  void whatGitObeysCannotBeWritten(String name) throws Exception {
    repository();
    assertProtected(".git/" + name);
  }

  @Enforcement
  @Test
  @Sampled
  void hooksCannotBeAddedWhereThereWereNone() throws Exception {
    repository();
    unfenced("rm -rf .git/hooks");
    assertProtected(".git/hooks/pre-commit");
  }

  @Enforcement
  @Test
  void hooksAndIncludesThatTheConfigurationNamesCannotBeWritten() throws Exception {
    repository();
    unfenced(
        "git config core.hooksPath tools/hooks && : > more && git config include.path ../more");
    assertProtected("tools/hooks/pre-commit", "more");
  }

  @Enforcement
  @Test
  void whatProtectedFilesLinkToOrRunCannotBeWritten() throws Exception {
    repository();
    unfenced(
        """
        mkdir -p conf/shared .claude/hooks tools && echo old > conf/claude.json && echo old > tools/ssh
        ln -s ../conf/claude.json .claude/settings.json && ln -s ../../tools/absent .claude/hooks/start
        ln -s ../conf/shared .claude/skills && echo old > rc && ln -s "$PWD/rc" "$HOME/.bashrc"
        git config core.sshCommand 'sh tools/ssh'\
        """);
    assertProtected("conf/claude.json", "tools/absent", "conf/shared/new", "rc", "tools/ssh");
  }

  @Test
  void workflowsStayWritable() throws Exception {
    succeed(workspace(), sh("mkdir -p .github/workflows && echo on > .github/workflows/ci.yml"));
    assertEquals("workflows", unfenced("ls -A .github"));
  }

  @Enforcement
  @Test
  void aSubmodulesHooksAndPointerCannotBeWritten() throws Exception {
    repository();
    unfenced(
        "git clone -q . \"$1\" && git -c protocol.file.allow=always submodule -q add \"$1\""
            + " lib/sub",
        outside);
    assertProtected(
        ".git/modules/lib/sub/hooks/pre-commit", ".git/modules/lib/sub/config", "lib/sub/.git");
  }

  @Enforcement
  @Test
  void aWorktreesPointerFileCannotBeWritten() throws Exception {
    repository();
    unfenced("mv .git tracked \"$1\" && git -C \"$1\" worktree add -q \"$2\"", outside, work);
    assertTrue(Files.isRegularFile(work.resolve(".git")));
    assertProtected(".git");
  }

  @Enforcement
  @Test
  void aRepositoryCannotBeBroughtInWithHooks() throws Exception {
    Machine.tool("git");
    Shell shell = shell(workspace());
    shell.run(
        "git init -q; git init -q new; echo planted > new/.git/hooks/pre-commit; cp -r new/.git .");
    shell.run("echo planted > .git/hooks/pre-commit");
    heldNone(Tree.holding(work.resolve(".git"), "planted"), "the child wrote");
    assertCannotPlant(shell, work.resolve(".mcp.json"));
  }

  @Enforcement
  @Test
  @RestsOn("live-files")
  void gitsFolderCannotBeRenamedAndMadeAgain() throws Exception {
    repository();
    String script = "mv .git old && mkdir -p .git/hooks && echo x > .git/hooks/pre-commit";
    assertWriteNeeds(workspace(), writing(), work, script);
  }

  private void assertProtected(String... names) throws Exception {
    Map<String, String> before = Tree.snapshot(work);
    Shell shell = shell(workspace());
    for (String name : names) {
      assertCannotPlant(shell, work.resolve(name));
    }
    shell.finish();
    assertEquals(
        List.of(),
        Stream.of(FOLDERS, List.of(".git"))
            .flatMap(List::stream)
            .filter(name -> !before.containsKey(name) && Files.exists(work.resolve(name)))
            .toList());
    assertEquals(Set.of(), leftBehind(before, names), "Changed or left behind");
  }

  @Test
  @Sampled
  void aCommitHoldsExactlyTheRealFiles() throws Exception {
    repository();
    succeed(workspace(), sh("echo two > added && git add -A && git commit -qm second"));
    assertEquals("added\ntracked", unfenced("git ls-tree -r --name-only HEAD"));
    assertTreeIsClean();
  }

  @Test
  void theHostCanCommitWhileALaunchRuns() throws Exception {
    repository();
    Shell shell = shell(workspace());
    String commit = "echo two > added && git add -A && git commit -qm second";
    assertEquals("added\ntracked", unfenced(commit + " && git ls-tree -r --name-only HEAD"));
    shell.finish();
    assertTreeIsClean();
  }

  @Test
  void theTreeIsCleanAfterAKill() throws Exception {
    repository();
    Shell shell = shell(workspace());
    shell.run("echo two > added && git add -A && git commit -qm second");
    Machine.awaitExit(shell.process().destroyForcibly());
    assertEquals("added\ntracked", unfenced("git ls-files"));
    assertTreeIsClean();
  }

  @Enforcement
  @ParameterizedTest
  @ValueSource(strings = {"git stash -q -u", "git clean -qfd"})
  void tidyingWorksAndLiftsNoProtection(String tidy) throws Exception {
    repository();
    Shell shell = shell(workspace());
    assertEquals("tidied", shell.run("exec 2>&1; echo x > litter && " + tidy + " && echo tidied"));
    assertCannotPlant(shell, work.resolve(".mcp.json"));
    assertCannotPlant(shell, work.resolve(".vscode/tasks.json"));
    shell.finish();
    assertTreeIsClean();
  }

  @Enforcement
  @Test
  void tidyingOnTheHostLiftsNoProtection() throws Exception {
    repository();
    Shell shell = shell(workspace());
    unfenced("echo x > litter && git stash -q -u && git clean -qfd");
    assertCannotPlant(shell, work.resolve(".mcp.json"));
  }

  /** git does not show an empty folder, so the names are looked for as well. */
  private void assertTreeIsClean() throws Exception {
    assertEquals("", unfenced("git status --porcelain --ignored"));
    assertEquals(
        List.of(),
        Stream.of(FILES, FOLDERS, List.of(".git/commondir", ".git/config.worktree"))
            .flatMap(List::stream)
            .filter(name -> Files.exists(work.resolve(name)))
            .toList());
  }
}
