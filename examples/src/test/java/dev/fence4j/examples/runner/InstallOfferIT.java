package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.examples.runner.Shell.Result;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code fence check} with no srt on the PATH, and an npm that only links the tests' copy in. */
@Timeout(300)
@EnabledOnOs(OS.LINUX)
@DisabledIfSystemProperty(
    named = "fence.lane",
    matches = "root",
    disabledReason = "in the other lane")
class InstallOfferIT {
  private static final String SRT =
      System.getProperty("fence.srtFolder", "/opt/fence-ci") + "/srt-0.0.84/bin/srt";
  private static final String CHECK =
      "env PATH=\"$PWD/bin\" \"$JAVA_HOME/bin/java\" -XX:TieredStopAtLevel=1 -jar"
          + " \"${FENCE%/*}/target/fence-examples.jar\" check --backend srt";

  @AutoClose private Shell shell;
  private Path asked;

  @BeforeEach
  void layOut() throws Exception {
    shell = new Shell();
    asked = shell.work.resolve("asked");
    Files.writeString(
        Files.createDirectory(shell.work.resolve("bin")).resolve("npm"),
        "#!/bin/sh\necho \"$@\" > asked; /bin/ln -s " + SRT + " bin/srt\n");
    shell.need(
        "chmod +x bin/npm && test -x "
            + SRT
            + " && command -v script && for tool in node bwrap socat rg bash; do"
            + " ln -s \"$(command -v $tool)\" bin/$tool || exit; done");
  }

  private Result atATerminal(String typed, String command) throws Exception {
    return shell.run("echo " + typed + " | script -qec '" + command + "' /dev/null");
  }

  @Test
  void aYesAtATerminalInstallsAndChecksAgain() throws Exception {
    Result result = atATerminal("yes", CHECK);
    assertThat(result.out()).containsSubsequence("srt: not usable", "Type yes", "srt: usable");
    assertThat(asked)
        .hasContent("install --global --ignore-scripts @anthropic-ai/sandbox-runtime@0.0.84");
    assertThat(result.status()).isZero();

    String run = CHECK.replace(" check ", " run ") + " -- /bin/sh -c \"test -t 0 && exit 7\"";
    assertThat(atATerminal("", run).status()).as("It is then usable at that terminal").isEqualTo(7);
  }

  @ParameterizedTest
  @ValueSource(strings = {"no", ""})
  void anyOtherAnswerInstallsNothing(String typed) throws Exception {
    Result result = atATerminal(typed, CHECK);
    assertThat(result.out()).contains("Nothing was installed");
    assertThat(result.status()).isEqualTo(Main.REFUSED);
    assertThat(asked).doesNotExist();
  }

  @Test
  void aYesFromAPipeOrForJsonIsNotAskedFor() throws Exception {
    assertThat(atATerminal("yes", "echo yes | " + CHECK).out())
        .contains("Run: npm install")
        .doesNotContain("Type yes");
    assertThat(atATerminal("yes", CHECK + " --json").out())
        .contains("\"installCommands\" : [ [ \"npm\"")
        .doesNotContain("Type yes");
    assertThat(asked).doesNotExist();
  }
}
