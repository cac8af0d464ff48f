package dev.fence4j.srt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Outcome;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.testkit.internal.ForwardingFence;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/**
 * The macOS rendering and its supervisor, around the real srt told that it is on macOS. A script
 * that saves the profile stands for sandbox-exec, so this shows nothing of what a Mac enforces.
 */
@EnabledOnOs(OS.LINUX)
@DisabledIfSystemProperty(
    named = "fence.lane",
    matches = "user",
    disabledReason = "The root lane runs it")
class MacTest {
  @AutoClose private final Rig rig = new Rig();
  private final Path sandboxExec = rig.root.resolve("sandbox-exec");
  private final Path profile = rig.root.resolve("profile");
  private Path script;
  private Sandbox sandbox;

  MacTest() throws IOException {}

  @BeforeEach
  void open() throws IOException {
    Releases.needRealBackend();
    Rig.program(
        sandboxExec,
        "#!/bin/sh\nprintf %%s \"$2\" > '%s'; shift 2; exec \"$@\"\n".formatted(profile));
    // A Mac's sh is bash, which becomes a lone command. Debian's may wait for it instead.
    script =
        rig.standIn(
            "0.0.84",
            """
            import childProcess from 'node:child_process';
            import {syncBuiltinESMExports} from 'node:module';
            Object.defineProperty(process, 'platform', {value: 'darwin'});
            const spawn = childProcess.spawn;
            childProcess.spawn = (line, options) =>
              spawn(line.replace('/usr/bin/sandbox-exec', '%s'), {...options, shell: '/bin/bash'});
            syncBuiltinESMExports();
            await import('%s/dist/cli.js');
            """
                .formatted(sandboxExec, Releases.packageOf(Releases.newestInThisLane())));
    sandbox =
        rig.open(
            rig.builder(
                ForwardingFence.untried(new Srt(Optional.of(script), OperatingSystem.MACOS)),
                Rig.PATH));
  }

  @Test
  void theCommandGetsItsOwnSettingAndSrtTheRules() throws Exception {
    String value = "'".repeat(5_000);
    Outcome outcome =
        sandbox.run(
            rig.policy().denyWrite(rig.work.resolve("r[1]")).allowHost("a.test").build(),
            rig.sh("pwd; env; echo \"$1\" >&2; exit 1", value));
    assertThat(outcome.exitCode()).isOne();
    assertThat(outcome.stderr()).isEqualTo(value + "\n");
    assertThat(outcome.stdout())
        .startsWith(rig.work + "\n")
        .contains("SSL_CERT_FILE=/etc/ssl/cert.pem\n", "preferIPv4Stack=true", "HOME=" + rig.home)
        .containsPattern("https_proxy=http://\\S+@localhost:\\d+")
        .doesNotContain("SANDBOX_RUNTIME");
    assertThat(Files.readString(profile))
        .contains(
            "(subpath \"" + rig.work + "\")",
            "(subpath \"" + rig.work + "/r[1]\")",
            "(subpath \"" + rig.home + "/.ssh\")")
        .doesNotContain("trustd");
  }

  @Test
  void aCommandThatDiesOfTermSaysSo() throws Exception {
    Outcome outcome =
        sandbox.run(
            rig.policy().build(),
            rig.sh("echo $SSL_CERT_FILE; kill -TERM $$").withEnv("SSL_CERT_FILE", "mine"));
    assertThat(outcome.exitCode()).isEqualTo(143);
    assertThat(outcome.stdout() + outcome.stderr()).isEqualTo("mine\n");
  }

  @Test
  void aStopRunsTheHandlerAndEndsTheGroup() throws Exception {
    assertEnds(false, 3, "handled\n");
  }

  @Test
  void aKillEndsTheGroup() throws Exception {
    assertEnds(true, 137, "");
  }

  private void assertEnds(boolean forcibly, int status, String said) throws Exception {
    FencedProcess process =
        sandbox.start(
            rig.policy().build(),
            rig.sh("trap 'echo handled; exit 3' TERM; sleep 60 & echo; wait"));
    process.getInputStream().read();
    List<ProcessHandle> tree = process.descendants().toList();
    assertThat(tree).hasSize(2);
    if (forcibly) {
      process.destroyForcibly();
    } else {
      process.destroy();
    }
    assertThat(new String(process.getInputStream().readAllBytes(), UTF_8)).isEqualTo(said);
    assertThat(process.waitFor()).isEqualTo(status);
    Rig.await(
        "the tree is gone", () -> tree.stream().allMatch(each -> each.info().command().isEmpty()));
  }

  @Test
  void aFailureToStartIsNoExitStatus() throws Exception {
    Rig.program(sandboxExec, "#!/bin/sh\nexit 65\n");
    assertDoesNotStart("The sandbox ended with 65");
    Files.writeString(
        script,
        Files.readString(script)
            .replace("await import", "process.argv[3] += '.absent'; await import"));
    assertDoesNotStart("does not exist");
    Files.writeString(script, "#!/usr/bin/env node\nthrow new Error('broken')");
    assertDoesNotStart("broken");
  }

  private void assertDoesNotStart(String cause) {
    assertThatThrownBy(() -> sandbox.run(rig.policy().build(), rig.sh(":")))
        .isInstanceOf(FenceException.class)
        .hasMessageContainingAll("srt did not start the command", cause);
  }
}
