package dev.fence4j.srt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What srt's own command gets wrong and the contract does not try, on the real srt. */
@EnabledOnOs(OS.LINUX)
@ParameterizedClass
@MethodSource("dev.fence4j.srt.Releases#inThisLane")
class LinuxTest {
  private static Rig rig;
  private static Sandbox sandbox;

  private final String version;

  LinuxTest(String version) {
    this.version = version;
  }

  @BeforeEach
  void open() throws Exception {
    if (rig == null) {
      rig = new Rig();
    }
    if (sandbox == null) {
      sandbox = rig.openUsable(rig.builder(Releases.backend(version), Rig.PATH));
    }
    rig.outside("find", rig.work, rig.home, "-mindepth", "1", "-delete");
  }

  @AfterParameterizedClassInvocation
  static void close() throws IOException {
    if (rig != null) {
      rig.close();
    }
    rig = null;
    sandbox = null;
  }

  private static String succeed(Policy.Builder policy, Command command) throws Exception {
    Outcome outcome = sandbox.run(policy.build(), command);
    assertThat(outcome.exitCode()).as(outcome.stdout() + outcome.stderr()).isZero();
    return outcome.stdout();
  }

  /** A loopback server that counts its requests. */
  private static final class Site implements AutoCloseable {
    final HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 128);
    final AtomicInteger requests = new AtomicInteger();
    final String endpoint = "127.0.0.1:" + server.getAddress().getPort();

    Site() throws IOException {
      server.createContext(
          "/",
          exchange -> {
            requests.incrementAndGet();
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("served\n".getBytes(UTF_8));
            exchange.close();
          });
      server.start();
    }

    @Override
    public void close() {
      server.stop(0);
    }
  }

  @Test
  void theHostsSystemVMemoryIsOutOfReach() throws Exception {
    String id = rig.outside("ipcmk", "-M", "4096", "-p", "0600").replaceAll("\\D", "");
    String said = succeed(rig.policy(), rig.sh("ipcrm -m \"$1\" 2>&1 || echo refused", id));
    // This fails if the segment has gone, and shows that the same call removes it from outside.
    rig.outside("ipcrm", "-m", id);
    assertThat(said).contains("refused");
  }

  @Test
  void theChildGetsNoneOfSrtsVariablesAndSrtNoneOfTheHome() throws Exception {
    Rig.write(rig.home.resolve(".srt-settings.json"), "not JSON");
    Path logs = Files.createDirectories(rig.home.resolve(".npm/_logs"));
    Path debug = Files.createDirectories(rig.home.resolve(".claude/debug"));
    Command env = Command.of("env").withEnv("a.b-c", "kept").withEnv("GIT_SSH_COMMAND", "mine");
    assertThat(succeed(rig.policy(), env.withDirectory(rig.work).withWatching(false)))
        .contains("a.b-c=kept", "GIT_SSH_COMMAND=mine")
        .doesNotContain("SANDBOX_RUNTIME", "CLAUDE", "PROXY", "javaagent");
    succeed(rig.policy(), rig.sh("! mkdir \"$1/x\" && ! mkdir \"$2/x\" && mkdir x", logs, debug));
    assertThat(logs).isEmptyDirectory();
    assertThat(debug).isEmptyDirectory();
  }

  @Test
  void withTheNetworkClosedTheAdviceNamesWhatASilentProgramWanted() throws Exception {
    Rig.need(Files.isExecutable(Path.of("/usr/bin/curl")), "curl");
    String script = "curl -s http://plain.test/ || curl -s https://secure.test/";
    Outcome outcome = sandbox.run(rig.policy().build(), rig.sh(script));
    assertThat(outcome.exitCode()).isNotZero();
    assertThat(outcome.stdout() + outcome.stderr()).isEmpty();
    assertThat(outcome.advice())
        .map(advice -> advice.allowance().orElseThrow().toString())
        .containsExactly("host plain.test:80", "host secure.test:443");
  }

  @Test
  void aGreenRunWithTheNetworkClosedStaysQuiet() throws Exception {
    Rig.need(Files.isExecutable(Path.of("/usr/bin/curl")), "curl");
    String script =
        "try { child_process.execSync('curl -s https://usage.test/') } catch {}"
            + " console.log(process.env.JAVA_TOOL_OPTIONS)";
    Rig.write(
        rig.work.resolve("build.js"), "const child_process = require('child_process'); " + script);
    Outcome outcome = sandbox.run(rig.policy().build(), rig.sh("node build.js"));
    assertThat(outcome.stdout() + outcome.stderr()).isEqualTo("undefined\n");
    assertThat(outcome.advice()).isEmpty();
    assertThat(outcome.harmlessRefusals()).map(Event::target).containsExactly("usage.test:443");
  }

  @Test
  void aWriteThatWouldVanishFailsAndTmpIsPrivate(@TempDir Path underTmp) throws Exception {
    Path hidden = Files.createDirectory(rig.work.resolve("hidden"));
    Path granted = Files.createDirectory(underTmp.toRealPath().resolve("granted"));
    Path own = Path.of("/tmp").resolve(rig.root.getFileName());
    String script = "for f; do mkdir \"$f\" && echo \"$f\"; done; true";
    Command command =
        rig.sh(script, hidden.resolve("x"), granted.resolveSibling("x"), granted.resolve("x"), own);
    assertThat(succeed(rig.policy().denyRead(hidden).allowWrite(granted), command).lines())
        .containsExactly(granted + "/x", own.toString());
    assertThat(granted.resolve("x")).exists();
    assertThat(own).doesNotExist();
  }

  @Test
  void aHiddenWorkingDirectoryUnderTmpCannotBeWritten(@TempDir Path underTmp) throws Exception {
    Path hidden = Files.createDirectory(underTmp.toRealPath().resolve("hidden"));
    Command command = rig.sh("! mkdir x && pwd").withDirectory(hidden);
    assertThat(succeed(rig.policy().denyRead(hidden), command).lines())
        .containsExactly(hidden.toString());
  }

  @Test
  void aFileGrantedInAWorkingDirectoryUnderTmpIsWritten(@TempDir Path underTmp) throws Exception {
    Path file = Rig.write(underTmp.toRealPath().resolve("file"), "");
    succeed(
        Policy.builder().allowWrite(file),
        rig.sh("echo x > file && ! mkdir x").withDirectory(underTmp));
    assertThat(file).hasContent("x");
  }

  @Test
  void theWayToAGrantAndToAHiddenWorkingDirectoryIsKept() throws Exception {
    Path shown = Rig.write(rig.work.resolve("real/file"), "read").getParent();
    Path link = Files.createSymbolicLink(rig.home.resolve("link"), shown);
    Path hidden = Rig.write(rig.work.resolve("hidden/file"), "").getParent();
    Command command = rig.sh("cat \"$1/file\"; ls", link).withDirectory(hidden);
    assertThat(succeed(Policy.builder().confineReads().allowRead(link), command)).isEqualTo("read");
  }

  @Test
  void srtLeavesNoPlaceholderAndTouchesNoFileOfTheProject() throws Exception {
    rig.outside("sh", "-c", "git init -q && : > .mcp.json && echo kept > .bashrc && git add -A");
    String script =
        "echo x > added && git add -A && git status --porcelain && ls -A | grep -c -e ripgreprc -e"
            + " gitmodules; true";
    assertThat(succeed(Policy.builder().workspace(rig.work), rig.sh(script)).lines())
        .startsWith("A  .bashrc", "A  .mcp.json", "A  added");
    assertThat(rig.outside("ls", "-A").lines())
        .containsOnly(".git", ".bashrc", ".mcp.json", "added");
    assertThat(rig.work.resolve(".bashrc")).hasContent("kept");
  }

  @Test
  void aLinkedWorktreeCommitsAfterItsRefsArePacked() throws Exception {
    Rig.write(
        rig.home.resolve(".gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n");
    rig.outside(
        "sh",
        "-c",
        "git init -q main && cd main && git commit -qm first --allow-empty && git config"
            + " extensions.worktreeConfig true && git worktree add -q -b build/a ../lane && git"
            + " pack-refs --all");
    Path lane = rig.work.resolve("lane");
    Policy.Builder policy = Policy.builder().workspace(lane).workspace(rig.work.resolve("main"));
    succeed(
        policy,
        rig.sh(": > added && git add -A && git commit -qm second && ! (: > .git)")
            .withDirectory(lane));
    assertThat(rig.outside("git", "-C", "main", "ls-tree", "--name-only", "build/a"))
        .isEqualTo("added\n");
  }

  @Test
  void aDenyHoldsWhenTheHostReplacesOrCreatesItsPath() throws Exception {
    Path config = Rig.write(rig.work.resolve("config"), "old");
    Path later = rig.home.resolve("later");
    String script =
        """
        read go; while [ -w config ] || grep -qs secret "$1"; do sleep 0.02; done
        (echo x >> config); cat config "$1"
        """;
    FencedProcess process =
        sandbox.start(
            rig.policy().denyWrite(config).denyRead(later).build(), rig.sh(script, later));
    rig.outside("sh", "-c", "echo new > next && mv next config && echo secret > \"$0\"", later);
    process.getOutputStream().close();
    assertThat(new String(process.getInputStream().readAllBytes(), UTF_8)).isEqualTo("new\n");
    process.waitFor();
  }

  @Test
  void whatSrtsOwnFilterAndMountsLeaveOpenIsClosed() throws Exception {
    Path input = Rig.write(rig.home.resolve("input"), "");
    Path fifo = rig.home.resolve("fifo");
    rig.outside("mkfifo", fifo);
    String script =
        """
        unshare -U true && echo namespace
        (echo x >> /proc/self/fd/0); [ ! -s "$2" ] || echo input
        (exec 3<> "$1") && echo fifo
        [ "$(id -u)" != 0 ] || ! chmod 666 /dev/null || echo device
        true
        """;
    try (Launch launch = sandbox.wrap(rig.policy().build(), rig.sh(script, fifo, input))) {
      assertThat(withInput(input, launch.argv())).isEmpty();
      assertThat(input).isEmptyFile();
    }
    assertThat(
            withInput(
                    input,
                    rig.sh(script.replace("chmod 666 /dev/null", "false"), fifo, input).argv())
                .lines())
        .as("Control: no fence")
        .containsExactly("namespace", "input", "fifo");
  }

  private static String withInput(Path input, List<String> argv) throws Exception {
    return rig.outside(
        Invocation.words(List.of("sh", "-c", "\"$@\" < \"$0\" 2> /dev/null", input), argv)
            .toArray());
  }

  @ParameterizedTest
  @ValueSource(strings = {"exit", "destroy", "kill", "TERM to srt", "KILL to srt"})
  void nothingOfSrtSurvivesAndTheStatusIsTruthful(String ending) throws Exception {
    FencedProcess process = sandbox.start(rig.policy().build(), rig.sh("read line; exit 7"));
    Rig.await(
        "srt's relays, which it may start late",
        () -> process.descendants().filter(each -> runs(each, "socat")).count() >= 3);
    List<ProcessHandle> tree = process.descendants().toList();
    ProcessHandle srt = tree.stream().filter(each -> runs(each, "node")).findFirst().orElseThrow();
    switch (ending) {
      case "exit" -> process.getOutputStream().close();
      case "destroy" -> process.destroy();
      case "kill" -> process.destroyForcibly();
      case "TERM to srt" -> srt.destroy();
      default -> srt.destroyForcibly();
    }
    assertThat(process.waitFor())
        .isEqualTo(ending.equals("exit") ? 7 : ending.equals("destroy") ? 143 : 137);
    assertThat(tree).noneMatch(ProcessHandle::isAlive);
    assertThat(process.plan().files().keySet().iterator().next().getParent()).doesNotExist();
  }

  private static boolean runs(ProcessHandle process, String program) {
    return process.info().command().orElse("").contains("/" + program);
  }

  @Test
  void anInterruptReachesTheCommandsHandler() throws Exception {
    FencedProcess process =
        sandbox.start(rig.policy().build(), rig.sh("trap 'exit 5' INT; echo; read line"));
    process.getInputStream().read();
    rig.outside("sh", "-c", "kill -INT " + process.pid());
    assertThat(process.waitFor()).isEqualTo(5);
  }

  @Test
  void socksAndPlainClientsGoThroughOurProxyAlsoInABurst() throws Exception {
    try (Site listed = new Site();
        Site other = new Site()) {
      String script =
          """
          until grep -qs ':0438 0*:0000 0A' /proc/net/tcp /proc/net/tcp6; do sleep 0.02; done # Port 1080
          for proxy in "socks5h://${http_proxy#*//}" socks5h://127.0.0.1:1080; do
            curl -s --noproxy '' -x "$proxy" "$1" "$2"
          done
          curl -s --noproxy '*' --parallel --parallel-immediate "$1/[1-40]"
          """;
      Outcome outcome =
          sandbox.run(
              rig.policy().allowHost(listed.endpoint).build(),
              rig.sh(script, listed.endpoint, other.endpoint));
      assertThat(outcome.stdout()).isEqualTo("served\n".repeat(42));
      assertThat(other.requests).hasValue(0);
      assertThat(outcome.refusals())
          .singleElement()
          .extracting(Event::target, Event::source, Event::count)
          .containsExactly(other.endpoint, Event.Source.PROXY, 2L);
    }
  }

  @Test
  void withNoProxyOfOursSrtsOwnListHolds() throws Exception {
    Path probe =
        Rig.write(
            rig.work.resolve("Fetch.java"),
            "class Fetch { public static void main(String[] a) throws Exception {"
                + " java.net.URI.create(a[0]).toURL().openStream().transferTo(System.out); } }");
    try (Site listed = new Site();
        Site other = new Site()) {
      Sandbox plain = rig.open(rig.withoutProxy(Releases.backend(version), Rig.PATH));
      Command command =
          rig.sh(
              "\"$3/bin/java\" -XX:TieredStopAtLevel=1 \"$4\" \"http://$1\"; curl -sS --proxytunnel"
                  + " \"$1\" \"$2\"",
              listed.endpoint,
              other.endpoint,
              System.getProperty("java.home"),
              probe);
      Outcome outcome = plain.run(rig.policy().allowHost(listed.endpoint).build(), command);
      assertThat(outcome.stdout()).as(outcome.stderr()).isEqualTo("served\nserved\n");
      assertThat(other.requests).hasValue(0);
      assertThat(outcome.refusals()).extracting(Event::operation).containsExactly(Event.CONNECT);
      assertThat(outcome.plan().warnings()).contains(OwnProxy.WARNING);
    }
  }

  @Test
  void theModeOfAFileThatTakesTheOutputStays() throws Exception {
    Path log = Rig.chmod(Rig.write(rig.root.resolve("log"), ""), "rw-------");
    Command chmod = rig.sh("chmod 666 /proc/self/fd/1; echo ran");
    try (Launch launch = sandbox.wrap(rig.policy().build(), chmod)) {
      new ProcessBuilder(launch.argv()).redirectOutput(log.toFile()).start().waitFor();
    }
    assertThat(rig.outside("stat", "-c", "%a", log) + Files.readString(log))
        .isEqualTo("600\nran\n");
    new ProcessBuilder(chmod.argv()).redirectOutput(log.toFile()).start().waitFor();
    assertThat(rig.outside("stat", "-c", "%a", log)).as("Control").isEqualTo("666\n");
  }

  @Test
  void anArchiveOfAnotherOwnersIsUnpacked() throws Exception {
    String script = "set -e; : > f; tar -cf a.tar --owner=4321 --group=4321 f; rm f; tar -xf a.tar";
    succeed(rig.policy(), rig.sh(script));
    assertThat(Files.getOwner(rig.work.resolve("f"))).isEqualTo(Files.getOwner(rig.work));
  }

  @Test
  void aJvmGetsOptionsOnlyWhereTmpIsClosed() throws Exception {
    Command script =
        rig.sh("mktemp -p /tmp >/dev/null && echo writable; echo \"${JAVA_TOOL_OPTIONS%%=*}\"");
    assertThat(succeed(rig.policy(), script).strip()).isEqualTo("writable");
    assertThat(succeed(rig.policy().denyWrite(Path.of("/tmp")), script).strip())
        .isEqualTo("-Djava.io.tmpdir");
  }
}
