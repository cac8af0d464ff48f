package dev.fence4j.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Command;
import dev.fence4j.Ending;
import dev.fence4j.Event;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.config.internal.json.Limits;
import dev.fence4j.config.internal.records.RecordData;
import dev.fence4j.testkit.FakeFence;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@Timeout(120)
class RunRecordTest {
  private static final Policy NOTHING = Policy.builder().build();

  @AutoClose private final TestHome user = new TestHome();
  private final Path file = user.project.resolve("record.json");

  RunRecordTest() throws IOException {}

  private RunRecord fixture() throws IOException {
    return RunRecord.read(
        TestHome.write(user.root.resolve("v1"), TestHome.resource("/v1/record.json")));
  }

  private RunRecord stored(Outcome outcome) throws IOException {
    RunRecord.of(outcome).write(file);
    assertThat(Schemas.violations("record", Files.readString(file))).isEmpty();
    return RunRecord.read(file);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theEndingAndTheUsageAreRecordedAndAnOlderRecordHasNeither() throws Exception {
    Policy policy = Policy.builder().limitCpuTime(Duration.ofMillis(100)).build();
    Command busy =
        Command.of("sh", "-c", "while :; do :; done").withTimeout(Duration.ofSeconds(30));
    try (Layers layers = user.layers().build()) {
      EnforcementTest.needAny(layers);
      Outcome outcome = layers.run(policy, busy.withDirectory(user.project));
      RunRecord record = stored(outcome);
      assertThat(record.ending()).contains(Ending.CPU_TIME_LIMIT);
      assertThat(record.usage()).contains(outcome.usage());
      assertThat(record.toString()).contains("137, cpu-time-limit", "s of processor time");
    }
    assertThat(fixture().ending()).isEmpty();
    assertThat(fixture().usage()).isEmpty();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aRealLaunchIsRecordedWholeAndWithNoSecret() throws Exception {
    user.environment.put("INHERITED", "dummy-Inherited");
    Policy policy =
        Policy.builder()
            .workspace(user.project)
            .allowHost("a.test")
            .tolerate(Guarantee.NESTED_DENY)
            .build();
    String script =
        "echo $KEY; touch ../$KEY ../$INHERITED \"../$(printf 'a\\033[2J\\nb')\"; exit 7";
    Command command =
        Command.of("sh", "-c", script, "--password=dummy-argument")
            .withDirectory(user.project)
            .withEnv("KEY", "dummy-Key")
            .inheritEnv("INHERITED");
    try (Layers layers = user.layers().backend(new WithoutNestedDeny()).build()) {
      EnforcementTest.needAny(layers);
      Instant before = Instant.now();
      Outcome outcome = layers.run(policy, command);
      assertThat(outcome.refusals().toString()).contains("dummy-Key", "dummy-Inherited");

      RunRecord record = stored(outcome);
      assertThat(Files.readString(file)).doesNotContainIgnoringCase("dummy");
      assertThat(record.refusals())
          .filteredOn(event -> event.source() == Event.Source.KERNEL)
          .map(Event::target)
          .contains(user.root + "/${KEY}", user.root + "/${INHERITED}", user.root + "/a\033[2J\nb");
      assertThat(record.toString()).contains("/a\\u001b[2J\\u000ab").doesNotContain("\033");
      assertThat(List.of(before, record.started(), record.ended(), Instant.now())).isSorted();
      assertThat(record.backend()).isEqualTo("landlock");
      assertThat(record.backendVersion().orElseThrow()).startsWith("ABI ");
      assertThat(record.versionTested()).isEqualTo(outcome.plan().check().versionTested());
      assertThat(record.trial()).hasSize(4);
      assertThat(record.policyDigest()).isEqualTo(policy.digest());
      assertThat(record.allowedHosts()).containsExactly("a.test");
      assertThat(record.deniedHosts()).isEmpty();
      assertThat(record.backendRules()).isNotEmpty().isEqualTo(outcome.plan().backendRules());
      assertThat(record.toleratedGaps()).containsExactly(Guarantee.NESTED_DENY);
      assertThat(record.environmentNames()).contains("KEY");
      assertThat(record.program() + " " + record.argumentCount()).isEqualTo("sh 3");
      assertThat(record.exitCode()).isEqualTo(7);
      assertThat(record.enforced()).isTrue();

      RunRecord watched =
          stored(layers.run(NOTHING.toBuilder().mode(Mode.MONITOR).build(), command));
      assertThat(watched.activity())
          .map(Event::verdict)
          .contains(Event.Verdict.ALLOWED, Event.Verdict.WOULD_REFUSE);
      assertThat(watched.toString())
          .contains("Monitor blocks nothing", "would refuse write " + user.root + "/${KEY}")
          .doesNotContain("dummy");
    }
  }

  @Test
  void aSecretInAHostOrInTheProgramsPlaceIsLeftOut() throws Exception {
    String secret = "Dummy-Key";
    Event leak =
        Event.builder(
                Event.CONNECT, secret.toLowerCase(Locale.ROOT) + "-2.a.test:1", Event.Source.PROXY)
            .program(secret)
            .build();
    try (Layers layers = user.layers().backend(FakeFence.builder().refusal(leak).build()).build()) {
      Command command =
          Command.of("TOKEN=dummy-word", "make")
              .withEnv("A", secret)
              .withEnv("B", secret + "-2")
              .withEnv("C", "1");
      RunRecord record = stored(layers.run(NOTHING, command.withDirectory(user.project)));
      assertThat(record.refusals().get(0))
          .hasToString("refused connect ${B}.a.test:1 by ${A} [PROXY]");
      assertThat(record.program()).isEqualTo("TOKEN=...");
    }
  }

  @Test
  void aFloodOfLongPathsCannotMakeTheRecordTooLargeToWrite() throws Exception {
    try (Layers layers = user.layers().backend(FakeFence.builder().build()).build()) {
      Plan plan = layers.plan(NOTHING, user.sh("true")).plan();
      Event longest = Event.builder(Event.WRITE, "\001".repeat(4096), Event.Source.KERNEL).build();
      RecordData.Events kept =
          RecordData.Events.of(Collections.nCopies(1000, longest), false, plan);
      assertThat(kept.truncated()).isTrue();
      assertThat(kept.all().size() * 4096L * 6 * 2).isBetween(1L, (long) Limits.RECORD.bytes());
    }
  }

  @Test
  void aLinkAtItsNameIsReplacedAndOneOnTheWayIsRefused() throws IOException {
    RunRecord record = fixture();
    Path victim = TestHome.write(user.home.resolve("record.json"), "kept");
    Files.createSymbolicLink(file, victim);
    record.write(file);
    assertThat(Files.isSymbolicLink(file)).isFalse();
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");

    Files.delete(file);
    record.write(Files.createLink(file, victim));
    assertThat(RunRecord.read(file)).isEqualTo(record);

    Path link = Files.createSymbolicLink(user.project.resolve("out"), user.root);
    assertThatThrownBy(() -> record.write(link.resolve("home/record.json")))
        .hasMessageContaining("passes through the symlink " + link);
    assertThat(victim).hasContent("kept");
    try (Stream<Path> left = Files.list(user.project)) {
      assertThat(left).containsExactlyInAnyOrder(file, link);
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aFolderThatIsSwappedForALinkDuringTheWriteLeadsNowhere() throws Exception {
    RunRecord record = fixture();
    Path out = Files.createDirectory(user.project.resolve("out"));
    Path spare = user.project.resolve("spare");
    FutureTask<Void> swapper =
        new FutureTask<>(
            () -> {
              for (int i = 0; i < 1500; i++) {
                Files.move(out, spare);
                Files.delete(Files.createSymbolicLink(out, user.home));
                Files.move(spare, out);
              }
              return null;
            });
    new Thread(swapper).start();
    while (!swapper.isDone()) {
      try {
        record.write(out.resolve("r.json"));
      } catch (IOException swappedJustThen) {
        // Refusing is right; landing in the link's target is not.
      }
    }
    swapper.get();
    record.write(out.resolve("r.json"));
    assertThat(user.home).isEmptyDirectory();
  }

  @Test
  void aReaderNeverSeesHalfARecord() throws Exception {
    RunRecord record = fixture();
    record.write(file);
    FutureTask<Void> writer =
        new FutureTask<>(
            () -> {
              for (int i = 0; i < 50; i++) {
                record.write(file);
              }
              return null;
            });
    new Thread(writer).start();
    String whole = record.toJson();
    do {
      assertThat(Files.readString(file)).isEqualTo(whole);
    } while (!writer.isDone());
    writer.get();
  }

  @Test
  void aPlaceThatCannotTakeItIsRefusedBeforehand() throws Exception {
    assertThat(new ProcessBuilder("mkfifo", file.toString()).start().waitFor()).isZero();
    for (Path place : List.of(user.home, file, Path.of("/dev/stdout"), user.home.resolve("no/r"))) {
      assertThatThrownBy(() -> RunRecord.checkWritable(place)).isInstanceOf(ConfigException.class);
    }
    RunRecord.checkWritable(user.home.resolve("r"));
  }

  @Test
  void anotherKindOfFileOrADamagedRecordIsRefused() throws IOException {
    TestHome.write(file, TestHome.resource("/v1/policy.json"));
    assertThatThrownBy(() -> RunRecord.read(file)).hasMessageContaining("not a run record");
    TestHome.write(
        file,
        TestHome.resource("/v1/record.json")
            .replace("\"kernel\"", "\"kernal\"")
            .replace("\"exitCode\": 2,", ""));
    assertThatThrownBy(() -> RunRecord.read(file))
        .hasMessageContainingAll("exitCode: missing", "refusals[0].source: unknown source");
  }

  @Test
  void theTextOfAStoredRecordIsItsToStringOrNothing() throws IOException {
    String whole = TestHome.resource("/v1/record.json");
    List<String> lines = new ArrayList<>();
    RunRecord.readText(TestHome.write(file, whole), lines::add);
    assertThat(lines).isEqualTo(fixture().toString().lines().toList());

    lines.clear();
    TestHome.write(file, whole.replace("\"proxy\"", "\"prox\""));
    assertThatThrownBy(() -> RunRecord.readText(file, lines::add))
        .hasMessageContaining("refusals[1].source");
    TestHome.write(file, whole.substring(0, whole.length() - 9));
    assertThatThrownBy(() -> RunRecord.readText(file, lines::add))
        .hasMessageContaining("ends too soon");
    Files.write(file, whole.replace("motd", "café").getBytes(StandardCharsets.ISO_8859_1));
    assertThatThrownBy(() -> RunRecord.readText(file, lines::add))
        .hasMessageContaining("not valid UTF-8");
    assertThat(lines).isEmpty();
  }
}
