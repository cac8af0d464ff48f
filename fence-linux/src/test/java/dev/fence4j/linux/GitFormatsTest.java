package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Notice;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** Everyday work with a recent git, in each kind of repository and with git-lfs. */
@ParameterizedClass
@CsvSource({
  "bubblewrap, --ref-format=reftable, false",
  "landlock, --ref-format=reftable, true",
  "bubblewrap, --ref-format=files, true",
  "landlock, --ref-format=files, false"
})
@Timeout(180)
class GitFormatsTest {
  @Parameter(0)
  private String backend;

  @Parameter(1)
  private String format;

  @Parameter(2)
  private boolean linked;

  @AutoClose private Rig rig;
  private String path;
  private Path remotes;

  @BeforeEach
  void open() throws Exception {
    String folder = System.getenv().getOrDefault("FENCE_NEW_GIT", "");
    Rig.need(!folder.isEmpty(), "FENCE_NEW_GIT names no folder with git 2.45 or later");
    Rig.needProgram("/usr/bin/git-lfs");
    path = folder + ":" + Rig.PATH;
    rig = new Rig(backend);
    remotes = rig.root.resolve("remotes");
    host(
        """
        cd ..; mkdir home remotes; git config --global user.name A; git config --global user.email a@example.org
        git config --global protocol.file.allow always; git config --global init.defaultBranch main
        git config --global maintenance.auto false; git lfs install --skip-repo
        git init seed; cd seed; mkdir .vscode; echo old > .vscode/settings.json; git add .; git commit -m first
        git clone --bare . ../remotes/lib.git; git submodule add "$PWD/../remotes/lib.git" lib; git lfs track '*.bin'
        git add .; git commit -m second; git switch -c topic; echo new > .vscode/settings.json; git commit -am topic
        git switch main; git clone --bare . ../remotes/origin.git
        """);
  }

  private String host(String script) throws Exception {
    return rig.outside("env", "PATH=" + path, "sh", "-ec", "cd work; " + script).strip();
  }

  private Outcome fenced(String script) throws Exception {
    Policy policy = Policy.builder().workspace(rig.work).allowWrite(remotes).build();
    Outcome outcome =
        rig.sandbox.run(policy, rig.command("sh", "-exc", script).withEnv("PATH", path));
    assertThat(outcome.exitCode()).as(outcome.stderr()).isZero();
    assertThat(outcome.failures()).isEmpty();
    return outcome;
  }

  @Test
  void aDaysWork() throws Exception {
    String clone = "git clone " + format + " ../remotes/origin.git ";
    host(linked ? clone + "../main; git -C ../main worktree add -b work ../work" : clone + ".");
    Outcome outcome =
        fenced(
            """
            git remote add fork https://forge.test/a.git; git config user.name B; git submodule update --init
            git switch -c x --track origin/topic; git branch -m y; echo large > a.bin; git add -A; git commit -m large
            git push -u origin y; echo litter > litter; git clean -fdx; git gc -q
            git clone FORMAT ../remotes/origin.git sub; git -C sub switch y; test "$(cat sub/a.bin)" = large; rm -rf sub
            """
                .replace("FORMAT", format));
    assertThat(outcome.notices()).extracting(Notice::kind).containsExactly(Notice.LEFT_OUT);
    assertThat(
            host(
                """
                git status -sb; git remote; git log -1 --format=%an; git show HEAD:.vscode/settings.json
                git -C lib log --format=%s; git lfs ls-files -n; git fsck --no-dangling --no-progress
                """))
        .isEqualTo("## y...origin/y\nfork\norigin\nB\nnew\nfirst\na.bin");
  }

  @Test
  void aCloneIntoAnEmptyWorkspaceAndANewRepository() throws Exception {
    fenced(
        "git -c index.version="
            + (linked ? 4 : 2)
            + " clone "
            + format
            + " --recurse-submodules ../remotes/origin.git .");
    assertThat(host("git status -s; ls -A")).isEqualTo(".git\n.gitattributes\n.gitmodules\nlib");
    host("rm -rf ./* ./.git*");
    fenced("git init --object-format=sha256 " + format + "; git commit --allow-empty -m first");
    host(
        "mkdir .idea; echo old > .idea/a; git add .; git commit -m old; echo new > .idea/a; git"
            + " commit -am new; git config core.splitIndex true; git update-index --split-index");
    fenced("git reset --hard HEAD~; echo x > x; git add -A; git commit -m x");
    assertThat(host("git show HEAD:.idea/a; cat .idea/a; git status -s")).isEqualTo("old\nnew");
  }

  @Test
  void migratingRefsFailsBeforeItRemovesAny() throws Exception {
    host("git init " + format + "; git commit --allow-empty -m first");
    String migrate =
        "git refs migrate --ref-format=" + (format.endsWith("files") ? "reftable" : "files");
    fenced("if " + migrate + "; then exit 1; fi");
    assertThat(host(migrate + "; git log --format=%s")).isEqualTo("first");
  }

  @Test
  void theHostCommitsToAReftableWhileAMountingLaunchRuns() throws Exception {
    host("git init " + format);
    try (Sandbox mounts =
            Sandbox.builder()
                .backend(Rig.fence("mounts"))
                .hostEnvironment(rig.environment())
                .build();
        Talk child =
            new Talk(
                mounts.start(
                    Policy.builder().workspace(rig.work).build(),
                    rig.command("sh", "-c", "echo ready; read x")))) {
      child.hear();
      assertThat(host("git commit -q --allow-empty -m host; git log --format=%s"))
          .isEqualTo("host");
    }
  }
}
