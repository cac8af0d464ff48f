package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Check;
import dev.fence4j.Ending;
import dev.fence4j.Event;
import dev.fence4j.FencedProcess;
import dev.fence4j.Guarantee;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.spi.Fence;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the contract cannot say of limits: the life of a cgroup, the watcher, and real runtimes. */
@EnabledOnOs(OS.LINUX)
class LimitsTest {
  private static final long MIB = 1 << 20;
  private static final Duration TIMEOUT =
      Duration.ofSeconds(Long.getLong("fence.timeoutSeconds", 60));

  private Rig rig;

  private void open(String backend, boolean usesCgroups) throws IOException {
    Fence fence =
        backend.equals("landlock")
            ? Landlock.builder().useCgroups(usesCgroups).build()
            : Bubblewrap.builder().useCgroups(usesCgroups).build();
    rig = new Rig(backend, Sandbox.builder().backend(fence));
  }

  private void openWithCgroups(String backend) throws IOException {
    open(backend, true);
    Check check = rig.sandbox.check().get(0);
    // The guest of .ci/kernels says which it has set up, so that there a skip cannot hide a fault.
    String expected = System.getProperty("fence.limitMechanism");
    if (expected != null) {
      assertThat(check.limitMechanism()).contains(expected);
    }
    assumeTrue(
        check.guarantees().contains(Guarantee.KERNEL_LIMITS), "This user can make no cgroup");
  }

  @AfterEach
  void close() throws IOException {
    if (rig != null) {
      rig.close();
    }
  }

  private static void await(String what, Callable<Boolean> condition) throws Exception {
    for (long start = System.nanoTime(); !condition.call(); Thread.sleep(20)) {
      assertThat(Duration.ofNanos(System.nanoTime() - start)).as(what).isLessThan(TIMEOUT);
    }
  }

  /** A script that writes down its groups and waits. */
  private String reportGroups() {
    return "cd '%s'; cat /proc/self/cgroup > part; mv part groups; exec sleep 600"
        .formatted(rig.work);
  }

  private List<Path> reportedGroups() throws Exception {
    await("the command's report", () -> Files.exists(rig.work.resolve("groups")));
    List<Path> groups =
        Files.readAllLines(rig.work.resolve("groups")).stream()
            .filter(line -> line.contains("/fence-launch-"))
            .map(line -> line.split(":", 3))
            .map(fields -> Path.of("/sys/fs/cgroup", fields[1], fields[2]))
            .toList();
    assertThat(groups).isNotEmpty().allMatch(Files::isDirectory);
    return groups;
  }

  @ParameterizedTest
  @CsvSource({"bubblewrap, false", "bubblewrap, true", "landlock, false", "landlock, true"})
  void noCgroupOutlivesALaunchOrItsKilledLauncher(String backend, boolean killsLauncher)
      throws Exception {
    openWithCgroups(backend);
    Policy policy =
        rig.policy()
            .limitMemory(64 * MIB)
            .limitProcesses(9)
            .limitCpuTime(Duration.ofHours(1))
            .build();
    FencedProcess process = rig.sandbox.start(policy, rig.command("sh", "-c", reportGroups()));
    List<Path> groups = reportedGroups();
    assertThat(process.plan().toString()).contains("memory 67108864: cgroup v");
    if (killsLauncher) {
      process.toHandle().destroyForcibly();
    } else {
      process.destroy();
    }
    process.waitFor();
    assertThat(groups).noneMatch(Files::exists);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void noCgroupOutlivesAKilledJvm(String backend) throws Exception {
    openWithCgroups(backend);
    String classPath = System.getProperty("java.class.path");
    Process host =
        new ProcessBuilder(
                HostMain.argv(
                    classPath, backend, reportGroups(), "write", rig.work, "processes", 9))
            .start();
    try {
      List<Path> groups = reportedGroups();
      host.destroyForcibly();
      await("the groups' removal", () -> groups.stream().noneMatch(Files::exists));
    } finally {
      host.destroyForcibly();
    }
  }

  @Test
  void aCheckRemovesAnAbandonedCgroupAndLeavesOneInUse() throws Exception {
    openWithCgroups("bubblewrap");
    Policy policy = rig.policy().limitProcesses(9).build();
    FencedProcess process = rig.sandbox.start(policy, rig.command("sh", "-c", reportGroups()));
    Path inUse = reportedGroups().get(0);
    assumeTrue(!process.plan().toString().contains("systemd-run"), "systemd removes its scopes");
    Path abandoned = Files.createDirectory(inUse.resolveSibling(inUse.getFileName() + "-left"));
    try {
      // Another sandbox that looks at the same moment makes this one leave the work to it.
      await("the removal", () -> !rig.sandbox.check().isEmpty() && Files.notExists(abandoned));
      assertThat(inUse).exists();
    } finally {
      Files.deleteIfExists(abandoned);
    }
  }

  @Test
  void aPolicyThatLetsTheChildWriteItsCgroupIsRefused() throws Exception {
    openWithCgroups("landlock");
    Policy.Builder policy = rig.policy().limitProcesses(9).allowWrite(Path.of("/sys/fs"));
    assertThatThrownBy(() -> rig.shell(policy, ":"))
        .hasMessageContaining("/sys/fs/cgroup")
        .hasMessageContaining("lift its limits");
    assertThat(rig.shell(policy.denyWrite(Path.of("/sys/fs/cgroup")), ":").exitCode()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void theWatcherNamesItselfAndRefusesWhatOnlyACgroupKeeps(String backend) throws Exception {
    open(backend, false);
    Outcome outcome =
        rig.python(
            rig.policy().limitMemory(64 * MIB),
            "import time\nheld = bytearray(b'x') * (200 << 20)\ntime.sleep(30)");
    assertThat(outcome.ending()).isEqualTo(Ending.MEMORY_LIMIT);
    assertThat(outcome.plan().limits()).containsExactly("memory 67108864: the launcher's watcher");
    assertThatThrownBy(() -> rig.shell(rig.policy().limitCpus(1), ":"))
        .hasMessageContaining("cpu-limit")
        .hasMessageContaining("Delegate=yes");
    assertThatThrownBy(() -> rig.shell(rig.policy().require(Guarantee.KERNEL_LIMITS), ":"))
        .hasMessageContaining("kernel-limits");
  }

  /**
   * Ten doublings give 1,024 processes at most, each of which leaves its parent and its session.
   */
  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void theWatcherEndsATreeThatDoublesAndDetaches(String backend) throws Exception {
    open(backend, false);
    Outcome outcome =
        rig.python(
            rig.policy().limitProcesses(32),
            """
            import os, time
            for _ in range(10):
                if os.fork() == 0:
                    os.setsid()
            time.sleep(30)
            """,
            rig.work);
    assertThat(outcome.ending()).isEqualTo(Ending.SIGNALLED);
    assertThat(outcome.refusals()).extracting(Event::operation).containsExactly(Event.FORK);
    assertThat(ProcessHandle.allProcesses())
        .noneMatch(each -> each.info().commandLine().orElse("").endsWith(rig.work.toString()));
  }

  private static String inSharedMemory() {
    return "/dev/shm/fence-test-" + UUID.randomUUID();
  }

  /** The command must pass the limit, and the next command needs most of it. */
  private void assertSessionRecovers(int rounds, String... argv) throws Exception {
    Policy policy = rig.policy().limitMemory(64 * MIB).build();
    try (Session session = rig.sandbox.openSession(policy, rig.command("true"))) {
      for (int round = 0; round < rounds; round++) {
        assertThat(session.run(rig.command(argv)).ending()).isEqualTo(Ending.MEMORY_LIMIT);
        Outcome next =
            session.run(
                rig.command("sh", "-c", "dd if=/dev/zero of=/dev/null bs=40M count=1; sleep 0.1"));
        assertThat(next.ending()).isEqualTo(Ending.EXITED);
        assertThat(next.exitCode()).as(next.stderr()).isZero();
      }
    }
  }

  /** A small writer frees next to nothing by dying, so all depends on its file. */
  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void aSessionsNextCommandFindsTheMemoryOfDeletedFilesFree(String backend) throws Exception {
    openWithCgroups(backend);
    assertSessionRecovers(5, "sh", "-c", "exec head -c 200M /dev/zero > " + inSharedMemory());
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void aSessionRecoversFromFilesInAReadOnlyFolder(String backend) throws Exception {
    open(backend, false);
    String script = "mkdir $0; exec > $0/file; chmod 500 $0; head -c 200M /dev/zero; sleep 30";
    assertSessionRecovers(1, "sh", "-c", script, inSharedMemory());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSessionRecoversFromSystemVSegments(boolean usesCgroups) throws Exception {
    open("bubblewrap", usesCgroups);
    String script =
        """
        import ctypes, time
        c = ctypes.CDLL(None)
        c.shmat.restype = ctypes.c_void_p
        for _ in range(100):
            at = c.shmat(c.shmget(0, 2 << 20, 0o600), None, 0)
            ctypes.memset(at, 1, 2 << 20)
            c.shmdt(ctypes.c_void_p(at))
        time.sleep(30)
        """;
    assertSessionRecovers(1, find("python3"), "-c", script);
  }

  @Test
  void aSessionRecoversFromVeryManyEmptyFiles() throws Exception {
    open("bubblewrap", false);
    String script =
        "import time\nfor i in range(90_000): open(f'/dev/shm/{i}', 'w')\ntime.sleep(30)";
    assertSessionRecovers(1, find("python3"), "-c", script);
  }

  @Test
  void theKillOfABackgroundProcessDoesNotEndTheCommandThatIsRunning() throws Exception {
    openWithCgroups("bubblewrap");
    Policy policy = rig.policy().limitMemory(64 * MIB).build();
    try (Session session = rig.sandbox.openSession(policy, rig.command("true"))) {
      for (int round = 0; round < 5; round++) {
        String grows =
            "mkfifo go; (read _ < go; exec dd if=/dev/zero of=/dev/null bs=200M count=1) & echo $!"
                + " > id";
        assertThat(session.run(rig.command("sh", "-c", grows)).exitCode()).isZero();
        String waits = "echo > go; rm go; while kill -0 $(cat id); do sleep 0.02; done; sleep 0.3";
        Outcome bystander = session.run(rig.command("sh", "-c", waits));
        assertThat(bystander.ending()).isEqualTo(Ending.EXITED);
        assertThat(bystander.exitCode()).isZero();
      }
    }
  }

  /** No size can be put on these two: the first is the host's, and bwrap makes the second. */
  @ParameterizedTest
  @CsvSource({"landlock, /dev/shm", "bubblewrap, /dev"})
  void withNoLimitFilesCannotHoldMuchOfTheMemory(String backend, Path folder) throws Exception {
    open(backend, false);
    String total = Files.readAllLines(Path.of("/proc/meminfo")).get(0).replaceAll("\\D", "");
    long eighth = (Long.parseLong(total) << 10) / 8;
    assumeTrue(
        eighth < 8L << 30 && Path.of("/dev/shm").toFile().getUsableSpace() > 3 * eighth,
        "/dev/shm has too little room, or the machine too much memory");
    Path file = folder.resolve(Path.of(inSharedMemory()).getFileName());
    String script = "fallocate -l $1 $0 && sleep $2";
    Policy policy = rig.policy().build();
    Outcome control =
        rig.sandbox.run(policy, rig.command("sh", "-c", script, "" + file, "64M", "0.4"));
    assertThat(control.exitCode()).as(control.stderr()).isZero();
    Outcome outcome =
        rig.sandbox.run(
            policy, rig.command("sh", "-c", script, "" + file, "" + (eighth + MIB), "30"));
    assertThat(outcome.ending()).as(outcome.stderr()).isEqualTo(Ending.MEMORY_LIMIT);
    assertThat(file).doesNotExist();
  }

  @Test
  void aFileThatTheCommandHasDeletedNoLongerCounts() throws Exception {
    openWithCgroups("landlock");
    String script = "for i in 1 2 3 4 5 6; do head -c 40M /dev/zero > $0; rm $0; done";
    Policy policy = rig.policy().limitMemory(64 * MIB).build();
    Outcome outcome = rig.sandbox.run(policy, rig.command("sh", "-c", script, inSharedMemory()));
    assertThat(outcome.ending()).isEqualTo(Ending.EXITED);
    assertThat(outcome.exitCode()).as(outcome.stderr()).isZero();
  }

  /** Each reserves gigabytes of address space. */
  @ParameterizedTest
  @CsvSource({"java, true", "java, false", "node, true", "node, false", "go, true", "go, false"})
  void aRuntimeWorksUnderHalfAGigabyte(String runtime, boolean usesCgroups) throws Exception {
    open("bubblewrap", usesCgroups);
    Files.writeString(
        rig.work.resolve("Main.java"),
        "class Main { public static void main(String[] a) { System.out.println(new byte[64 <<"
            + " 20].length); } }");
    Files.writeString(
        rig.work.resolve("main.go"), "package main\nfunc main( ) { println(67108864) }");
    String[] argv =
        switch (runtime) {
          case "java" -> new String[] {System.getProperty("java.home") + "/bin/java", "Main.java"};
          case "node" -> new String[] {find("node"), "-p", "Buffer.alloc(64 << 20, 1).length"};
          default -> new String[] {find("gofmt"), "main.go"};
        };
    Policy policy = rig.policy().limitMemory(512 * MIB).limitProcesses(512).build();
    Outcome outcome = rig.sandbox.run(policy, rig.command(argv).withTimeout(TIMEOUT));
    assertThat(outcome.stdout()).as(outcome.stderr()).contains("67108864");
    assertThat(outcome.exitCode()).isZero();
  }

  private static String find(String program) {
    String folders = System.getenv("PATH") + ":" + System.getenv().getOrDefault("FENCE_GO", "");
    return Rig.needProgram(
        Stream.of(folders.split(":"))
            .map(folder -> folder + "/" + program)
            .filter(path -> Files.isExecutable(Path.of(path)))
            .findFirst()
            .orElse(program));
  }

  @Test
  void thePrivateTmpIsOnDiskAndGoesWithTheLaunch() throws Exception {
    open("bubblewrap", true);
    String script =
        "stat -f -c %T /tmp; stat -c %a /tmp; head -c 100M /dev/zero > /tmp/file && echo written";
    assumeTrue(!Files.getFileStore(rig.work).type().equals("tmpfs"), "/var/tmp is in memory here");
    Outcome outcome = rig.shell(rig.policy().limitMemory(64 * MIB), script);
    assertThat(outcome.stdout()).doesNotContain("tmpfs").endsWith("1777\nwritten\n");
    assertThat(
            Path.of(
                    outcome.plan().argv().stream()
                        .filter(word -> word.endsWith("launcher-script"))
                        .findFirst()
                        .orElseThrow())
                .getParent())
        .doesNotExist();
  }
}
