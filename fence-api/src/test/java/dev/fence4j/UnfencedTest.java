package dev.fence4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The off switch, and through it the parts of the lifecycle that no backend takes part in. */
@Timeout(60)
class UnfencedTest {
  private static final Policy NOTHING = Policy.builder().build();

  @TempDir Path folder;
  private Sandbox sandbox;

  @BeforeEach
  void open() throws Exception {
    Map<String, String> host = Map.of("PATH", "/usr/bin:/bin", "KEY", "hunter2", "LC_TIME", "C");
    sandbox = Sandbox.builder().unfenced("settings.json").hostEnvironment(host).build();
  }

  @AfterEach
  void close() {
    sandbox.close();
  }

  private Command shell(String script) {
    return Command.of("sh", "-c", script).withDirectory(folder);
  }

  @Test
  void saysSoOnceAndInEveryPlan() throws Exception {
    List<String> logged = new ArrayList<>();
    Logger logger = Logger.getLogger("dev.fence4j");
    logger.setFilter(record -> !logged.add(record.getMessage()));
    try {
      sandbox.run(NOTHING, shell("true"));
      sandbox.check();
      Outcome outcome = sandbox.run(NOTHING, shell(": > written"));
      assertThat(folder.resolve("written")).exists();
      assertThat(outcome.plan().enforced()).isFalse();
      assertThat(outcome.plan().warnings()).singleElement().asString().contains("settings.json");
      assertThat(logged).singleElement().asString().contains("not fenced", "settings.json");
    } finally {
      logger.setFilter(null);
    }
  }

  @Test
  void theEnvironmentIsStillOnlyWhatWasAskedFor() throws Exception {
    assertThat(sandbox.run(NOTHING, shell("env")).stdout())
        .contains("LC_TIME=C")
        .doesNotContain("hunter2");
    Outcome outcome =
        sandbox.run(
            NOTHING, shell("env").inheritEnv("KEY").withEnv("JAVA_TOOL_OPTIONS", "-Dmine='$x'"));
    assertThat(outcome.stdout())
        .contains("KEY=hunter2")
        .containsPattern("tmpdir=.* -Dmine='\\$x'\n");
    assertThat(outcome.plan().toString()).contains("KEY").doesNotContain("hunter2");
  }

  @Test
  void aKeyIsRedactedToItsName() throws Exception {
    Policy policy = Policy.builder().key(Key.of("TOKEN", "Dummy-key-1", "api.test")).build();
    Outcome outcome =
        sandbox.run(policy, shell("echo $TOKEN $LOGIN").withEnv("LOGIN", "me:Dummy-key-1"));
    assertThat(outcome.stdout()).isEqualTo("Dummy-key-1 me:Dummy-key-1\n");
    assertThat(outcome.plan().redact(outcome.stdout())).isEqualTo("${TOKEN} ${LOGIN}\n");
  }

  @Test
  void aVariableThatAShellWouldDropIsRefused() {
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> sandbox.run(NOTHING, shell("true").withEnv("a.b", "c")))
        .withMessageContaining("a.b");
  }

  @Test
  void captureStopsAtItsLimitAndTheChildRunsOn() throws Exception {
    Outcome outcome =
        sandbox.run(
            NOTHING, shell("head -c 3000000 /dev/zero; echo done >&2").withCaptureLimit(10));
    assertThat(outcome.stdoutBytes()).hasSize(10);
    assertThat(outcome.stdoutTruncated()).isTrue();
    assertThat(outcome.stderr()).isEqualTo("done\n");
    assertThat(outcome.stderrTruncated()).isFalse();
  }

  @Test
  void inputComesFromBytesAFileOrThePipe() throws Exception {
    Path file = Files.writeString(folder.resolve("in"), "file");
    ByteArrayOutputStream sink = new ByteArrayOutputStream();
    Command cat = shell("cat");
    assertThat(sandbox.run(NOTHING, cat).stdout()).isEmpty();
    assertThat(sandbox.run(NOTHING, cat.withStdin(Input.of("bytes".getBytes(UTF_8)))).stdout())
        .isEqualTo("bytes");
    sandbox.run(NOTHING, cat.withStdin(Input.from(file)).withStdout(Output.to(sink)));
    assertThat(sink.toString(UTF_8)).isEqualTo("file");

    FencedProcess process = sandbox.start(NOTHING, cat);
    try (OutputStream in = process.getOutputStream()) {
      in.write("pipe".getBytes(UTF_8));
    }
    assertThat(process.getInputStream()).hasContent("pipe");
    assertThat(process.onExit().get().exitValue()).isZero();
  }

  @Test
  void aMissingInputOrDirectoryIsRefusedBeforeTheStart() {
    Path missing = folder.resolve("missing");
    for (Command command :
        List.of(
            shell(": > ran").withStdin(Input.from(missing)),
            shell("true").withDirectory(missing))) {
      assertThatExceptionOfType(FenceException.class)
          .isThrownBy(() -> sandbox.run(NOTHING, command))
          .withMessageContaining(missing.toString());
    }
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aFolderIsNoInput() {
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> sandbox.run(NOTHING, shell("cat").withStdin(Input.from(folder))));
  }

  @Test
  void aSinkThatFailsClosesTheChildsPipe() throws Exception {
    OutputStream closed = OutputStream.nullOutputStream();
    closed.close();
    assertThat(sandbox.run(NOTHING, shell("exec yes").withStdout(Output.to(closed))).exitCode())
        .isNotZero();
  }

  @Test
  void outputThatASinkLostIsReportedThoughTheChildSucceeded() throws Exception {
    OutputStream closed = OutputStream.nullOutputStream();
    closed.close();
    Outcome outcome = sandbox.run(NOTHING, shell("echo little").withStdout(Output.to(closed)));
    assertThat(outcome.exitCode()).isZero();
    assertThat(outcome.failures())
        .singleElement()
        .asString()
        .contains("output was lost", "Stream closed");
  }

  @Test
  void aChildThatIgnoresTermIsKilledAfterTheGrace() throws Exception {
    FencedProcess process =
        sandbox.start(
            NOTHING, shell("trap '' TERM; echo; exec sleep 600").withGrace(Duration.ofMillis(50)));
    assertThat(process.getInputStream().read()).isEqualTo('\n');
    process.destroy();
    assertThat(process.outcome().exitCode()).isEqualTo(137);
    assertThat(process.outcome().timedOut()).isFalse();
  }

  @Test
  void anInterruptedCallerLeavesNothingBehind() throws Exception {
    CompletableFuture<String> said = new CompletableFuture<>();
    Thread caller = Thread.currentThread();
    OutputStream interrupter =
        new ByteArrayOutputStream() {
          @Override
          public void flush() throws IOException {
            said.complete(toString(UTF_8).strip());
            caller.interrupt();
          }
        };
    Command command = shell("echo $$ $TMPDIR; exec sleep 600").withStdout(Output.to(interrupter));
    assertThatExceptionOfType(InterruptedException.class)
        .isThrownBy(() -> sandbox.run(NOTHING, command));
    String[] pidAndFolder = said.get().split(" ", 2);
    assertThat(ProcessHandle.of(Long.parseLong(pidAndFolder[0]))).isEmpty();
    assertThat(Path.of(pidAndFolder[1]).getParent()).doesNotExist();
  }

  @Test
  void closingStopsWhatRunsAndRemovesTheSandboxsFiles() throws Exception {
    FencedProcess process = sandbox.start(NOTHING, shell("echo; exec sleep 600"));
    assertThat(process.getInputStream().read()).isEqualTo('\n');
    Path sandboxFolder = process.plan().files().keySet().iterator().next().getParent().getParent();
    assertThat(sandboxFolder).isNotEmptyDirectory();
    sandbox.close();
    assertThat(process.waitFor()).isEqualTo(143);
    assertThat(sandboxFolder).doesNotExist();
    assertThatIllegalStateException().isThrownBy(() -> sandbox.run(NOTHING, shell("true")));
  }
}
