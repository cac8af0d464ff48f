package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.fence4j.config.RunRecord;
import dev.fence4j.examples.runner.Shell.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Policy files, the layers and the record, through {@code examples/fence}. */
@Timeout(300)
@DisabledIfSystemProperty(
    named = "fence.lane",
    matches = "root",
    disabledReason = "in the other lane")
class ConfigurationIT {
  @AutoClose private Shell shell;

  @BeforeEach
  void open() throws IOException {
    shell = new Shell();
  }

  private Result fence(String arguments) throws Exception {
    return shell.run("\"$FENCE\" " + arguments);
  }

  private Path write(String name, String members) throws IOException {
    Path file = shell.work.resolve(name).normalize();
    Files.createDirectories(file.getParent());
    return Files.writeString(file, ("{'version': 1, " + members + "}").replace('\'', '"'));
  }

  @Test
  void aPrivateHomeComesFromTheOptionOrAProjectsFileAndIsRecorded() throws Exception {
    shell.need("echo dummy > ~/notes");
    String read = " -- sh -c 'cat \"$0\"; touch ~/own && ls ~' ~/notes";
    assertThat(fence("run" + read).out()).as("Control").isEqualTo("dummy\n");
    assertThat(fence("run --private-home --record run.json" + read).out()).isEqualTo("own\n");
    assertThat(fence("report run.json").out()).contains("; a private home");
    write(".fence.json", "'privateHome': true");
    assertThat(fence("run" + read).out()).isEqualTo("own\n");
  }

  @Test
  void aBuildThatLearnWatchedPassesUnderThePolicyThatItWrote() throws Exception {
    shell.need("command -v cc && command -v curl && git init -q && mkdir -p ~/.cache/tool");
    write(".fence.json", "'denyHosts': ['project.test']");
    try (DemoStage stage = new DemoStage()) {
      Files.writeString(shell.work.resolve("main.c"), "int main(void) { return 0; }\n");
      Files.writeString(
          shell.work.resolve("build.sh"),
          """
          set -e
          curl -fsS --noproxy "" -o ~/.cache/tool/download http://%s
          mkdir -p out && cc -o out/main main.c && out/main && echo built
          """
              .formatted(stage.listed.endpoint()));
      Result learned = fence("learn -- sh build.sh");
      assertThat(learned.status()).as("%s", learned).isZero();
      assertThat(learned.err()).contains("fence run --policy fence-policy.json");
      assertThat(shell.work.resolve("fence-policy.json"))
          .content()
          .contains("\"enforce\"", "\".\"", "\"~/.cache/tool\"", stage.listed.endpoint())
          .doesNotContain("project.test", ".fence.json");

      shell.run("rm -r out ~/.cache/tool/download");
      Result enforced =
          fence(
              "run --policy fence-policy.json --record ../record.json -- sh -c 'sh build.sh;"
                  + " echo >> fence-policy.json; touch ~/stray; exit 3' dummy-argument");
      assertThat(enforced.out()).isEqualTo("built\n");
      assertThat(enforced.status()).isEqualTo(3);
      assertThat(stage.listed.requests).hasValue(2);
      assertThat(shell.root.resolve("home/stray")).doesNotExist();
      assertThat(shell.work.resolve("fence-policy.json")).content().endsWith("}\n");
    }
    assertThat(fence("report ../record.json").out())
        .contains("exit       3", "enforced   yes", "refused write " + shell.root + "/home/stray")
        .doesNotContain("dummy-argument");

    assertThat(fence("learn -- touch ran").err()).contains("--force");
    assertThat(shell.work.resolve("ran")).doesNotExist();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aLearnedPolicyNamesWorkspacesAndToolchainsAndRunsAfterACleanCheckout() throws Exception {
    shell.need("command -v npm && git init -q && echo registry=http://127.0.0.1:9/ > ~/.npmrc");
    Files.writeString(
        shell.work.resolve("package.json"),
        "{\"scripts\": {\"test\": \"mkdir -p .cache/v && date > .cache/v/last\"}}");
    shell.run("git add -A && git commit -qm first && mkdir -p .cache/v");
    String command =
        " -- sh -c 'npm test --no-update-notifier && git config user.name B && git commit -q"
            + " --allow-empty -m next'";
    assertThat(fence("learn -o ../p.json" + command).err()).doesNotContain("not granted");
    assertThat(new ObjectMapper().readTree(shell.root.resolve("p.json").toFile()))
        .hasToString(
            "{'version':1,'mode':'enforce','workspace':['./work'],'toolchains':['npm']}"
                .replace('\'', '"'));

    shell.run("git clean -qfdx; rm -r ~/.npm");
    Result enforced = fence("run --policy ../p.json" + command);
    assertThat(enforced.status()).as("%s", enforced).isZero();
    assertThat(enforced.err()).doesNotContain("fence: ");
    assertThat(fence("plan --policy ../p.json -- true").out()).contains("npm: this run's caches");

    write(".fence.json", "'toolchains': ['npm']");
    assertThat(fence("run -- true").err()).contains("toolchains: unknown key");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aFailureGetsNoWarningAboutAnotherTool() throws Exception {
    shell.run("echo registry=http://127.0.0.1:9/ > ~/.npmrc");
    assertThat(fence("plan -- false").out()).as("Control").contains(".npmrc\" is hidden");
    assertThat(fence("run --workspace . -- false")).isEqualTo(new Result(1, "", ""));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aRefusalSaysWhereItsDenyWasStated() throws Exception {
    shell.run("mkdir -p .git/hooks option file project; : > .git/HEAD; ln -s option link");
    write(".fence.json", "'denyWrite': ['project']");
    write("../home/.config/fence/machine.json", "");
    Path policy = write("../p.json", "'denyWrite': ['work/file']");
    String writes = "option/x file/x project/x .git/hooks/x ~/.config/fence/x";
    Result result =
        fence(
            "run --workspace . --write ~ --deny-write link --policy "
                + policy
                + " -- touch "
                + writes);
    assertThat(result.err())
        .contains(
            "the policy denies writing \"" + shell.work + "/option\" (--deny-write)",
            "the policy denies writing \"" + shell.work + "/file\"",
            "project layer, " + shell.work + "/.fence.json",
            "is protected (git hooks)",
            "/.config/fence\" is protected")
        .doesNotContain("Add:");
  }

  @Test
  void aBadFileEndsWithStatus2AndAllItsProblemsBeforeAnythingRuns() throws Exception {
    Path file = write("../p.json", "'allowWrite': ['work'], 'allowHost': [], 'off': true");
    Result result = fence("run --policy " + file + " -- touch ran");
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err().lines())
        .hasSize(2)
        .allMatch(line -> line.startsWith("fence: " + file + ":1: "));
    assertThat(fence("run --write . --record absent/r.json -- touch ran").status()).isEqualTo(2);
    assertThat(shell.work).isEmptyDirectory();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void onlyAYesAtATerminalApproves() throws Exception {
    shell.need("command -v script");
    write(".fence.json", "'allowHosts': ['a.test']");
    Result piped = shell.run("echo yes | \"$FENCE\" approve");
    assertThat(piped.status()).isEqualTo(125);
    assertThat(piped.out()).contains("allowHosts a.test");
    String typed = " | script -qec '\"$FENCE\" approve' /dev/null";
    assertThat(shell.run("echo no" + typed).status()).isEqualTo(1);
    assertThat(shell.root.resolve("home/.config")).doesNotExist();

    assertThat(shell.run("echo yes" + typed).status()).isZero();
    JsonNode plan = new ObjectMapper().readTree(fence("plan --json -- true").out());
    assertThat(plan.at("/allowHosts/0").asText()).isEqualTo("a.test");
    assertThat(plan.at("/layers/0/layer").asText()).isEqualTo("project");
    assertThat(fence("approve --revoke").out()).contains("withdrawn");
  }

  @Test
  void withTheSwitchOnItIsSaidOnceAndATerminatedRunIsStillRecorded() throws Exception {
    Path machine = write("../home/.config/fence/machine.json", "'off': true");
    Path policy = write("p.json", "");
    String script = ": > p.json; echo; exec sleep 600";
    Process runner =
        shell
            .prepare(
                "exec \"$FENCE\" run --policy p.json --record r.json -- sh -c '"
                    + script
                    + "' 2> err")
            .start();
    assertThat(runner.getInputStream().read()).isEqualTo('\n');
    runner.toHandle().destroy();
    runner.waitFor();
    assertThat(policy).isEmptyFile();
    assertThat(Files.readString(shell.work.resolve("err")))
        .containsOnlyOnce("not fenced")
        .contains(machine.toString(), "p.json changed during the run");
    assertThat(RunRecord.read(shell.work.resolve("r.json")).enforced()).isFalse();
  }
}
