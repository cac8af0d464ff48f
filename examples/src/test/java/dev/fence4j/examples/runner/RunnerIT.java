package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.fence4j.examples.runner.Shell.Result;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code examples/fence}, used as a person would. */
@Timeout(300)
@DisabledIfSystemProperty(
    named = "fence.lane",
    matches = "root",
    disabledReason = "in the other lane")
class RunnerIT {
  @AutoClose private Shell shell;

  @BeforeEach
  void open() throws IOException {
    shell = new Shell();
  }

  private Result fence(String arguments) throws Exception {
    return shell.run("\"$FENCE\" " + arguments);
  }

  @Test
  void theDemoPassesAndSaysWhoRefusedWhat() throws Exception {
    Result demo = fence("demo");
    assertThat(demo.status()).as("%s", demo).isZero();
    assertThat(demo.out())
        .containsPattern("Write in the granted folder +allowed")
        .containsPattern("Write outside it +refused +the kernel")
        .containsPattern("Reach an unlisted server +refused +the proxy")
        .endsWith("All as promised.\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          run -- sh -c 'exit 7'                            | 7   |
          run -- no-such-program                           | 127 | no-such-program
          run --timeout 0.2 -- sleep 600                   | 124 | timed out
          run --write . --write absent -- touch ran        | 125 | absent
          run --write . --backend nope -- touch ran        | 125 | Known backends: bubblewrap
          run --write . --host '*.com' -- touch ran        | 2   | *.com
          run --write . --tolerate nope -- touch ran       | 2   | nested-deny
          run --write . --publish 0.0.0.0:80:80 -- touch ran | 2 | HOSTPORT:PORT
          run --write . --env NAME -- touch ran            | 2   | NAME=VALUE
          run --write . --timeout 0 -- touch ran           | 2   | positive
          run --wrte . -- touch ran                        | 2   | --wrte
          run --write .                                    | 2   | COMMAND
          proxy --host a.test --port 70000                 | 2   | 70000
          ``                                               | 2   | subcommand
          """)
  void eachEndingHasItsStatus(String arguments, int status, String said) throws Exception {
    Result result = fence(arguments);
    assertThat(result.status()).as("%s", result).isEqualTo(status);
    assertThat(result.err()).contains(said == null ? "" : said).doesNotContain("\tat ");
    assertThat(result.out()).isEmpty();
    assertThat(shell.work).isEmptyDirectory();
  }

  @Test
  void theCommandGetsTheStreamsAndItsArgumentsInAnyLocale() throws Exception {
    Files.writeString(shell.work.resolve("file"), "expanded");
    Result result =
        shell.run(
            "echo in | LC_ALL=C \"$FENCE\" run --env A=b=c -- sh -c 'cat; printf \"%s|\" $A \"$@\";"
                + " echo err >&2' sh @file --help -- '' '${user.home}' \"$(printf '\\303\\251')\"");
    assertThat(result)
        .isEqualTo(new Result(0, "in\nb=c|@file|--help|--||${user.home}|é|", "err\n"));
  }

  @Test
  void twoStreamsSentToOnePlaceKeepTheirOrderAndAreStillRead() throws Exception {
    Result result =
        fence("run -- sh -c 'for i in 1 2; do echo out$i; echo err$i >&2; done; touch f' 2>&1");
    assertThat(result.out())
        .startsWith("out1\nerr1\nout2\nerr2\n")
        .contains("refused a write to \"" + shell.work + "/f");
  }

  @Test
  void eachCauseComesWithAnOptionThatAllowsItUnlessItShouldStayClosed() throws Exception {
    shell.need("command -v curl");
    try (DemoStage stage = new DemoStage()) {
      shell.run("mkdir -p ../other ~/.aws && echo dummy > ~/.aws/keys");
      String command =
          " -- sh -c 'touch ../other/f; cat ~/.aws/keys; curl -s --noproxy \"\" http://"
              + stage.unlisted.endpoint()
              + "'";
      Result refused = fence("run --host " + stage.listed.endpoint() + command);
      assertThat(stage.unlisted.requests).hasValue(0);
      StringBuilder options = new StringBuilder();
      refused
          .err()
          .lines()
          .filter(line -> line.contains(" Add: "))
          .forEach(line -> options.append(line.replaceFirst(".* Add:", "")));

      Result allowed = fence("run" + options + command);
      assertThat(allowed.out()).isEmpty();
      assertThat(allowed.err().lines().filter(line -> line.startsWith("fence: ")))
          .singleElement(STRING)
          .contains(".aws\" is a credential store", "stay closed");
      assertThat(shell.root.resolve("other/f")).exists();
      assertThat(stage.unlisted.requests).hasValue(1);
    }
  }

  @Test
  void ctrlCAtATerminalIsTheCommandsToHandle() throws Exception {
    shell.need("test -x /usr/bin/python3");
    Files.writeString(
        shell.work.resolve("person.py"),
        """
        import os, pty, signal
        pid, terminal = pty.fork()
        if pid == 0:
            # A build in the background has it ignored, and sh cannot trap that.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            script = "trap 'read line; exit $line' INT; test -t 2 && echo ready > /dev/tty; while :; do sleep 0.1; done"
            os.execv(os.environ["FENCE"], ["fence", "run", "--", "sh", "-c", script])
        seen = b""
        while b"ready" not in seen:
            seen += os.read(terminal, 100)
        os.write(terminal, b"\\x03" + b"42\\n")
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        """);
    assertThat(shell.run("/usr/bin/python3 person.py").out()).isEqualTo("42\n");
  }

  @Test
  void aTerminatedRunnerStopsTheCommandInOrderAndCleansUp() throws Exception {
    String script = "trap \": > handled; exit\" TERM; echo; sleep 600 & wait";
    Process runner =
        shell.prepare("exec \"$FENCE\" run --workspace . -- sh -c '" + script + "'").start();
    assertThat(runner.getInputStream().read()).isEqualTo('\n');
    runner.toHandle().destroy();
    runner.waitFor();
    assertThat(shell.run("ls -A").out()).isEqualTo("handled\n");
  }

  @Test
  void checkAndPlanSpeakJsonAndShowNoValue() throws Exception {
    ObjectMapper json = new ObjectMapper();
    JsonNode check = json.readTree(fence("check --json").out()).get(0);
    assertThat(check.get("usable").asBoolean()).isTrue();
    assertThat(check.get("trial")).hasSize(5);

    String plan = fence("plan --workspace . --env KEY=hunter2 --json -- touch ran").out();
    assertThat(json.readTree(plan).get("rules").findValuesAsText("reason")).contains("workspace");
    assertThat(plan).contains("KEY").doesNotContain("hunter2");
    assertThat(shell.work).isEmptyDirectory();
  }

  @Test
  void seatbeltsOptionsReachItsProfileAndChooseNoBackend() throws Exception {
    String plan = "plan --backend seatbelt --host a.test %s -- true";
    String options = "--local-servers --trust-service";
    assertThat(fence(plan.formatted(options)).out()).contains("trustd.agent", "network-inbound");
    assertThat(fence(plan.formatted("")).out())
        .contains("(version 1)")
        .doesNotContain("trustd.agent", "network-inbound");
    assertThat(fence("run " + options + " -- sh -c 'exit 7'").status()).isEqualTo(7);
  }

  @Test
  void theProxyAnnouncesItsPortAndServesOnlyItsList() throws Exception {
    shell.need("command -v curl");
    try (DemoStage stage = new DemoStage()) {
      Process proxy =
          shell.prepare("exec \"$FENCE\" proxy --host " + stage.listed.endpoint()).start();
      try {
        String first = proxy.inputReader().readLine();
        assertThat(first).matches("listening on 127\\.0\\.0\\.1:\\d+");
        String curl =
            "curl -s -o /dev/null -w '%{http_code}' -x "
                + first.substring("listening on ".length())
                + " http://";
        assertThat(shell.run(curl + stage.listed.endpoint()).out()).isEqualTo("204");
        assertThat(shell.run(curl + stage.unlisted.endpoint()).out()).isEqualTo("403");
      } finally {
        proxy.destroy();
      }
    }
  }

  @Test
  void aNoexecStateFolderIsNamedWithTheSettingThatMendsIt() throws Exception {
    shell.need("unshare -Urm true");
    // The jar comes in by standard input, since the mount may cover the checkout.
    String check =
        """
        unshare -Urm sh -c 'mount -t tmpfs -o mode=700,%s none /var/tmp && cd / &&
          cat > /var/tmp/fence.jar &&
          FENCE_STATE_FOLDER=/var/tmp/s "$JAVA_HOME/bin/java" -jar /var/tmp/fence.jar check' \\
          < "${FENCE%%/*}/target/fence-examples.jar"
        """;
    assertThat(shell.run(check.formatted("noexec")).out())
        .contains("mounted noexec", "FENCE_STATE_FOLDER");
    assertThat(shell.run(check.formatted("exec")).out())
        .contains("bubblewrap: usable", "/var/tmp/s/fence-0-bin");
  }

  @Test
  void aFileSystemThatIsMountedDuringALaunchTakesNoChange() throws Exception {
    shell.need("unshare -Urm true");
    Files.writeString(
        shell.work.resolve("host.sh"),
        """
        set -e
        mkdir media disk state; : > disk/old; mount -t tmpfs none media; mount --make-shared media; mkdir media/usb
        export FENCE_STATE_FOLDER=$PWD/state
        child='echo; until [ -e media/usb/old ]; do sleep 0.02; done; rm media/usb/old; mkdir media/usb/new'
        "$FENCE" run --timeout 60 -- sh -c "$child" | { read ready; mount --bind disk media/usb; cat; }
        """);
    assertThat(shell.run("unshare -Urm sh host.sh").err())
        .contains("cannot remove", "cannot create");
    assertThat(shell.run("ls disk").out()).isEqualTo("old\n");
  }

  @Test
  void whereUserNamespacesAreRefusedTheCauseIsGivenAndNothingRuns() throws Exception {
    Result nested =
        fence(
            "run --write . --read \"${FENCE%/examples/fence}\""
                + " --env JAVA_HOME=\"$JAVA_HOME\" --env FENCE_STATE_FOLDER=/tmp -- \"$FENCE\" run"
                + " --backend bubblewrap --write . -- touch ran");
    assertThat(nested.status()).as("%s", nested).isEqualTo(125);
    assertThat(nested.err()).contains("namespace", "Remedy");
    assertThat(shell.work).isEmptyDirectory();
  }

  /** bubblewrap makes the setting: an ordinary user, who may make no further user namespace. */
  @Test
  void theDemoPassesWithNoBubblewrapNoPrivilegeAndNoUserNamespace() throws Exception {
    Files.writeString(
        shell.work.resolve("inside.sh"),
        """
        if [ "$(id -u)" = 0 ] || unshare -U true || bwrap --version; then exit 3; fi
        FENCE_STATE_FOLDER=$(mktemp -d) "$FENCE" demo
        """);
    shell.need("bwrap --unshare-user --disable-userns --dev-bind / / true");
    // The checkout is bound again, since it may lie under /var/tmp too.
    Result demo =
        shell.run(
            """
            checkout=${FENCE%/examples/fence}
            bwrap --unshare-user --uid 4321 --gid 4321 --disable-userns --dev-bind / / \\
              --tmpfs /var/tmp --bind "$HOME/.." "$HOME/.." --ro-bind "$checkout" "$checkout" \\
              --ro-bind /dev/null "$(command -v bwrap)" --setenv TMPDIR /var/tmp sh inside.sh
            """);
    assertThat(demo.out()).as("%s", demo).contains("the kernel (landlock)").endsWith("promised.\n");
    assertThat(demo.status()).isZero();
  }

  @Test
  void aSilencedRefusalIsListedUnlessWatchingIsOff() throws Exception {
    String command = " -- sh -c '{ echo x > ../outside; } 2>/dev/null'";
    assertThat(fence("run" + command).err())
        .contains("refused a write to \"" + shell.root + "/outside\" by sh");
    assertThat(fence("run --no-watch" + command).err()).doesNotContain("refused");
    assertThat(shell.root.resolve("outside")).doesNotExist();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aRefusedHardLinkIsExplainedAndNoOptionIsOffered() throws Exception {
    shell.run("echo kept > ../store && ln ../store linked");
    assertThat(fence("run --workspace . -- sh -c 'echo x > linked'").err())
        .contains("refused a write to \"" + shell.work + "/linked", "it is a hard link")
        .doesNotContain("Add:");
    assertThat(shell.root.resolve("store")).hasContent("kept");
  }

  @Test
  void monitorEndsWithTheOptionsThatEnforceTheRun() throws Exception {
    shell.run("mkdir -p ~/.aws && echo dummy > ~/.aws/keys");
    String command = " -- sh -c 'cat ~/.aws/keys; mkdir -p out && date > out/f'";
    Result monitored = fence("run --monitor" + command);
    assertThat(monitored.out()).isEqualTo("dummy\n");
    assertThat(monitored.err())
        .contains("would refuse write " + shell.work + "/out by mkdir")
        .contains("replace --monitor with: --workspace " + shell.work + "\n")
        .containsPattern("not granted: read .*/.aws/keys: credential store");
  }

  @ParameterizedTest
  @CsvSource({"'', A JDK", "java, A JDK", "java javac, Maven", "java javac mvn, A C compiler"})
  void theScriptNamesWhatIsMissing(String present, String missing) throws Exception {
    String script =
        "mkdir bin examples; cp \"$FENCE\" examples; for p in dirname uname; do ln -s \"$(command"
            + " -v $p)\" bin; done; for p in %s; do ln -s /bin/false bin/$p; done; unset JAVA_HOME;"
            + " PATH=$PWD/bin examples/fence demo";
    Result result = shell.run(script.formatted(present));
    assertThat(result.status()).isEqualTo(125);
    assertThat(result.err()).startsWith("fence: " + missing).contains("sudo apt-get install");
  }

  @Test
  void aPublishedPortReachesTheCommandsServer() throws Exception {
    shell.need("command -v python3 && command -v curl");
    Result result =
        shell.run(
            """
            echo page > page
            port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
            "$FENCE" run --write . --env GIVEN=yes --publish 0:$port -- sh -c \\
              "python3 -m http.server -b 127.0.0.1 $port & until [ -e fetched ]; do sleep 0.1; done; echo \\$GIVEN; exit 7" 2> said &
            until curl -sf "http://$(grep -o 'localhost:[0-9]*' said)/page"; do kill -0 $! || exit; sleep 0.1; done
            touch fetched; wait $!
            """);
    assertThat(result.out()).startsWith("page\n").endsWith("yes\n");
    assertThat(result.status()).isEqualTo(7);
  }
}
