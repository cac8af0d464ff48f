package dev.fence4j.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.FencedProcess;
import dev.fence4j.Guarantee;
import dev.fence4j.Input;
import dev.fence4j.Launch;
import dev.fence4j.Outcome;
import dev.fence4j.Output;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.spi.Mechanism;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HardeningTest extends Rig {
  @Test
  void theContainerIsHardenedAndRunsAsTheHostsUser() throws Exception {
    Object uid = Files.getAttribute(work, "unix:uid");
    String script =
        """
        set -e; id -u; id -g; whoami; echo $USER $HOME; : > ~/file; : > made
        cp /bin/busybox /tmp/true; /tmp/true; cp /bin/busybox ~/true; ~/true
        cat /proc/1/comm; grep -E '^(CapBnd|NoNewPrivs)' /proc/self/status
        """;
    Sandbox sandbox = open(busybox().flag("--read-only"));
    assertThat(succeed(sandbox, writing(), sh(script)).lines())
        .containsExactly(
            uid.toString(),
            Files.getAttribute(work, "unix:gid").toString(),
            uid.equals(0) ? "root" : "someone",
            "someone " + home,
            "docker-init",
            "CapBnd:\t0000000000000000",
            "NoNewPrivs:\t1");
    assertThat(Files.getAttribute(work.resolve("made"), "unix:uid")).isEqualTo(uid);
    assertThat(home).isEmptyDirectory();
  }

  @Test
  void forksFailNear512() throws Exception {
    String script = "(for i in $(seq 600); do sleep 60 & echo $i > count; done); true";
    succeed(open(busybox()), writing(), sh(script));
    assertThat(Integer.parseInt(Files.readString(work.resolve("count")).strip()))
        .isBetween(490, 512);
  }

  @Test
  void memoryAndProcessorLimitsReachTheEngine() throws Exception {
    Sandbox sandbox = open(busybox().memory(32 << 20).cpus(0.5));
    FencedProcess process =
        start(sandbox, writing(), "read go; dd if=/dev/zero of=/dev/null bs=64M count=1");
    assertThat(
            TestEngine.ask("inspect", "--format", "{{.HostConfig.NanoCpus}}", containerOf(process)))
        .isEqualTo("500000000");
    process.getOutputStream().close();
    assertThat(process.waitFor()).isEqualTo(137);
    succeed(sandbox, writing(), sh("dd if=/dev/zero of=/dev/null bs=8M count=1"));
  }

  @Test
  void aLimitThatTheEngineWouldDropIsRefused() throws Exception {
    Engine lacking =
        through(
            "[ $1 != info ] || { $real \"$@\" | sed -E 's/(Swap|Pids)Limit=true/\\1Limit=false/g';"
                + " exit; }");
    Sandbox swapping = open(busybox().engine(lacking).memory(32 << 20));
    assertThatThrownBy(() -> swapping.run(writing().build(), sh(": > ran")))
        .hasMessageContainingAll("--memory-swap=", "SwapLimit", "leave swap unlimited");
    assertThat(work).isEmptyDirectory();

    Outcome control =
        open(busybox().engine(lacking).flag("--memory=32m")).run(writing().build(), sh(": > ran"));
    assertThat(work.resolve("ran")).exists();
    assertThat(control.plan().warnings()).anyMatch(text -> text.contains("number of processes"));
  }

  /** Early rootless engines of 20.10 claim the limits, and ignore them. */
  @Test
  void anEngineWithNoCgroupDriverAppliesNoLimit() throws Exception {
    Engine lacking =
        through(
            "[ $1 != info ] || { $real \"$@\" | sed -E 's/CgroupDriver=\\w+/CgroupDriver=none/';"
                + " exit; }");
    Sandbox limited = open(busybox().engine(lacking).flag("--memory=32m"));
    assertThatThrownBy(() -> limited.run(writing().build(), sh(": > ran")))
        .hasMessageContainingAll("--memory=", "no cgroup driver")
        .hasMessageNotContaining("swap");
    assertThat(work).isEmptyDirectory();

    Outcome control = open(busybox().engine(lacking)).run(writing().build(), sh(": > ran"));
    assertThat(work.resolve("ran")).exists();
    assertThat(control.plan().warnings()).anyMatch(text -> text.contains("number of processes"));
  }

  @Test
  void anEngineThatRemapsUsersIsNamed() throws Exception {
    Engine remapping = through("[ $1 != info ] || printf 'name=userns '");
    assertThat(open(busybox().engine(remapping)).check().get(0).failure().orElseThrow())
        .hasMessageContaining("userns-remap");
  }

  /** The type of the vsock socket is invalid, so none is made even where the call is allowed. */
  @Test
  void whatReachesPastAContainerIsRefusedWhateverTheEnginesProfile() throws Exception {
    String script =
        """
        import ctypes, errno
        libc = ctypes.CDLL(None, use_errno=True)
        for call in (lambda: libc.socket(40, 0x7000, 0), lambda: libc.syscall(425, 0, 0), lambda: libc.ioctl(-1, 0x5412, 0)):
            print(call() < 0 and errno.errorcode[ctypes.get_errno()])
        """;
    Sandbox sandbox = open(TestEngine.docker(TestEngine.TOOLS));
    List<String> refusals = List.of("EAFNOSUPPORT", "ENOSYS", "EPERM");
    assertThat(succeed(sandbox, writing(), sh("python3 -ISc \"$1\"", script)).lines())
        .isEqualTo(refusals);
    assertThat(
            TestEngine.ask(
                    "run", "--rm", "--network=none", TestEngine.TOOLS, "python3", "-ISc", script)
                .lines())
        .as("Control")
        .hasSize(3)
        .isNotEqualTo(refusals);
  }

  @Test
  void noVariableOrOutputReachesTheEngineOrSteersItsClient() throws Exception {
    String value = "two\nLINES=" + "x".repeat(70_000);
    Map<String, String> given = Map.of("LONG", value, "DOCKER_HOST", "unix://" + root + "/none");
    FencedProcess process =
        open(busybox())
            .start(
                writing().build(),
                sh("printf %s \"$LONG\" > long; echo \"$KEY|$FROM_IMAGE|$PATH\"; read end")
                    .withEnv(given));
    assertThat(process.inputReader().readLine()).isEqualTo("|yes|/usr/bin:/bin");
    assertThat(Files.readString(work.resolve("long"))).isEqualTo(value);
    assertThat(TestEngine.ask("inspect", containerOf(process)))
        .contains("\"Type\": \"none\"")
        .doesNotContain("LINES", "/none", "dummy-key", "printf");
  }

  @Test
  void theClientsProxySettingsStayOut() throws Exception {
    write(
        home.resolve(".docker/config.json"),
        """
        {"proxies": {"default": {"httpProxy": "http://me:dummy@proxy.test", "noProxy": "dummy",
          "httpsProxy": "dummy", "ftpProxy": "dummy", "allProxy": "dummy"}}}
        """);
    TestEngine.need();
    Engine engine =
        Engine.of(
            Map.of(
                "DOCKER_HOST", TestEngine.HOST, "PATH", TestEngine.PATH, "HOME", home.toString()));
    assertThat(
            engine.config.client().ask("run", "--rm", "--network=none", TestEngine.BUSYBOX, "env"))
        .as("Control")
        .contains("me:dummy");
    assertThat(succeed(open(busybox().engine(engine)), writing(), sh("env").withWatching(false)))
        .doesNotContain("dummy")
        .doesNotContainIgnoringCase("_proxy=");
  }

  @Test
  void aCommandsOwnPathAndAnImagesOwnHomeAreUsed() throws Exception {
    Sandbox sandbox = open(busybox().imageHome("/root"));
    String script = "echo $PATH $HOME; grep -c ' /root ' /proc/mounts; cat";
    assertThat(
            succeed(
                sandbox,
                writing(),
                sh(script).withEnv("PATH", "/x:/bin").withStdin(Input.of("in".getBytes(UTF_8)))))
        .isEqualTo("/x:/bin /root\n0\nin");
  }

  @Test
  void aTerminalThatIsNotThereIsNoError() throws Exception {
    assertThat(
            succeed(
                open(busybox()),
                writing(),
                sh("cat; echo err >&2")
                    .withTerminal()
                    .withStdout(Output.PIPE)
                    .withStderr(Output.PIPE)
                    .withStdin(Input.of("a\nb".getBytes(UTF_8)))))
        .isEqualTo("a\nb");
  }

  @Test
  void aFileGivenAsInputCannotBeOpenedAgainForWriting() throws Exception {
    Sandbox sandbox = open(busybox());
    assumeTrue(
        sandbox.check().get(0).guarantees().contains(Guarantee.OWN_UNIX_SOCKETS), "No Landlock 9");
    Path input = write(root.resolve("input"), "old");
    try (Launch launch =
        sandbox.wrap(writing().build(), sh("cat > copy; echo new > /proc/self/fd/0"))) {
      new ProcessBuilder(launch.argv()).redirectInput(input.toFile()).start().waitFor();
    }
    assertThat(List.of(input, work.resolve("copy")))
        .allSatisfy(file -> assertThat(file).hasContent("old"));
  }

  @Test
  void socketsAreNotPromisedClosedWhereTheChildCouldTraceTheInit() {
    Mechanism old = Mechanism.ABSENT.withFact("landlock", "1");
    assertThat(new Docker().guarantees(old)).doesNotContain(Guarantee.HOST_SOCKETS_CLOSED);
    assertThat(List.of(old.withFact("yama", "true"), old.withFact("landlock", "2")))
        .allMatch(
            kernel -> new Docker().guarantees(kernel).contains(Guarantee.HOST_SOCKETS_CLOSED));
  }

  @Test
  void withoutLandlockEveryUnixSocketButAPairIsRefused() throws Exception {
    Engine older =
        through("case \"$*\" in *' probe '*) $real \"$@\" > /dev/null && echo 0 0; exit;; esac");
    Sandbox sandbox = open(TestEngine.docker(TestEngine.TOOLS).engine(older));
    String script =
        """
        from socket import *
        for attempt in (lambda: socket(AF_UNIX).connect("socket"), lambda: socketpair(AF_UNIX, SOCK_DGRAM),
                        socketpair, socket):
            try: print(bool(attempt() or 1))
            except PermissionError: print(False)
        """;
    Policy.Builder policy = writing().tolerate(Guarantee.HOST_SOCKETS_CLOSED);
    try (ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      listener.bind(UnixDomainSocketAddress.of(work.resolve("socket"))).configureBlocking(false);
      assertThat(succeed(sandbox, policy, sh("python3 -ISc \"$1\"", script)).lines())
          .containsExactly("False", "False", "True", "True");
      assertThat(listener.accept()).isNull();
      onHost("/usr/bin/python3 -ISc \"$1\"", script);
      assertThat(listener.accept()).as("Control").isNotNull();
    }
    assertThat(sandbox.plan(policy.build(), sh("true")).warnings())
        .anyMatch(warning -> warning.startsWith("All Unix sockets are refused"));
  }

  @Test
  void aChangeOfOwnerChangesNothingAndSucceedsOnlyForRoot() throws Exception {
    String script = ": > file; chown 4321:4321 file; echo $?";
    assertThat(succeed(open(busybox()), writing(), sh(script)))
        .isEqualTo(onHost("id -u").equals("0") ? "0" : "1");
    assertThat(Files.getOwner(work.resolve("file"))).isEqualTo(Files.getOwner(work));
  }

  @Test
  void aJvmGetsOptionsOnlyWhereTmpIsClosed() throws Exception {
    Sandbox sandbox = open(busybox());
    String script = "(: > /tmp/fence-probe) && echo writable; echo \"${JAVA_TOOL_OPTIONS%%=*}\"";
    assertThat(succeed(sandbox, writing(), sh(script))).isEqualTo("writable");
    assertThat(succeed(sandbox, Policy.builder().denyWrite(Path.of("/tmp")), sh(script)))
        .isEqualTo("-Djava.io.tmpdir");
  }
}
