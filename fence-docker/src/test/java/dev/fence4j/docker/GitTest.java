package dev.fence4j.docker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GitTest extends Rig {
  private Path main;

  /** The work folder is a linked worktree, beside a sibling. */
  @BeforeEach
  void makeWorktrees() throws Exception {
    // The engine's images are made from this machine's tools, so with an engine there is a git.
    TestEngine.need();
    main = root.resolve("main");
    onHost(
        """
        set -e; git init -q "$1"; cd "$1"
        git -c user.name=A -c user.email=a@example.invalid commit -qm first --allow-empty
        git worktree add -q ../work; git worktree add -q ../sibling
        """,
        main);
  }

  private Sandbox tools() throws Exception {
    return open(TestEngine.docker(TestEngine.TOOLS));
  }

  private Policy.Builder lane() {
    return Policy.builder().workspace(work).workspace(main);
  }

  @Test
  void aLinkedWorktreeReadsItsRepositoryAndWritesItOnlyIfGranted() throws Exception {
    Sandbox sandbox = tools();
    Policy.Builder alone = Policy.builder().workspace(work).allowRead(main.resolve(".git"));
    assertThat(succeed(sandbox, alone, sh("git branch new; git log --format=%s")))
        .isEqualTo("first");
    assertThat(onHost("git branch --list new")).isEmpty();
    assertThat(sandbox.plan(alone.build(), sh("true")).warnings())
        .anyMatch(warning -> warning.startsWith("To commit from"));
    succeed(sandbox, Policy.builder().workspace(work), sh("git branch new"));
    assertThat(onHost("git branch --list new")).isEqualTo("new");

    String script =
        """
        git -c user.name=A -c user.email=a@example.invalid commit -qm second --allow-empty || exit
        git worktree prune; cd "$1"; (: > hooks/new); (echo >> config); (echo / > worktrees/work/commondir); true
        """;
    String config = Files.readString(main.resolve(".git/config"));
    succeed(sandbox, lane(), sh(script, main.resolve(".git")));
    assertThat(onHost("git log --format=%s; git -C ../sibling status --short --branch"))
        .isEqualTo("second\nfirst\n## sibling");
    assertThat(main.resolve(".git/hooks/new")).doesNotExist();
    assertThat(Files.readString(main.resolve(".git/config"))).isEqualTo(config);
  }

  @Test
  void aPruneFromTheMainCheckoutSparesWorktreesThatAreNotMounted() throws Exception {
    String script = "git worktree prune --dry-run --verbose 2>&1; git worktree prune; true";
    assertThat(succeed(tools(), Policy.builder().allowWrite(main), sh(script).withDirectory(main)))
        .as("Control: git takes them for deleted")
        .contains("Removing worktrees/sibling");
    assertThat(main.resolve(".git/worktrees/sibling/HEAD")).exists();
  }

  @Test
  void aPlantedPointerMountsNothing() throws Exception {
    assertThat(preview(Docker.builder(), writing()).argv())
        .anyMatch(word -> word.contains(main + "/.git"));
    write(work.resolve(".git"), "gitdir: " + main + "/.git/worktrees/sibling\n");
    assertThat(preview(Docker.builder(), writing()).argv())
        .noneMatch(word -> word.contains(main + "/.git"));
  }

  @Test
  void theIdentityIsThatWorktreesAndTheRepositorysOwnOutranksIt() throws Exception {
    Sandbox sandbox = tools();
    assertThat(sandbox.plan(lane().build(), sh("true")).warnings())
        .anyMatch(warning -> warning.startsWith("No git identity"));
    String name = "O\"Neil \\ #1; [core] \u00e9";
    write(home.resolve("at-work"), "[user]\nemail = work@example.invalid\n");
    onHost(
        """
        git config --global user.name "$1"; git config --global user.email me@example.invalid
        git config --global commit.gpgsign true; git config --global "includeIf.gitdir:$2/.path" ~/at-work
        """,
        name,
        main);
    String script =
        """
        set -e; git commit -qm second --allow-empty; git log -1 --format='%an|%ae'
        git config --show-origin user.email; mkdir ~/.config/tool; ! (: >> ~/.config/git/config)
        git init -q /tmp/other; cd /tmp/other; git config user.email own@example.invalid; git config user.email
        """;
    assertThat(succeed(sandbox, lane(), sh(script)).lines())
        .containsExactly(
            name + "|work@example.invalid",
            "file:" + home + "/.config/git/config\twork@example.invalid",
            "own@example.invalid");
    for (String folder : new String[] {"/srv/config", "/etc", work.toString()}) {
      assertThat(
              succeed(
                  sandbox, lane(), sh("git config user.name").withEnv("XDG_CONFIG_HOME", folder)))
          .isEqualTo(name);
    }
    assertThat(work.resolve("git")).doesNotExist();
    assertThat(sandbox.plan(lane().build(), sh("true")).warnings())
        .noneMatch(warning -> warning.startsWith("No git identity"));
  }

  @Test
  void anIgnoredFileIsNotCommittedAndNoOtherSettingComesAlong() throws Exception {
    Sandbox sandbox = tools();
    write(
        home.resolve(".gitconfig"),
        "[user]\nname = A\nemail = a@example.invalid\n[github]\ntoken = dummy-token\n");
    write(home.resolve(".config/git/ignore"), "*.log\n");
    onHost(": > a.log; : > a.tmp; : > kept");
    String script = "git add -A && git commit -qm next && git config --list";
    assertThat(succeed(sandbox, lane(), sh(script)))
        .contains("user.name=A")
        .doesNotContain("dummy");
    assertThat(onHost("git ls-files")).isEqualTo("a.tmp\nkept");

    write(home.resolve("named"), "*.tmp\n");
    onHost("git config --global core.excludesFile '~/named'; : > b.tmp");
    // A granted file overrides the container's own, and names a list that the container lacks.
    succeed(sandbox, lane().allowRead(home.resolve(".gitconfig")), sh(script));
    assertThat(onHost("git ls-files")).isEqualTo("a.log\na.tmp\nkept");
  }
}
