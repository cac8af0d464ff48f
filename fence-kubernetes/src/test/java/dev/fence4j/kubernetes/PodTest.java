package dev.fence4j.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.Command;
import dev.fence4j.Ending;
import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Input;
import dev.fence4j.Launch;
import dev.fence4j.Notice;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.internal.util.Subprocess;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * What the contract cannot say of a pod: its neighbours, its copies of the files, and its stream.
 */
@Timeout(180)
class PodTest {
  private static Sandbox sandbox;

  @TempDir Path root;
  private Path work;

  @BeforeAll
  static void open() throws FenceException {
    sandbox =
        Sandbox.builder()
            .backend(TestCluster.backend().label("team", "tests").copyLimit(8 << 20).build())
            .build();
  }

  @AfterAll
  static void close() {
    Optional.ofNullable(sandbox).ifPresent(Sandbox::close);
  }

  @BeforeEach
  void makeWorkspace() throws IOException {
    work = Files.createDirectory(root.toRealPath().resolve("work"));
  }

  private Session session(Policy.Builder policy) throws FenceException {
    return sandbox.openSession(policy.build(), Command.of("true").withDirectory(work));
  }

  private static Outcome succeed(Session session, String script) throws Exception {
    Outcome outcome = session.run(Command.shell(script));
    assertThat(outcome.exitCode()).as(outcome.stderr()).isZero();
    assertThat(outcome.failures()).isEmpty();
    return outcome;
  }

  private String onHost(String script) throws Exception {
    Subprocess.Result result =
        new Subprocess(List.of("sh", "-ec", script), Duration.ofMinutes(1))
            .directory(work)
            .environment(Map.of("PATH", System.getenv("PATH"), "HOME", root.toString()))
            .runUninterruptibly();
    assertThat(result.status()).as(result.errors()).isZero();
    return result.output().strip();
  }

  @Test
  void noOtherPodIsReachedInEitherDirectionAndTheChildHasNoToken() throws Exception {
    try (InputStream probe = PodTest.class.getResourceAsStream("neighbour.py")) {
      Files.copy(probe, work.resolve("neighbour.py"));
    }
    String script = Files.readString(work.resolve("neighbour.py"));
    try (KubernetesClient admin = TestCluster.administrator();
        PlainPod neighbour = new PlainPod(admin, "python3", "-uc", script, "listen");
        Session session = session(Policy.builder().allowWrite(work))) {
      Pod pod = admin.pods().withName(TestCluster.podOf(session.plan())).get();
      assertThat(pod.getMetadata().getLabels()).containsEntry("team", "tests");
      assertThat(neighbour.run("python3", "-c", script, "reach", neighbour.address()))
          .as("Control")
          .contains("connect", "datagram");
      String arrivals = neighbour.run("cat", "/tmp/arrivals");
      assertThat(arrivals).as("Control: they are recorded").contains("tcp", "udp");

      assertThat(succeed(session, "python3 neighbour.py reach " + neighbour.address()).stdout())
          .isEqualTo("\n");
      assertThat(neighbour.run("cat", "/tmp/arrivals")).isEqualTo(arrivals);

      succeed(
          session, "python3 neighbour.py listen & until [ -e /tmp/arrivals ]; do sleep 0.05; done");
      assertThat(succeed(session, "python3 neighbour.py reach 127.0.0.1").stdout())
          .as("Control: its own server")
          .contains("connect");
      assertThat(neighbour.run("python3", "-c", script, "reach", pod.getStatus().getPodIP()))
          .doesNotContain("connect");

      assertThat(neighbour.run("ls", "/var/run/secrets/kubernetes.io/serviceaccount"))
          .as("Control")
          .contains("token");
      assertThat(
              succeed(session, "ls /var/run/secrets /run/secrets; find /.fence/run -type s")
                  .stdout())
          .isEmpty();
      String launchers =
          "for p in /proc/[0-9]*; do grep -q '^Seccomp_filters:.1$' $p/status && echo unfiltered &&"
              + " (: < $p/mem) && echo memory; done; true";
      assertThat(succeed(session, launchers).stdout())
          .contains("unfiltered")
          .doesNotContain("memory");
      assertThat(admin.pods().withName(pod.getMetadata().getName()).getLog()).isEmpty();
    }
  }

  @Test
  void streamsAreExactForAReaderThatStallsWhileOtherCommandsGoOn() throws Exception {
    byte[] bytes = new byte[32 << 20];
    new Random(24).nextBytes(bytes);
    try (Session session = session(Policy.builder().allowWrite(work))) {
      FencedProcess cat = session.start(Command.of("cat").withStdin(Input.of(bytes)));
      for (int i = 0; i < 20; i++) {
        assertThat(succeed(session, "sleep 0.05; echo " + i).stdout()).isEqualTo(i + "\n");
      }
      assertThat(cat.isAlive()).as("Control: it is held up").isTrue();
      assertThat(Arrays.equals(cat.getInputStream().readAllBytes(), bytes)).isTrue();
      assertThat(cat.waitFor()).isZero();
    }
    // The pod has gone before any of this is read.
    FencedProcess ended =
        sandbox.start(
            Policy.builder().build(),
            Command.shell("head -c 300000 /dev/zero").withDirectory(work));
    assertThat(ended.waitFor()).isZero();
    assertThat(ended.getInputStream().readAllBytes()).hasSize(300_000);
  }

  @Test
  void everyKindOfChangeComesBackAndNothingElseIsRewritten() throws Exception {
    onHost(
        "mkdir -p d/e gone/deep to-file; echo 1 | tee same edited d/e/moved gone/deep/f to-file/f"
            + " to-folder mode; ln -s same link");
    Object untouched = Files.getAttribute(work.resolve("same"), "unix:ctime");
    String changes =
        """
        echo 2 >> edited; mv d renamed; rm -r gone to-file to-folder; echo 3 > to-file; mkdir to-folder; echo 4 > to-folder/f
        chmod 755 mode; ln -sf ./edited link; mkdir -m 700 empty; printf 5 > "$(printf 'caf\\351\\n x')"; : > nothing
        touch -t 200101010000 nothing
        """;
    String listing =
        "find . -mindepth 1 | sort | while IFS= read -r f; do [ -e \"$f\" ] || continue; stat -c"
            + " '%n %F %a' \"$f\"; readlink \"$f\" || cat \"$f\" 2>/dev/null || true; done; stat -c"
            + " %Y nothing; cat caf*";
    try (Session session = session(Policy.builder().allowWrite(work))) {
      Outcome outcome = succeed(session, changes + "export LC_ALL=C; " + listing);
      assertThat(onHost("export LC_ALL=C; " + listing))
          .isEqualTo(outcome.stdout().strip())
          .contains("./renamed/e/moved");
      assertThat(outcome.notices()).isEmpty();
      assertThat(outcome.refusals()).isEmpty();
      succeed(
          session,
          "echo locked > f; mkdir dir; echo in > dir/f; chmod 400 dir/f; chmod 200 f; chmod 0 dir");
      assertThat(onHost("cat dir/f; chmod u+r f; cat f")).isEqualTo("in\nlocked");
    }
    assertThat(Files.getAttribute(work.resolve("same"), "unix:ctime")).isEqualTo(untouched);
  }

  @Test
  void anEditOnTheHostIsNotSentAndIsNeverOverwritten() throws Exception {
    onHost("mkdir folder; echo old | tee both removed-there removed-here only-here folder/f");
    Path elsewhere = Files.createDirectory(root.resolve("elsewhere"));
    try (Session session = session(Policy.builder().allowWrite(work))) {
      onHost(
          "echo host | tee both removed-there only-here new; rm -r removed-here folder; ln -s "
              + elsewhere
              + " folder");
      Outcome outcome =
          succeed(
              session,
              "cat only-here; rm removed-there; echo pod | tee both removed-here new > folder/f");
      assertThat(outcome.stdout()).isEqualTo("old\n");
      assertThat(onHost("grep -r . . | LC_ALL=C sort").lines())
          .containsExactly(
              "./both.fence-conflict-1:pod",
              "./both:host",
              "./folder.fence-conflict-1/f:pod",
              "./new.fence-conflict-1:pod",
              "./new:host",
              "./only-here:host",
              "./removed-here:pod",
              "./removed-there:host");
      assertThat(elsewhere).isEmptyDirectory();
      assertThat(outcome.notices()).allMatch(notice -> notice.kind().equals(Notice.CONFLICT));
      assertThat(
              outcome.notices().stream().map(notice -> work.relativize(notice.path()).toString()))
          .contains("both", "folder", "new", "removed-here", "removed-there");
      assertThat(succeed(session, "true").notices()).isEmpty();
    }
  }

  @Test
  void gitWorksOnBothSidesAndKeepsTheWorktreesThatThePodCannotSee() throws Exception {
    onHost(
        "git init -q; git config user.name A; git config user.email a@example.invalid; echo 1 > f;"
            + " git add f; git commit -qm 1; git worktree add -q ../other");
    try (Session session = session(Policy.builder().workspace(work))) {
      onHost("touch f; git status");
      assertThat(succeed(session, "git status").notices()).isEmpty();
      Outcome outcome = succeed(session, "echo 2 > f; git commit -qam 2; git worktree prune");
      assertThat(outcome.notices()).isEmpty();
      assertThat(onHost("git status --short; git log --format=%s; git -C ../other log --format=%s"))
          .isEqualTo("2\n1\n1");
    }
  }

  @Test
  void aHiddenTrackedFileIsNotCommittedAsRemoved() throws Exception {
    onHost(
        "git init -q; git config user.name A; git config user.email a@example.invalid; echo 1 > f;"
            + " echo s > secret; git add .; git commit -qm 1");
    try (Session session =
        session(Policy.builder().workspace(work).denyRead(work.resolve("secret")))) {
      succeed(session, "test ! -e secret && echo 2 > f && git add -A && git commit -qam 2");
    }
    assertThat(onHost("git show --format= --name-only; git ls-files -t"))
        .isEqualTo("f\nH f\nH secret");
  }

  @Test
  void whatIsMovedAboveItsGrantStaysOnTheHost() throws Exception {
    onHost("mkdir folder; for f in notes folder/inner removed temporary; do echo $f > $f; done");
    try (Session session = session(Policy.builder().allowWrite(work))) {
      Outcome outcome =
          succeed(
              session,
              "echo more >> notes; mv notes folder ..; rm removed; echo new > ../new;"
                  + " mv temporary $TMPDIR");
      assertThat(outcome.refusals())
          .map(Event::target)
          .containsExactlyInAnyOrder(work + "/notes", work + "/folder");
    }
    assertThat(onHost("find . -type f | sort")).isEqualTo("./folder/inner\n./notes");
  }

  @Test
  void whatPassesTheLimitIsNamedAndComesBackOnceItFits() throws Exception {
    onHost("echo old > old");
    try (Session session = session(Policy.builder().allowWrite(work))) {
      Outcome outcome =
          session.run(Command.shell("head -c 9000000 /dev/zero > large; mv old new; : > brief"));
      assertThat(outcome.failures().toString())
          .contains("limit of 8388608 bytes", "large", "copyLimit");
      assertThat(onHost("ls")).isEqualTo("brief\nnew\nold");
      succeed(session, "echo small > large; rm brief");
      assertThat(onHost("ls; cat large")).isEqualTo("large\nnew\nsmall");
    }
    onHost("truncate -s 9M large");
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> session(Policy.builder().allowWrite(work)))
        .matches(e -> e.code().equals(FenceException.TOO_LARGE))
        .withMessageContainingAll("large", "copyLimit");
  }

  @Test
  void aGrantedFileThatIsRemovedAndMadeAgainLeavesNothingBesideIt() throws Exception {
    onHost("echo old > log; mkdir read-only; echo old > read-only/f; chmod 555 read-only");
    try (Session session =
        session(
            Policy.builder()
                .allowWrite(work.resolve("log"))
                .allowWrite(work.resolve("read-only")))) {
      assertThat(succeed(session, "rm log").refusals()).hasSize(1);
      succeed(session, "echo new > log; chmod u+w read-only; echo new > read-only/g");
      assertThat(onHost("ls; cat log read-only/g; chmod u+w read-only"))
          .isEqualTo("log\nread-only\nnew\nnew");
    }
  }

  @Test
  void aSpawnersSlowReaderGetsAllOfAFailedCommandsOutput() throws Exception {
    try (Session session = session(Policy.builder().allowWrite(work));
        Launch launch = session.wrap(Command.shell("head -c 400000 /dev/zero; exit 255"))) {
      Process spawned = new ProcessBuilder(launch.argv()).start();
      assertThat(spawned.getInputStream().read()).isZero();
      assertThat(spawned.waitFor(2, TimeUnit.SECONDS)).as("It waits for its reader").isFalse();
      assertThat(spawned.getInputStream().readAllBytes()).hasSize(399_999);
      assertThat(spawned.waitFor()).isEqualTo(255);
    }
  }

  @Test
  void aSessionsLaterCommitComesBackAfterFenceHasMarkedTheIndex() throws Exception {
    onHost(
        """
        git init -q -b main; git config user.name A; git config user.email a@example.invalid; echo 1 | tee f > .mcp.json; git add -A
        git commit -qm 1; git switch -qc other; echo 2 > .mcp.json; git commit -qam 2; git switch -q main
        """);
    try (Session session = session(Policy.builder().workspace(work))) {
      assertThat(succeed(session, "git switch -q other").notices())
          .extracting(Notice::kind)
          .containsExactly(Notice.LEFT_OUT);
      assertThat(succeed(session, "echo 3 > f; git commit -qam 3").notices())
          .noneMatch(notice -> notice.kind().equals(Notice.CONFLICT));
      assertThat(onHost("git status --short; git log -1 --format=%s; cat .mcp.json"))
          .isEqualTo("3\n1");
    }
  }

  @Test
  void aServerThatTakesTheFirstAddressItIsOfferedListens() throws Exception {
    Files.writeString(work.resolve("page"), "served");
    try (Session session = session(Policy.builder().allowWrite(work))) {
      assertThat(
              succeed(
                      session,
                      "python3 -m http.server 8000 >&2 &"
                          + " curl -sS --retry 5 --retry-connrefused localhost:8000/page")
                  .stdout())
          .isEqualTo("served");
    }
  }

  @Test
  void theLimitsBecomeThePodsResources() throws Exception {
    try (KubernetesClient admin = TestCluster.administrator();
        Session session =
            session(Policy.builder().allowWrite(work).limitMemory(64 << 20).limitCpus(0.5))) {
      ResourceRequirements resources =
          admin
              .pods()
              .withName(TestCluster.podOf(session.plan()))
              .get()
              .getSpec()
              .getContainers()
              .get(0)
              .getResources();
      assertThat(resources.getLimits())
          .isEqualTo(Map.of("memory", new Quantity("64Mi"), "cpu", new Quantity("500m")))
          .isEqualTo(resources.getRequests());
      assertThat(
              session
                  .run(Command.shell("exec dd if=/dev/zero of=/dev/null bs=200M count=1"))
                  .ending())
          .isEqualTo(Ending.MEMORY_LIMIT);
    }
  }
}
