package dev.fence4j.seatbelt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Guarantee;
import dev.fence4j.Key;
import dev.fence4j.Launch;
import dev.fence4j.Outcome;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Plumbing only: the real supervisor, and stand-ins for what macOS provides. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "The stand-ins are for Linux")
@Timeout(value = 2, unit = TimeUnit.MINUTES)
class LaunchPlumbingTest {
  /** Prints the id of a grandchild that ignores TERM and has lost its parent. */
  private static final String ORPHAN = "(trap '' TERM; sleep 100 >&- 2>&- & echo $!); ";

  private StandIns standIns;
  private Sandbox sandbox;
  private Policy policy;

  @BeforeEach
  void open() throws IOException {
    standIns = new StandIns();
    sandbox = standIns.open(standIns.untried());
    policy = standIns.policy().build();
  }

  @AfterEach
  void close() throws IOException {
    // A missing tool skips the case before there is anything to close.
    if (sandbox != null) {
      sandbox.close();
      standIns.close();
    }
  }

  private Command sh(String script) {
    return standIns.sh(script).withWatching(false);
  }

  private static ProcessHandle orphanOf(Process process) throws IOException {
    return ProcessHandle.of(Long.parseLong(process.inputReader().readLine())).orElseThrow();
  }

  /** A zombie has no command line, and a container's first process may never reap it. */
  private static void awaitDeath(ProcessHandle process) throws InterruptedException {
    while (process.info().commandLine().isPresent()) {
      Thread.sleep(10);
    }
  }

  @Test
  void theStandInThatEnforcesNothingFailsTheTrial() throws Exception {
    try (Sandbox honest = standIns.open(standIns.backend().build())) {
      FenceException refusal =
          assertThrows(FenceException.class, () -> honest.run(policy, sh(": > ran")));
      assertThat(refusal.code()).isEqualTo(FenceException.TRIAL_FAILED);
      assertThat(refusal.problem()).contains("outside the grants landed", "was read", "arrived");
      assertThat(standIns.work).isEmptyDirectory();
    }
  }

  @ParameterizedTest(name = "local servers: {0}")
  @ValueSource(booleans = {false, true})
  void pastItsTrialItTakesAWorkspaceAndAHostWithNothingTolerated(boolean servers) throws Exception {
    StandIns.needProgram("/usr/bin/bwrap");
    try (StandIns mounting = new StandIns("sandbox-exec-bwrap.py")) {
      Files.delete(mounting.bin.resolve("log"));
      Seatbelt.Builder backend = mounting.backend();
      try (Sandbox tried =
          mounting.open((servers ? backend.allowLocalServers() : backend).build())) {
        Outcome outcome =
            tried.run(
                Policy.builder().workspace(mounting.work).allowHost("allowed.test").build(),
                mounting.sh("echo $https_proxy $JAVA_TOOL_OPTIONS $SSL_CERT_FILE"));
        String port = outcome.stdout().split("[: ]", -1)[2];
        Plan plan = outcome.plan();
        assertThat(String.join("", plan.files().values()))
            .contains("(remote ip \"localhost:" + Integer.parseInt(port) + "\")");
        assertThat(outcome.stdout()).contains("preferIPv4Stack=true", "/etc/ssl/cert.pem");
        assertThat(plan.toleratedGaps()).isEmpty();
        assertThat(plan.warnings().toString())
            .contains("not tested", "not keep tree-ends", "not keep host-environment-hidden");
      }
    }
  }

  @Test
  void filesOnlyHasNoProxySettings() throws Exception {
    assertThat(sandbox.run(standIns.policy().allowAllNetwork().build(), sh("env")).stdout())
        .contains("TMPDIR=")
        .doesNotContainIgnoringCase("proxy");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          65 | sandbox-exec: unbound variable: x                     | did not compile
          71 | sandbox-exec: sandbox_apply: Operation not permitted  | cannot be nested
          71 | sandbox-exec: execvp() of /bin/sh failed              | did not start a shell
          0  | said nothing of use                                   | did not start a shell
          """)
  void theMechanismsFailureIsToldFromTheSameByTheCommand(int status, String said, String problem)
      throws Exception {
    String failure = "echo '" + said + "' >&2; exit " + status;
    Outcome own = sandbox.run(policy, sh(failure));
    assertThat(own.exitCode()).isEqualTo(status);
    assertThat(own.stderr()).isEqualTo(said + "\n");

    standIns.set("fail", failure);
    FenceException refusal =
        assertThrows(FenceException.class, () -> sandbox.run(policy, sh(": > ran")));
    assertThat(refusal.code()).isEqualTo(FenceException.BACKEND_FAILED);
    assertThat(refusal.problem()).contains(problem, said);
    try (Launch launch = sandbox.wrap(policy, sh(": > ran"))) {
      Process spawned = new ProcessBuilder(launch.argv()).start();
      assertThat(spawned.errorReader().readLine()).isEqualTo(said);
      assertThat(spawned.waitFor()).isEqualTo(125);
    }
    assertThat(standIns.work).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({"destroy, 3", "ignored, 137", "force, 137", "exit, 0"})
  void everyEndingTakesTheGroupWithIt(String ending, int status) throws Exception {
    boolean ignored = ending.equals("ignored");
    String trap = ignored ? "trap '' TERM; " : "trap 'exit 3' TERM; ";
    Command command = sh(trap + ORPHAN + "until [ -e go ]; do sleep 0.02; done");
    FencedProcess process =
        sandbox.start(policy, command.withGrace(Duration.ofMillis(ignored ? 50 : 60_000)));
    ProcessHandle orphan = orphanOf(process);
    switch (ending) {
      case "force" -> process.destroyForcibly();
      case "exit" -> Files.createFile(standIns.work.resolve("go"));
      default -> process.destroy();
    }
    assertThat(process.waitFor()).isEqualTo(status);
    awaitDeath(orphan);
  }

  @ParameterizedTest
  @CsvSource({"close, 3", "term, 3", "kill, 137"})
  void soDoesAnotherSpawners(String ending, int status) throws Exception {
    Command command = sh("trap 'exit 3' TERM; " + ORPHAN + "while sleep 0.02; do :; done");
    try (Launch launch = sandbox.wrap(policy, command.withGrace(Duration.ofMinutes(1)))) {
      Process process = new ProcessBuilder(launch.argv()).start();
      ProcessHandle orphan = orphanOf(process);
      switch (ending) {
        case "close" -> launch.close();
        case "term" -> process.destroy();
        default -> process.destroyForcibly();
      }
      assertThat(process.waitFor()).isEqualTo(status);
      awaitDeath(orphan);
    }
  }

  @Test
  void theArgvIsSelfSufficientAndRunsOnce() throws Exception {
    String script = "echo \"$PWD $GIVEN$PERL5OPT\"; [ -e /dev/fd/7 ] || echo closed";
    try (Launch launch = sandbox.wrap(policy, sh(script).withEnv("GIVEN", "yes"))) {
      List<String> argv = new ArrayList<>(List.of("sh", "-c", "exec \"$@\" 7</dev/null", "sh"));
      argv.addAll(launch.argv());
      ProcessBuilder spawner = new ProcessBuilder(argv).directory(standIns.bin.toFile());
      spawner.environment().putAll(Map.of("PERL5OPT", "-Mno::such", "GIVEN", "no"));
      Process process = spawner.start();
      assertThat(process.inputReader().lines()).containsExactly(standIns.work + " yes", "closed");
      assertThat(process.waitFor()).isZero();
      launch.close();
      assertThat(spawner.start().inputReader().lines()).isEmpty();
    }
  }

  @Test
  void aSuspendedCommandStopsItsJobAndResumes() throws Exception {
    Command command = sh("echo ready; read -r status; exit $status").withTerminal();
    try (Launch launch = sandbox.wrap(policy, command)) {
      Path shell = Path.of(getClass().getResource("suspend.py").toURI());
      List<String> argv = new ArrayList<>(List.of("/usr/bin/python3", "-IS", shell.toString()));
      argv.addAll(launch.argv());
      Process process = new ProcessBuilder(argv).redirectErrorStream(true).start();
      assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
          .isEqualTo("stopped True\nstatus 7\nterminal returned True\n");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', f, TMP/tmp.",
    "-d -t 'a b', d, TMP/a b.",
    "-d given.XXXX, d, given.",
    "-p ., f, ./tmp."
  })
  void mktempIsGivenATemplateOnlyWhereItHasNone(String arguments, String type, String start)
      throws Exception {
    String script =
        "made=$(mktemp %s) && [ -%s \"$made\" ] && echo \"$TMPDIR|$made|$(command -v mktemp)\"";
    String[] seen =
        sandbox
            .run(policy, sh(script.formatted(arguments, type)))
            .stdout()
            .strip()
            .split("\\|", -1);
    assertThat(seen[1]).startsWith(start.replace("TMP", seen[0]));
    assertThat(seen[2]).isEqualTo(Path.of(seen[0]).resolveSibling("bin/mktemp").toString());
  }

  @Test
  void aParameterReachesTheMechanism() throws Exception {
    Path odd = standIns.root.resolve("a\nb");
    Outcome outcome = sandbox.run(standIns.policy().denyRead(odd).build(), sh("echo ran"));
    assertThat(outcome.stdout()).isEqualTo("ran\n");
    assertThat(outcome.plan().argv()).contains("-DP1=" + odd);
  }

  @Test
  void theAbsentParentsOfADenyAreThereForTheLaunchAlone() throws Exception {
    Path work = standIns.work;
    Policy denying =
        standIns.policy().denyWrite(work.resolve("a/b/x")).denyRead(work.resolve("c/x")).build();
    assertThat(sandbox.run(denying, sh("test -d a/b && : > c/mine")).exitCode()).isZero();
    assertThat(work.toFile().list()).containsExactly("c");
  }

  @Test
  void elsewhereItIsMissingAndStillPlans() throws Exception {
    Seatbelt options =
        Seatbelt.builder().allowKeychain().allowLocalServers().denyReadMatching("^/a/.*$").build();
    try (Sandbox named = Sandbox.builder().backend("seatbelt").build();
        Sandbox wide = standIns.open(options)) {
      Check check = named.check().get(0);
      assertThat(check.failure().orElseThrow().code()).isEqualTo(FenceException.BACKEND_MISSING);
      Plan plain = named.plan(policy, sh(":"));
      assertThat(plain.argv()).containsSequence("/usr/bin/sandbox-exec", "-f");
      assertThat(plain.backendRules().toString()).contains("allow write /dev/null");
      assertThat(plain.warnings().toString()).doesNotContain("keychain", "Local servers");
      assertThat(wide.plan(policy, sh(":")).warnings().toString())
          .contains("keychain is open", "Local servers are on", "deny read ^/a/.*$");
    }
  }

  @Test
  void aKeyIsRefusedWhereTheChildCouldTakeItsPortOrReadItsVariable() throws Exception {
    StandIns.needProgram("/usr/bin/bwrap");
    Key local = Key.of("API_KEY", "dummy-key-0123456789", "localhost:9911");
    Key remote = Key.of("API_KEY", "dummy-key-0123456789", "allowed.test");
    Key inherited = Key.builder("HOME").host("allowed.test").build();
    try (StandIns mounting = new StandIns("sandbox-exec-bwrap.py")) {
      Files.delete(mounting.bin.resolve("log"));
      try (Sandbox plain = mounting.open(mounting.backend().build());
          Sandbox serving = mounting.open(mounting.backend().allowLocalServers().build())) {
        Command command = mounting.sh(":");
        assertThat(plain.run(mounting.policy().key(local).build(), command).exitCode()).isZero();
        assertThat(serving.run(mounting.policy().key(remote).build(), command).exitCode()).isZero();

        assertThatThrownBy(() -> serving.run(mounting.policy().key(local).build(), command))
            .hasMessageContaining("could listen on the port");
        assertThatThrownBy(() -> plain.run(mounting.policy().key(inherited).build(), command))
            .hasMessageContaining("host-environment-hidden");
      }
    }
  }

  @Test
  void whatItCannotKeepIsRefusedWhenRequired() throws Exception {
    for (Guarantee gap :
        List.of(Guarantee.TREE_ENDS, Guarantee.HOST_ENVIRONMENT_HIDDEN, Guarantee.OWN_SERVERS)) {
      Policy strict = standIns.policy().require(gap).build();
      assertThat(assertThrows(FenceException.class, () -> sandbox.run(strict, sh(":"))))
          .hasMessageContaining(gap.name());
    }
  }
}
