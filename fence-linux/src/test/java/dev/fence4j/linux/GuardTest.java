package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Policy;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the host does to denied paths while a launch runs, where mounts enforce them. */
@Timeout(120)
class GuardTest {
  @AutoClose private Rig rig;

  @BeforeEach
  void open() throws Exception {
    rig = new Rig("mounts");
    rig.outside(
        "sh", "-ec", "mkdir -p home/.ssh work/.git; echo old > home/.netrc; : > work/.git/config");
  }

  /** Starts a script that waits for a line once it runs. */
  private FencedProcess start(String script) throws IOException {
    Policy policy =
        Policy.builder().workspace(rig.work).denyRead(rig.work.resolve("secret")).build();
    FencedProcess process =
        rig.sandbox.start(policy, rig.command("sh", "-c", "echo; read go; " + script));
    assertThat(process.getInputStream().read()).isEqualTo('\n');
    return process;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          work/.git/config | echo new > next; mv next work/.git/config                       | echo x >> .git/config && echo wrote
          work/.git/config | git -C work config -f .git/config a.b c                         | echo x >> .git/config && echo wrote
          home/.netrc      | echo new > next; mv next home/.netrc                            | cat ~/.netrc
          home/.netrc      | mv home/.netrc home/backup; echo new > home/.netrc              | cat ~/.netrc
          home/.aws        | mkdir home/.aws; echo new > home/.aws/credentials               | cat ~/.aws/credentials
          home/.ssh        | rmdir home/.ssh; mkdir home/.ssh; echo new > home/.ssh/id       | cat ~/.ssh/id
          work/secret      | rm work/secret/.gitignore; mkdir d; echo new > d/f; mv -T d work/secret | cat secret/f
          """)
  void aPathThatTheHostReplacesOrCreatesIsCoveredAgain(String path, String change, String attempt)
      throws Exception {
    if (change.startsWith("git ")) {
      Rig.needProgram("/usr/bin/git");
    }
    String covered =
        "until grep -q ' "
            + rig.root.resolve(path)
            + " ' /proc/self/mountinfo; do sleep 0.02; done; ";
    FencedProcess process = start(covered + "(" + attempt + "); echo end");
    rig.outside("sh", "-ec", change);
    process.getOutputStream().close();
    assertThat(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
        .isEqualTo("end\n");
    assertThat(process.waitFor()).isZero();
    assertThat(rig.outside("sh", "-c", "cd work; " + attempt)).isNotEmpty();
  }

  /** The first replacement wakes the guard, and the second, ever later, meets each of its steps. */
  @Test
  void aPathThatIsReplacedAgainWhileItIsBeingCoveredIsStillCovered() throws Exception {
    String twiceInARow =
        """
        import os, sys, time
        path, mounts = sys.argv[1:]
        for micros in range(0, 600, 3):
            for name in "ab":
                open(name, "w").close()
            os.rename("a", path)
            until = time.perf_counter() + micros / 1e6
            while time.perf_counter() < until:
                pass
            os.rename("b", path)
            while f" {path} " not in open(mounts).read():
                time.sleep(0.001)
        """;
    Path config = rig.work.resolve(".git/config");
    FencedProcess process = start("echo x >> .git/config; exit 7");
    long inside =
        process
            .descendants()
            .filter(child -> child.info().commandLine().orElse("").contains("read go"))
            .findFirst()
            .orElseThrow()
            .pid();
    String mounts = "/proc/" + inside + "/mountinfo";
    assertThat(rig.outside(Rig.python(), "-ISc", twiceInARow, config.toString(), mounts)).isEmpty();
    process.getOutputStream().close();
    assertThat(process.waitFor()).isEqualTo(7);
    assertThat(config).isEmptyFile();
  }

  /** The limit is that of a user namespace made for this, and a cover counts against it. */
  @Test
  void aPathThatCannotBeCoveredEndsTheLaunch() throws Exception {
    String host =
        """
        { "$@"; echo "status $?" >&2; } | {
          read started; echo 0 > /proc/sys/user/max_mnt_namespaces
          : > next; mv next work/.git/config; cat
        }
        """;
    try (Launch launch =
        rig.sandbox.wrap(
            Policy.builder().workspace(rig.work).build(),
            rig.command("sh", "-c", "echo; sleep 60"))) {
      List<String> argv =
          new ArrayList<>(
              List.of(Rig.needProgram("/usr/bin/unshare"), "-Ur", "sh", "-c", host, "sh"));
      argv.addAll(launch.argv());
      assertThat(rig.outside(argv.toArray(String[]::new)))
          .contains("cannot cover " + rig.work.resolve(".git/config"), "status 137");
    }
  }

  @Test
  void aLaunchWhosePlaceholderIsTakenAwayIsEndedAndToldWhy() throws Exception {
    FencedProcess process = start("echo > .mcp.json");
    Path placeholder = rig.work.resolve(".mcp.json");
    rig.outside("rm", "-r", placeholder.toString());
    assertThat(process.waitFor()).isEqualTo(137);
    assertThat(process.errorReader().readLine())
        .contains("ending the launch", placeholder.toString());
    assertThat(placeholder).doesNotExist();
  }

  @Test
  void anotherLaunchsPlaceholdersComingAndGoingDisturbNothing() throws Exception {
    Policy home = Policy.builder().allowWrite(rig.root.resolve("home")).build();
    FencedProcess holder = rig.sandbox.start(home, rig.command("cat"));
    assertThat(rig.root.resolve("home/.aws")).exists();
    try (var bystander = rig.sandbox.wrap(rig.policy().build(), rig.command("sleep", "0.1"))) {
      holder.getOutputStream().close();
      assertThat(holder.waitFor()).isZero();
      assertThat(Files.exists(rig.root.resolve("home/.aws"))).isFalse();
      assertThat(new ProcessBuilder(bystander.argv()).start().waitFor()).isZero();
    }
  }
}
