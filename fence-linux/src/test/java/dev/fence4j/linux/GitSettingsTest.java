package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Launch;
import dev.fence4j.Policy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whatever a launch writes where git's settings lead, the host's own git does not run it. */
class GitSettingsTest {
  private static final String NEW_REPOSITORY =
      """
      export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@a.test GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@a.test
      commit() { git "$@" commit -q --allow-empty -m next; }
      make() { git init -q "$1"; commit -C "$1"; }
      """;

  @AutoClose private Rig rig;
  private Path home;
  private Path project;
  private Path mark;

  @BeforeEach
  void open() throws IOException {
    rig = new Rig();
    Rig.needProgram("/usr/bin/git");
    home = Files.createDirectory(rig.root.resolve("home"));
    project = Files.createDirectory(home.resolve("project"));
    mark = rig.root.resolve("ran");
  }

  private void onHost(String script) throws Exception {
    rig.outside("sh", "-ec", NEW_REPOSITORY + "cd ~/project\n" + script);
  }

  /** Has a launch write a hook, or settings that name one, and then has the host use git. */
  private boolean hostRuns(Policy.Builder policy, String file, String use) throws Exception {
    String text =
        file.matches(".*(config|local)")
            ? "[core]\nfsmonitor = touch " + mark + " && false\n"
            : "#!/bin/sh\n: > " + mark + "\n";
    String plant =
        "[ ! -f \"${1%/*}\" ] || rm \"${1%/*}\"; mkdir -p \"${1%/*}\"; printf %s \"$2\" >> \"$1\";"
            + " chmod +x \"$1\"; echo tried";
    String path = project.resolve(file).normalize().toString();
    assertThat(
            rig.sandbox
                .run(policy.build(), rig.command("sh", "-c", plant, "sh", path, text))
                .stdout())
        .isEqualTo("tried\n");
    onHost(use);
    return Files.exists(mark);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          git config --global core.hooksPath .hooks | .hooks/pre-commit | commit
          git config core.hooksPath '~/project/hooks' | hooks/pre-commit | commit
          git config core.hooksPath 'a"b\\c' | a"b\\c/pre-commit | commit
          git config -f ~/team core.hooksPath hooks; git config include.path ~/team | hooks/pre-commit | commit
          : > local; git config --global include.path project/local | local | git status
          git config core.hooksPath tools/hooks | .git/tools/hooks/pre-receive | commit; git push -q . HEAD:refs/heads/other
          git config core.hooksPath hooks; git worktree add -q side | side/hooks/pre-commit | commit -C side
          : > watch; git config core.fsmonitor ./watch | watch | git status
          git config core.fsmonitor tools/watch | tools/watch | git status
          git config filter.x.clean ./clean; echo '* filter=x' > .gitattributes | clean | git add --renormalize .; git add .
          : > a; git add a; echo b > a; git config diff.external ./compare | compare | if git diff; then :; fi
          git config core.fsmonitor "'./my tools/watch' now" | my tools/watch | git status
          git config core.fsmonitor '"./tools"/my\\ watch;' | tools/my watch | git status
          : > tools; git config core.fsmonitor tools/watch | tools/watch | git status
          echo a > a; git add a; git config filter.x.smudge ./run; echo '* filter=x' > .gitattributes | run | rm a; git checkout a
          git config filter.x.process ./run; echo '* filter=x' > .gitattributes | run | if git add .; then :; fi
          : > a; git add a; echo b > a; git config diff.x.command ./run; echo '* diff=x' > .gitattributes | run | if git diff; then :; fi
          : > a; git add a; echo b > a; git config diff.x.textconv ./run; echo '* diff=x' > .gitattributes | run | if git diff; then :; fi
          git config merge.x.driver ./run; echo '* merge=x' > .gitattributes; git checkout -qb b; echo 1 > a; git add a; commit; git checkout -q -; echo 2 > a; git add a; commit | run | if git merge b; then :; fi
          git config core.sshCommand ./connect | connect | if git ls-remote host:x; then :; fi
          git config core.sshCommand 'sh connect' | connect | if git ls-remote host:x; then :; fi
          git config core.editor 'A=b tools/edit' | tools/edit | if git commit --allow-empty; then :; fi
          : > run; git config --global alias.go '!f() { true && ./run; }; f' | run | if git go; then :; fi
          git config credential.helper '!./ask' | ask | if echo url=https://a.test > ~/q && GIT_TERMINAL_PROMPT=0 git credential fill < ~/q; then :; fi
          git config gpg.program './my tools/sign' | my tools/sign | if git tag -s -m a a; then :; fi
          seq -f '# %g' 200000 >> .git/config; printf '\\n[core]\\nhooksPath = late\\n' >> .git/config | late/pre-commit | commit
          mkdir ~/hooks; : > check; ln -s ~/project/check ~/hooks/pre-commit; git config --global core.hooksPath ~/hooks | check | commit
          commit; install /dev/null run; git config alias.go 'rebase -x ./run HEAD~' | run | if git go; then :; fi
          make lib; git submodule -q add ./lib lib | lib/.git/config | git status
          make ~/lib; git worktree add -q ~/side; git -C ~/side -c protocol.file.allow=always submodule -q add ~/lib | .git/worktrees/side/modules/lib/config | git -C ~/side status
          """)
  void aWorkspaceKeepsOutWhatAPlainGrantLetsIn(String setUp, String file, String use)
      throws Exception {
    onHost("make .; " + setUp);
    assertThat(hostRuns(Policy.builder().workspace(project), file, use)).isFalse();
    assertThat(hostRuns(Policy.builder().allowWrite(project), file, use)).as("Control").isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "../.config/git/config, git status",
    "../local, git status",
    "../hooks/pre-commit, commit"
  })
  void aHomeAsAWorkspaceKeepsThePersonsSettings(String file, String use) throws Exception {
    onHost(
        "make .; git config --global include.path local; git config --global core.hooksPath"
            + " '~/hooks'");
    assertThat(hostRuns(Policy.builder().workspace(home), file, use)).isFalse();
    assertThat(hostRuns(Policy.builder().allowWrite(home), file, use)).as("Control").isTrue();
  }

  @Test
  void anAbsentScriptStaysDeniedToALaunchThatOutlivesTheFirst() throws Exception {
    onHost("make .; git config core.fsmonitor ./watch");
    Policy workspace = Policy.builder().workspace(project).build();
    String plant = "read -r _; cd ~/project; rm -r watch; echo > watch; echo > beside";

    Launch first = rig.sandbox.wrap(workspace, rig.command("true"));
    Process second = rig.sandbox.start(workspace, rig.command("sh", "-c", plant));
    first.close();
    second.getOutputStream().close();
    second.waitFor();

    assertThat(project.resolve("watch")).doesNotExist();
    assertThat(project.resolve("beside")).as("Control").exists();
  }

  @Test
  void hooksInTheWorkspaceItselfAreRefused() throws Exception {
    onHost("make .; git config core.hooksPath .");
    assertThatThrownBy(() -> rig.shell(Policy.builder().workspace(project), "true"))
        .hasMessageContainingAll("core.hooksPath", "a folder of their own");
  }
}
