package dev.fence4j.seatbelt;

import static dev.fence4j.seatbelt.LogMessageTest.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fence4j.Event;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Sandbox;
import dev.fence4j.Watching;
import dev.fence4j.Watching.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Plumbing only: a stand-in for {@code log} replays messages that each test made up. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "The stand-ins are for Linux")
class WatcherPlumbingTest {
  private static final String DENIAL = "Sandbox: cat(7) deny(1) file-read-data /secret";

  private StandIns standIns;
  private Sandbox sandbox;

  @BeforeEach
  void open() throws IOException {
    standIns = new StandIns();
    sandbox = standIns.open(standIns.untried());
  }

  @AfterEach
  void close() throws IOException {
    // A missing tool skips the case before there is anything to close.
    if (sandbox == null) {
      return;
    }
    sandbox.close();
    standIns.close();
    assertThat(ProcessHandle.allProcesses().flatMap(p -> p.info().commandLine().stream()))
        .noneMatch(line -> line.contains(standIns.bin + "/log"));
  }

  private Outcome run(String script) throws Exception {
    return sandbox.run(standIns.policy().build(), standIns.sh(script));
  }

  private static List<String> lines(List<Event> events) {
    return events.stream().map(event -> event.toString().replace(" [KERNEL]", "")).toList();
  }

  @Test
  void lateMessagesOfThisLaunchAreDrainedAndCounted() throws Exception {
    standIns.set(
        "messages",
        entry(DENIAL + "\nTAG"),
        entry("3 duplicate reports for " + DENIAL + "\nTAG"),
        entry("Sandbox: cat(7) deny(1) sysctl-read kern.iossupportversion\nTAG"),
        entry(DENIAL + "-of-another-launch\nfence4j:other-1."),
        entry(DENIAL + "-that-quotes-our-tag\nTAG\nfence4j:other-1."),
        entry(DENIAL + "-untagged"),
        entry(DENIAL + "-forged\nTAG", 7, "/Sandbox"));
    Outcome outcome = run(":");
    assertThat(outcome.watching()).isEqualTo(Watching.ON);
    assertThat(lines(outcome.refusals())).containsExactly("refused read /secret by cat, 4 times");
    assertThat(Files.readString(standIns.bin.resolve("arguments")))
        .startsWith("stream\n--level\ndebug\n--style\nndjson\n--predicate\nprocessID == 0 AND ")
        .endsWith("CONTAINS \"fence4j:" + outcome.plan().launchId() + ".\"");
  }

  @ParameterizedTest
  @CsvSource({
    "not-admin, UNAVAILABLE, Must be admin",
    "no-canary-first.sb, UNAVAILABLE, missed a test denial",
    "no-canary-last.sb, PARTIAL, fell behind"
  })
  void aStreamThatDoesNotDeliverIsNotTakenForSilence(String fault, Status status, String reason)
      throws Exception {
    standIns.set(fault);
    Outcome outcome = run("echo ran");
    assertThat(outcome.stdout()).isEqualTo("ran\n");
    assertThat(outcome.watching().status()).isEqualTo(status);
    assertThat(outcome.watching().reason().orElseThrow()).contains(reason);
  }

  @Test
  void aStreamThatEndsOrDropsMessagesIsPartial() throws Exception {
    standIns.set("messages", "=== Messages dropped during live streaming");
    assertThat(run(":").watching().toString()).startsWith("partial").contains("dropped");
    assertThat(run(": > ../bin/crash; sleep 0.2").watching().toString())
        .startsWith("partial: log stream ended early");
  }

  @Test
  void withWatchingOffTheLogIsNotRun() throws Exception {
    Outcome outcome = sandbox.run(standIns.policy().build(), standIns.sh(":").withWatching(false));
    assertThat(outcome.watching()).isEqualTo(Watching.OFF);
    assertThat(standIns.bin.resolve("arguments")).doesNotExist();
  }

  @Test
  void monitorJudgesByTheProfileThatWouldHaveApplied() throws Exception {
    Path root = standIns.root;
    Path cache = Files.createDirectory(root.resolve("cache"));
    standIns.set(
        "messages",
        List.of(
                "file-write-create " + root + "/work/a",
                "file-write-create " + cache + "/a",
                "file-write-unlink " + root + "/work",
                "file-read-data " + root + "/home/.ssh/id",
                "file-read-data /private/etc/hosts",
                "file-write-data /dev/null",
                "file-ioctl path:/dev/tty ioctl-command:(_IO \"t\" 19)",
                "network-outbound remote:*:443",
                "network-outbound /private/tmp/agent",
                "mach-lookup com.apple.pasteboard.1",
                "mach-lookup com.apple.logd")
            .stream()
            .map(access -> entry("Sandbox: x(7) allow " + access + "\nTAG"))
            .toArray(String[]::new));
    Outcome outcome = sandbox.run(standIns.policy().mode(Mode.MONITOR).build(), standIns.sh(":"));
    assertThat(outcome.refusals()).isEmpty();
    assertThat(outcome.watching().status()).isEqualTo(Status.PARTIAL);
    assertThat(lines(outcome.activity()))
        .containsExactly(
            "allowed write " + root + "/work/a by x",
            "would refuse write " + cache + "/a by x",
            "would refuse write " + root + "/work by x",
            "would refuse read " + root + "/home/.ssh/id by x",
            "allowed read /private/etc/hosts by x",
            "allowed write /dev/null by x",
            "allowed file-ioctl /dev/tty by x",
            "would refuse connect *:443 by x",
            "would refuse socket /private/tmp/agent by x",
            "would refuse mach-lookup com.apple.pasteboard.1 by x",
            "allowed mach-lookup com.apple.logd by x");
    assertThat(outcome.suggestion().policy().pathRules())
        .extracting(PathRule::path)
        .contains(cache);
  }

  @Test
  void recentDenialsTakeTheIdOfARealLaunch() throws Exception {
    String id = run(":").plan().launchId();
    standIns.set(
        "messages", entry(DENIAL + "\nfence4j:" + id + "."), entry(DENIAL + "-1\nfence4j:a-1."));
    assertThat(standIns.backend().build().recentDenials(id, Duration.ofMinutes(1)).events())
        .extracting(Event::target)
        .containsExactly("/secret");
  }

  @Test
  void recentDenialsAreNeverCalledComplete() throws Exception {
    standIns.set(
        "messages",
        entry(DENIAL + "-1\nfence4j:a-1."),
        entry(DENIAL + "-10\nfence4j:a-10."),
        entry(DENIAL + "-canary\nfence4j:a-1.first"),
        entry(DENIAL + "-of-another-tool"),
        entry("Sandbox: cat(7) allow file-read-data /seen\nfence4j:a-1."));
    Seatbelt backend = standIns.backend().build();
    RecentDenials all = backend.recentDenials(Duration.ofSeconds(61));
    assertThat(all.events()).extracting(Event::target).containsExactly("/secret-1", "/secret-10");
    assertThat(all.watching().status()).isEqualTo(Status.PARTIAL);
    assertThat(Files.readString(standIns.bin.resolve("arguments")))
        .startsWith("show\n--last\n2m\n");
    assertThat(backend.recentDenials("a-1", Duration.ofMinutes(1)).events()).hasSize(1);

    standIns.set("not-admin");
    assertThat(backend.recentDenials(Duration.ofMinutes(1)).watching().toString())
        .startsWith("unavailable")
        .contains("Must be admin");
    assertThat(new Seatbelt().recentDenials(Duration.ofMinutes(1)).watching().toString())
        .startsWith("unavailable: Seatbelt is part of macOS");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> backend.recentDenials("\" OR 1", Duration.ofMinutes(1)));
  }
}
