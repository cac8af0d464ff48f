package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Launch;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Watching;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Refusals under Enforce, as the supervisor reports them. */
class WatchingTest {
  private static List<String> lines(Rig rig, Outcome outcome) {
    return outcome.refusals().stream()
        .map(event -> event.toString().replace(rig.root + "/", ""))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void silencedRefusalsAreRecordedOnceEachAndNothingElseIs(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      rig.outside("sh", "-c", "mkdir -p home/.ssh out; : > home/.ssh/key; : > out/a; : > out/b");
      String script =
          """
          exec 2>/dev/null
          echo x > inside; mkdir -p "$PWD/sub" && rmdir sub; cat ../out/a ../out/absent > /dev/null
          echo x > ../absent/file; rm -f ../out/absent; echo x > /dev/stdout; mktemp
          for i in 1 2 3; do echo x > ../out/new; done
          ln -s ../out/linked link; echo x > link
          ln -s . turn; echo x > turn/turned; ln -sfn ../out turn; echo x > turn/turned
          cat ~/.ssh/key; mkdir ../out/folder; rm -f ../out/a; chmod 600 ../out/b
          exec < ../out/b; cat /dev/stdin; echo x > /dev/stdin
          """;
      Outcome outcome = rig.shell(rig.policy(), script);
      assertThat(outcome.stderr()).isEmpty();
      assertThat(outcome.watching()).isSameAs(Watching.ON);
      assertThat(lines(rig, outcome))
          .containsExactly(
              "refused write out/new by sh, 3 times [KERNEL]",
              "refused write out/linked by sh [KERNEL]",
              "refused write out/turned by sh [KERNEL]",
              "refused read home/.ssh/key by cat [KERNEL]",
              "refused write out/folder by mkdir [KERNEL]",
              "refused write out/a by rm [KERNEL]",
              "refused write out/b by chmod [KERNEL]",
              "refused write out/b by sh [KERNEL]");
      assertThat(rig.outside("ls", "out")).isEqualTo("a\nb\n");
      assertThat(outcome.activity()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "bubblewrap 4", "landlock"})
  void aSocketOfTheHostsIsRecordedAndTheChildsOwnIsNot(String backend) throws Exception {
    try (Rig rig = new Rig(backend);
        ServerSocketChannel host = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      host.bind(UnixDomainSocketAddress.of(rig.root.resolve("agent")));
      String script =
          """
          own = serve("own", socket.AF_UNIX)
          print(*[tried(lambda: socket.socket(socket.AF_UNIX).connect(p)) for p in ("own", "../agent", "absent")])
          """;
      Outcome outcome = rig.python(rig.policy(), script);
      assertThat(outcome.stdout()).isEqualTo("OK EACCES ENOENT\n");
      assertThat(lines(rig, outcome)).containsExactly("refused socket agent by python3 [KERNEL]");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void anOpenThatSucceedsIsNoRefusal(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      Files.createFile(rig.root.resolve("lock"));
      String script =
          """
          print(tried(lambda: open("/proc/self/fd/%d" % os.memfd_create("m"), "w")),
                *[tried(lambda: os.open(p, os.O_RDONLY | os.O_CREAT)) == "OK" for p in ("../lock", "../new")])
          """;
      Outcome outcome = rig.python(rig.policy(), script);
      assertThat(outcome.stdout()).isEqualTo("OK True False\n");
      assertThat(lines(rig, outcome)).containsExactly("refused write new by python3 [KERNEL]");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void aStoreThatAVariableMovesIsRefusedAndRecorded(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      Path moved = Files.createDirectory(rig.root.resolve("moved"));
      Path login = Files.writeString(moved.resolve("auth.json"), "dummy");
      Command read = rig.command("cat", login.toString());
      Map<String, String> host = new HashMap<>(rig.environment());
      host.put("CODEX_HOME", moved.toString());
      try (Sandbox told = Sandbox.builder().backend(backend).hostEnvironment(host).build()) {
        Outcome outcome = told.run(rig.policy().build(), read);
        assertThat(outcome.stdout()).isEmpty();
        assertThat(outcome.refusals()).map(Event::target).containsExactly(login.toString());
      }
      assertThat(rig.sandbox.run(rig.policy().build(), read).stdout()).isEqualTo("dummy");
    }
  }

  @Test
  void thePrivateTmpIsNoRefusalAndAPinIs() throws Exception {
    try (Rig rig = new Rig("bubblewrap")) {
      Files.createDirectories(rig.work.resolve("a/denied"));
      Policy.Builder policy = rig.policy().denyWrite(rig.work.resolve("a/denied"));
      String script = "exec 2>/dev/null; echo x > /tmp/f; cat /tmp/f; : > /dev/shm/f; mv a b";
      Outcome outcome = rig.shell(policy, script);
      assertThat(outcome.stdout()).isEqualTo("x\n");
      assertThat(outcome.refusals()).map(Event::target).containsExactly(rig.work + "/a");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void withWatchingOffTheRulesHoldAndTheOutcomeSaysSo(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      String script = "exec 2>/dev/null; touch inside ../outside; chmod 700 inside ..; ls / > list";
      Command command = rig.command("sh", "-c", script).withWatching(false);
      Outcome outcome = rig.sandbox.run(rig.policy().build(), command);
      assertThat(outcome.watching()).isSameAs(Watching.OFF);
      assertThat(outcome.refusals()).isEmpty();
      assertThat(rig.work.resolve("inside")).isExecutable();
      assertThat(rig.work.resolve("list")).isNotEmptyFile();
      assertThat(rig.root.resolve("outside")).doesNotExist();
    }
  }

  /** A host that is itself monitored, so that the kernel allows it no listener of its own. */
  public static final class NestedHost {
    public static void main(String[] args) throws Exception {
      Path work = Path.of("").toAbsolutePath();
      Policy.Builder policy = Policy.builder().allowWrite(work);
      try (Sandbox sandbox = Sandbox.builder().backend(Rig.fence(args[0])).build()) {
        Outcome outcome =
            sandbox.run(
                policy.build(),
                Command.of("sh", "-c", "echo > inside; chmod 777 ..; echo > ../outside"));
        System.out.println(outcome.watching());
        System.out.println(outcome.refusals());
        System.out.println(outcome.plan().warnings());
        sandbox.run(policy.mode(Mode.MONITOR).build(), Command.of("touch", "monitored"));
      }
    }

    private NestedHost() {}
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "bubblewrap 4", "landlock"})
  void underAnotherListenerEnforcementGoesOnAndTheOutcomeSaysSo(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      Command host =
          rig.command(
              System.getProperty("java.home") + "/bin/java",
              "-XX:TieredStopAtLevel=1",
              "-cp",
              System.getProperty("java.class.path"),
              NestedHost.class.getName(),
              backend);
      Outcome outer = rig.sandbox.run(rig.policy().mode(Mode.MONITOR).build(), host);
      assertThat(outer.stdout())
          .as(outer.stderr())
          .startsWith("unavailable: another supervisor")
          .contains("/outside by sh [OUTPUT]");
      assertThat(outer.stdout().contains("All Unix sockets are refused"))
          .isEqualTo(backend.equals("bubblewrap 4"));
      assertThat(outer.stderr()).contains("needs: monitor", "another supervisor");
      assertThat(rig.outside("ls", "work")).isEqualTo("inside\n");
      assertThat(rig.root.resolve("outside")).doesNotExist();
      assertThat(Files.getPosixFilePermissions(rig.root)).hasSize(3);
    }
  }

  /** The JVM has no listener above it, so only the launch finds out. */
  @Test
  void aWatchedSpawnerIsRefusedByALaunchThatNeedsItsBroker() throws Exception {
    try (Rig rig = new Rig("bubblewrap");
        Launch inner = rig.sandbox.wrap(rig.policy().build(), rig.command("touch", "inside"))) {
      Outcome outer =
          rig.sandbox.run(rig.policy().mode(Mode.MONITOR).build(), Command.of(inner.argv()));
      assertThat(outer.exitCode()).isEqualTo(125);
      assertThat(outer.stderr()).contains("seccomp listener");
      assertThat(rig.work).isEmptyDirectory();
    }
  }

  @Test
  void withMountsAWatchedSpawnerCostsTheWatchingAlone() throws Exception {
    try (Rig rig = new Rig("mounts");
        Launch inner =
            rig.sandbox.wrap(
                rig.policy().build(), rig.command("sh", "-c", ": > inside; : > ../outside"))) {
      assumeTrue(
          inner.plan().files().values().stream().anyMatch(text -> text.contains("(refusals)")),
          "Before Landlock ABI 9 the launch needs its supervisor");
      rig.sandbox.run(
          rig.policy().mode(Mode.MONITOR).build(),
          Command.of(inner.argv()).withDirectory(rig.work));
      inner.close();
      assertThat(inner.watching().status()).isEqualTo(Watching.Status.UNAVAILABLE);
      assertThat(rig.work.resolve("inside")).exists();
      assertThat(rig.root.resolve("outside")).doesNotExist();
    }
  }

  @Test
  void aRefusedRequestNamesItsProgram() throws Exception {
    try (Rig rig = new Rig("landlock");
        ServerSocketChannel server = ServerSocketChannel.open()) {
      int port = server.bind(new InetSocketAddress("127.0.0.1", 0)).socket().getLocalPort();
      String curl = Rig.needProgram("/usr/bin/curl") + " -s --noproxy '' 127.0.0.1:" + port;
      Outcome outcome = rig.shell(rig.policy().allowHost("localhost:1"), curl + " > /dev/null");
      assertThat(lines(rig, outcome))
          .containsExactly("refused connect 127.0.0.1:" + port + " by curl [PROXY]");
    }
  }
}
