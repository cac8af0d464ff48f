package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.fence4j.Event;
import dev.fence4j.Launch;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.Suggestion;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"bubblewrap", "landlock"})
class MonitorTest {
  private final String backend;
  private final AtomicInteger requests = new AtomicInteger();
  private Rig rig;
  private HttpServer server;
  private String endpoint;

  MonitorTest(String backend) {
    this.backend = backend;
  }

  @BeforeEach
  void open() throws Exception {
    rig = new Rig(backend);
    Rig.needProgram("/usr/bin/curl");
    rig.outside("sh", "-c", "mkdir -p home/.ssh home/.cache out; echo dummy > home/.ssh/key");
    server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext(
        "/",
        exchange -> {
          requests.incrementAndGet();
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    server.start();
    endpoint = "127.0.0.1:" + server.getAddress().getPort();
  }

  @AfterEach
  void close() throws IOException {
    if (server != null) {
      server.stop(0);
    }
    if (rig != null) {
      rig.close();
    }
  }

  private List<String> activity(Outcome outcome) {
    return outcome.activity().stream()
        .map(event -> event.toString().replace(rig.root + "/", "").replace(endpoint, "SERVER"))
        .toList();
  }

  @Test
  void nothingIsBlockedAndEachAccessHasItsProgramAndVerdict() throws Exception {
    String script =
        """
        echo x > inside; echo x > .bashrc; for i in 1 2 3; do echo x > ../out/file; done; cat ~/.ssh/key
        curl -s --noproxy '' SERVER; curl -s --noproxy '*' SERVER
        """
            .replace("SERVER", endpoint);
    Outcome outcome = rig.shell(Policy.builder().workspace(rig.work).mode(Mode.MONITOR), script);

    assertThat(outcome.stdout()).isEqualTo("dummy\n");
    assertThat(rig.root.resolve("out/file")).exists();
    assertThat(rig.work.resolve(".bashrc")).isRegularFile();
    assertThat(requests).hasValue(2);
    assertThat(outcome.plan().enforced()).isFalse();
    assertThat(outcome.refusals()).isEmpty();
    assertThat(activity(outcome)).contains("allowed write work/inside by sh [KERNEL]");
    assertThat(activity(outcome))
        .filteredOn(line -> line.startsWith("would refuse"))
        .containsExactlyInAnyOrder(
            "would refuse write work/.bashrc by sh [KERNEL]",
            "would refuse write out/file by sh, 3 times [KERNEL]",
            "would refuse read home/.ssh/key by cat [KERNEL]",
            "would refuse connect SERVER by curl [PROXY]",
            "would refuse connect SERVER by curl [KERNEL]");
  }

  @Test
  void aListedHostAndTheChildsOwnServerAreAllowed() throws Exception {
    String script =
        """
        own = serve(); socket.create_connection(own.getsockname())
        socket.create_connection(sys.argv[1].split(":"))
        """;
    Outcome outcome =
        rig.python(rig.policy().allowHost(endpoint).mode(Mode.MONITOR), script, endpoint);
    assertThat(outcome.activity())
        .filteredOn(event -> event.operation().equals(Event.CONNECT))
        .map(Event::verdict)
        .containsExactly(Event.Verdict.ALLOWED, Event.Verdict.ALLOWED);
  }

  @Test
  void theRunPassesUnderItsSuggestionWhichGrantsNoSecret() throws Exception {
    String build =
        """
        set -e; rm -rf target; mkdir -p target/a/b ~/.cache/tool; echo x > target/a/b/c
        date > ~/.cache/tool/index; curl -sf --noproxy '' SERVER
        cat ~/.ssh/key || true; (echo x >> ~/.bashrc) || true
        """
            .replace("SERVER", endpoint);
    Suggestion suggestion = rig.shell(Policy.builder().mode(Mode.MONITOR), build).suggestion();

    assertThat(suggestion.complete()).isTrue();
    assertThat(suggestion.policy().pathRules())
        .map(PathRule::path)
        .containsExactly(rig.root.resolve("home/.cache/tool"));
    assertThat(suggestion.policy().workspaces()).containsExactly(rig.work);
    assertThat(suggestion.flagged())
        .hasSize(2)
        .contains("read " + rig.root + "/home/.ssh/key: credential store")
        .anyMatch(line -> line.contains(".bashrc"));

    Outcome enforced = rig.shell(suggestion.policy().toBuilder(), build);
    assertThat(enforced.exitCode()).as(enforced.stderr()).isZero();
    assertThat(enforced.plan().enforced()).isTrue();
    assertThat(enforced.stdout()).isEmpty();
    assertThat(requests).hasValue(2);
    assertThat(rig.shell(Policy.builder(), build).exitCode()).isNotZero();
  }

  @Test
  void withReadsConfinedTheSuggestionHasTheFoldersThatWereRead() throws Exception {
    Files.writeString(rig.root.resolve("out/data"), "data");
    Policy.Builder policy = rig.policy().confineReads();
    Suggestion suggestion = rig.shell(policy.mode(Mode.MONITOR), "cat ../out/data").suggestion();
    assertThat(suggestion.policy().pathRules())
        .map(PathRule::path)
        .containsExactly(rig.work, rig.root.resolve("out"));
    assertThat(rig.shell(suggestion.policy().toBuilder(), "cat ../out/data").stdout())
        .isEqualTo("data");
  }

  @Test
  void theChildsOwnTerminalNeedsNoGrantOverThePersons() throws Exception {
    String script = "master, slave = os.openpty(); os.open(os.ttyname(slave), os.O_RDWR)";
    Outcome outcome = rig.python(rig.policy().mode(Mode.MONITOR), script);
    assertThat(outcome.exitCode()).as(outcome.stderr()).isZero();
    assertThat(activity(outcome)).noneMatch(line -> line.startsWith("would refuse"));
    assertThat(outcome.suggestion().policy().pathRules())
        .map(PathRule::path)
        .containsExactly(rig.work);
  }

  @Test
  void theTerminalThatItWasGivenNeedsNoGrant() throws Exception {
    Policy policy = rig.policy().mode(Mode.MONITOR).build();
    try (Launch launch = rig.sandbox.wrap(policy, rig.command("sh", "-c", "echo hi > $(tty)"))) {
      String onTerminal =
          """
          master, slave = os.openpty(); subprocess.run(sys.argv[1:], stdin=slave, check=True)
          print(os.read(master, 2).decode())
          """;
      assertThat(rig.unfenced(onTerminal, launch.argv().toArray())).isEqualTo("hi");
      assertThat(launch.activity())
          .isNotEmpty()
          .noneMatch(event -> event.verdict() == Event.Verdict.WOULD_REFUSE);
    }
  }

  @Test
  void theTreeStillEnds() throws Exception {
    String script = "print(subprocess.Popen(['sleep', '600'], start_new_session=True).pid)";
    long orphan = Long.parseLong(rig.printed(rig.policy().mode(Mode.MONITOR), script));
    assertThat(ProcessHandle.of(orphan)).isEmpty();
  }
}
