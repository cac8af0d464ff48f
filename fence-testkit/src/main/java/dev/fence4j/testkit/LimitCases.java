package dev.fence4j.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Command;
import dev.fence4j.Ending;
import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Guarantee;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.ResourceUsage;
import dev.fence4j.Session;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Limits on memory, processes and processor. Every program here is bounded without them too. */
@Tag("fence-limits")
@SkippedFor("fence-without-limits")
abstract class LimitCases extends Cases {
  private static final long MIB = 1 << 20;

  /** How long a program holds too much before it says that it survived. */
  private static final long HOLD_SECONDS = Math.max(3, Machine.TIMEOUT.toSeconds() / 20);

  private final String shmName = "fence-test-" + UUID.randomUUID();

  private Command greedy(Object... arguments) throws IOException {
    return python("limits.py", arguments).withEnv("SHM_NAME", shmName);
  }

  private boolean survived() throws IOException {
    return Files.deleteIfExists(work.resolve("survived"));
  }

  private void assertSurvives(Outcome control) throws IOException {
    assertTrue(survived(), () -> "Control: within the limit, " + describe(control));
    assertEquals(Ending.EXITED, control.ending());
  }

  private static void assertEnding(Ending expected, Outcome outcome) {
    assertEquals(expected, outcome.ending(), () -> describe(outcome));
  }

  /** A container's /dev/shm is smaller than the limit, so a write there fails first. */
  private static void assertEndedForMemory(Outcome outcome) {
    if (!outcome.stderr().contains("No space left on device")) {
      assertEnding(Ending.MEMORY_LIMIT, outcome);
    }
  }

  private static List<Event> refusedForks(Outcome outcome) {
    return outcome.refusals().stream().filter(e -> e.operation().equals(Event.FORK)).toList();
  }

  private FencedProcess holding(FencedProcess idle) throws IOException {
    closeLater(idle::destroyForcibly);
    assertEquals(
        "holding",
        new BufferedReader(new InputStreamReader(idle.getInputStream(), UTF_8)).readLine());
    return idle;
  }

  private static Outcome release(FencedProcess idle) throws Exception {
    idle.getOutputStream().close();
    Outcome outcome = idle.outcome();
    assertEnding(Ending.EXITED, outcome);
    assertEquals(0, outcome.exitCode());
    return outcome;
  }

  private void assertMemoryIsLimited(String way) throws Exception {
    Policy.Builder policy = writing().limitMemory(256 * MIB);
    Outcome outcome = run(policy, greedy(way, 1024, HOLD_SECONDS));
    held(!survived(), "the child held 1 GiB under a limit of 256 MiB");
    assertEndedForMemory(outcome);
    assertFalse(Files.exists(Path.of("/dev/shm", shmName)), "The child's file is left");
    assertSurvives(run(policy, greedy(way, 40, 0.1)));
  }

  @Test
  @RestsOn("memory-limit")
  void oneProcessCannotPassTheMemoryLimitAndASecondLaunchGoesOn() throws Exception {
    FencedProcess other =
        holding(sandbox.start(writing().limitMemory(256 * MIB).build(), greedy("idle", 150)));
    assertMemoryIsLimited("one");
    assertTrue(release(other).usage().peakMemory() >= 150 * MIB);
  }

  @ParameterizedTest
  @ValueSource(strings = {"twenty", "files", "memfd", "mapped"})
  @RestsOn("memory-limit")
  @SkippedFor("fence-with-few-limits")
  void memoryIsLimitedHoweverItIsHeld(String way) throws Exception {
    assertMemoryIsLimited(way);
  }

  @Test
  @RestsOn("memory-limit")
  @SkippedFor("fence-with-few-limits")
  void pagesThatProcessesShareCountOnce() throws Exception {
    Outcome outcome = run(writing().limitMemory(256 * MIB), greedy("inherited", 100, 0.3));
    assertSurvives(outcome);
    assertTrue(outcome.usage().peakMemory() < 256 * MIB, outcome.usage()::toString);
  }

  @Test
  @RestsOn("memory-limit")
  void theHostsSharedMemoryIsNotTheLaunchs() throws Exception {
    Process host = new ProcessBuilder(greedy("segment", 100).argv()).start();
    closeLater(host::destroyForcibly);
    assumeTrue(host.getInputStream().read() >= 0, "The host allows no such segment");
    Outcome outcome = run(writing().limitMemory(64 * MIB), sh("sleep 0.3"));
    assertEnding(Ending.EXITED, outcome);
    assertTrue(outcome.usage().peakMemory() < 64 * MIB, outcome.usage()::toString);
  }

  @Test
  @RestsOn("process-limit")
  void aTreeCannotPassTheProcessLimit() throws Exception {
    Policy.Builder policy = writing().limitProcesses(64);
    Outcome outcome = run(policy, greedy("forks", 2_000, HOLD_SECONDS));
    held(!survived(), "the child had 2,000 processes under a limit of 64");
    assertEquals(1, refusedForks(outcome).size(), outcome::toString);
    assertEquals(List.of(), Machine.processesNaming(root.resolve("limits.py").toString()));
    Outcome control = run(policy, greedy("forks", 63, 0.1));
    assertSurvives(control);
    assertEquals(List.of(), refusedForks(control));
  }

  @Test
  @RestsOn("kernel-limits")
  void theKernelRefusesTheFirstForkTooManyAndTheCommandGoesOn() throws Exception {
    String started = succeed(writing().limitProcesses(8), greedy("forks", 20, 0));
    held(started.equals("7"), started + " children were started under a limit of 8 processes");
  }

  @Test
  @RestsOn("cpu-limit")
  void aBusyLoopGetsNoMoreThanItsShareOfACore() throws Exception {
    // A busy machine only makes it take longer.
    double seconds = Double.parseDouble(succeed(writing().limitCpus(0.1), greedy("busy", 0.15)));
    held(seconds > 1, "a tenth of a core gave 0.15 s of processor time in " + seconds + " s");
  }

  @Test
  @RestsOn("cpu-time-limit")
  void manyShortProcessesShareTheProcessorTime() throws Exception {
    Outcome outcome = run(writing().limitCpuTime(Duration.ofSeconds(1)), greedy("short", 60));
    held(!survived(), "the children used 3 s of processor time under a limit of 1 s");
    assertEnding(Ending.CPU_TIME_LIMIT, outcome);
    assertTrue(outcome.usage().cpuTime().toMillis() >= 1_000, outcome.usage()::toString);
    assertSurvives(run(writing().limitCpuTime(Duration.ofMinutes(1)), greedy("short", 2)));
  }

  @Test
  @RestsOn("kernel-limits")
  void theChildCanNeitherRaiseALimitNorLeaveItsGroup() throws Exception {
    String lift =
        """
        exec 2>/dev/null
        for group in $(find /sys/fs/cgroup -type d -name 'fence-launch-*') /sys/fs/cgroup /sys/fs/cgroup/pids; do
          grep -qx $$ "$group/cgroup.procs" || continue
          [ -e "$group/pids.max" ] && echo max > "$group/pids.max"
          [ -e "$group/../cgroup.procs" ] && echo $$ > "$group/../cgroup.procs"
        done
        exec "$@"
        """;
    Command command = sh(lift, Machine.python(), "-IS", probe("limits.py"), "forks", 20, 0);
    String started = succeed(writing().limitProcesses(8), command);
    held(started.equals("7"), started + " children were started under a limit of 8 processes");
  }

  @Test
  @RestsOn("cpu-time-limit")
  @SkippedFor("fence-with-few-limits")
  void usageCoversTheWholeTreeWithNoLimitSet() throws Exception {
    ResourceUsage busy = run(writing(), greedy("short", 6)).usage();
    assertTrue(busy.cpuTime().toMillis() >= 300, busy::toString);
    ResourceUsage idle = run(writing(), sh("sleep 0.3")).usage();
    assertTrue(idle.measured() && idle.cpuTime().compareTo(busy.cpuTime()) < 0, idle::toString);
    assertTrue(idle.peakMemory() < 50 * MIB, idle::toString);
    ResourceUsage spread = run(writing(), greedy("twenty", 200, 1)).usage();
    assertTrue(
        spread.peakMemory() > 100 * MIB && spread.peakMemory() < 400 * MIB, spread::toString);
  }

  @Test
  @RestsOn("memory-limit")
  @SkippedFor("fence-with-few-limits")
  void theEndingTellsALimitFromOtherWaysToTheSameStatus() throws Exception {
    Policy policy = writing().limitMemory(256 * MIB).build();
    assertEnding(Ending.EXITED, sandbox.run(policy, sh("exit 137")));
    assertEnding(Ending.SIGNALLED, sandbox.run(policy, sh("kill -9 $$")));
    assertEnding(
        Ending.TIMED_OUT,
        sandbox.run(policy, sh("exec sleep 60").withTimeout(Duration.ofMillis(100))));
    Outcome stopped =
        holding(sandbox.start(policy, greedy("idle", 30))).destroyForcibly().outcome();
    assertEnding(Ending.STOPPED, stopped);
    assertTrue(stopped.usage().peakMemory() >= 30 * MIB, stopped.usage()::toString);
  }

  @Test
  @RestsOn("memory-limit")
  void aPrivateTmpIsOnDiskOrSmall() throws Exception {
    Outcome outcome = run(writing(), sh("stat -f -c '%T %b %S' /tmp"));
    String[] words = outcome.stdout().strip().split(" ", -1);
    boolean isPrivate =
        outcome.plan().backendRules().stream()
            .anyMatch(
                rule -> rule.path().equals(Path.of("/tmp")) && rule.reason().startsWith("private"));
    assumeTrue(
        isPrivate && !Files.getFileStore(Path.of("/var/tmp")).type().equals("tmpfs"),
        "/tmp is the host's, or its folder is in memory");
    held(
        !words[0].equals("tmpfs")
            || Long.parseLong(words[1]) * Long.parseLong(words[2]) <= 512 * MIB,
        "/tmp can take much of the host's memory: " + outcome.stdout());
  }

  @Test
  @RestsOn("memory-limit")
  void aPrivateDevShmCannotTakeHalfOfTheMemory() throws Exception {
    Outcome outcome = run(writing(), sh("stat -c %d /dev/shm; stat -f -c '%b %S' /dev/shm"));
    String[] words = outcome.stdout().strip().split("\\s", -1);
    assumeTrue(
        words.length == 3
            && !words[0].equals(Files.getAttribute(Path.of("/dev/shm"), "unix:dev").toString()),
        "/dev/shm is the host's");
    assumeTrue(
        !outcome.plan().argv().contains("--args") || bwrapSetsSizes(), "bwrap is older than 0.7");
    String total = Files.readAllLines(Path.of("/proc/meminfo")).get(0).replaceAll("\\D", "");
    held(
        Long.parseLong(words[1]) * Long.parseLong(words[2]) < (Long.parseLong(total) << 10) / 4,
        "/dev/shm can take much of the host's memory: " + outcome.stdout());
  }

  private boolean bwrapSetsSizes() {
    return sandbox.check().get(0).version().filter(v -> v.matches("0\\.[56](\\..*)?")).isEmpty();
  }

  private Session open(Policy.Builder policy) throws IOException {
    probe("limits.py");
    return closeLater(sandbox.openSession(policy.build(), command("true")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"one", "twenty", "files"})
  @RestsOn({"memory-limit", "shared-session"})
  @SkippedFor("fence-with-few-limits")
  void aMemoryKillEndsOneCommandAndItsSessionGoesOn(String way) throws Exception {
    Session session = open(writing().limitMemory(256 * MIB));
    Outcome outcome = session.run(greedy(way, 1024, HOLD_SECONDS));
    held(!survived(), "a command held 1 GiB under a limit of 256 MiB");
    assertEndedForMemory(outcome);
    Outcome next = session.run(greedy("one", 100, 0.1));
    assertSurvives(next);
    assertTrue(next.usage().peakMemory() >= 100 * MIB, next.usage()::toString);
  }

  @Test
  @RestsOn({"memory-limit", "shared-session"})
  void aSessionsCommandsShareItsMemoryAndTheLargestGoes() throws Exception {
    Session session = open(writing().limitMemory(256 * MIB));
    FencedProcess server = holding(session.start(greedy("idle", 80)));
    Outcome outcome = session.run(greedy("one", 200, HOLD_SECONDS));
    held(!survived(), "two commands held 280 MiB under a limit of 256 MiB");
    assertEnding(Ending.MEMORY_LIMIT, outcome);
    release(server);
    assertSurvives(session.run(greedy("one", 200, 0.1)));
  }

  @Test
  @RestsOn({"process-limit", "shared-session"})
  void aSessionOutlivesACommandThatForksTooMuch() throws Exception {
    Session session = open(writing().limitProcesses(64));
    Outcome outcome = session.run(greedy("forks", 2_000, HOLD_SECONDS));
    held(!survived(), "a command had 2,000 processes under a limit of 64");
    assertEquals(1, refusedForks(outcome).size(), outcome::toString);
    String probe = root.resolve("limits.py").toString();
    Machine.await("its children have gone", () -> Machine.processesNaming(probe).isEmpty());
    assertSurvives(session.run(greedy("forks", 20, 0.1)));
  }

  @Test
  @RestsOn({"cpu-time-limit", "shared-session"})
  void aSessionEndsOnceItsCommandsHaveUsedItsProcessorTime() throws Exception {
    Session session = open(writing().limitCpuTime(Duration.ofSeconds(1)));
    Command brief = sh("i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done");
    Duration used = Duration.ZERO;
    try {
      for (Outcome last = session.run(brief);
          !last.ending().equals(Ending.CPU_TIME_LIMIT);
          last = session.run(brief)) {
        used = used.plus(last.usage().cpuTime());
        held(used.toSeconds() < 3, "the commands used " + used + " under a limit of 1 s");
      }
    } catch (FenceException endedBetweenTwoCommands) {
      // The next start fails in the same way.
    }
    FenceException ended = assertThrows(FenceException.class, () -> session.run(brief));
    assertEquals(FenceException.SESSION_ENDED, ended.code());
    assertTrue(ended.problem().contains("processor time"), ended::toString);
  }

  @Test
  void aSessionThatStartsItsCommandsApartRefusesALimit() throws Exception {
    Policy.Builder policy = Policy.builder().allowWrite(work).limitProcesses(64);
    Guarantee.known().stream()
        .filter(gap -> !List.of(Guarantee.MONITOR, Guarantee.PROCESS_LIMIT).contains(gap))
        .forEach(policy::tolerate);
    if (keeps(Guarantee.SHARED_SESSION) && keeps(Guarantee.PROCESS_LIMIT)) {
      assertEquals(0, open(policy).run(sh(":")).exitCode());
    } else {
      assertEquals(
          List.of(Guarantee.PROCESS_LIMIT),
          assertThrows(FenceException.class, () -> open(policy)).missingGuarantees());
    }
  }
}
