package dev.fence4j.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Ending;
import dev.fence4j.Event;
import dev.fence4j.Guarantee;
import dev.fence4j.HostChange;
import dev.fence4j.Key;
import dev.fence4j.Mode;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.ResourceUsage;
import dev.fence4j.Watching;
import dev.fence4j.config.internal.policy.PolicyFormat;
import dev.fence4j.config.internal.records.RecordData;
import dev.fence4j.config.internal.records.RuleList;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterProperty;

/** What is written reads back the same, fits its schema, and is safe to print. */
class RoundTripTest {
  private static final List<String> NAMES =
      List.of(
          "a",
          "~",
          "~b",
          ".",
          "..",
          "$HOME",
          "$$",
          "${x",
          "$",
          " c ",
          "é",
          "😀",
          "\"",
          "\\",
          "//#",
          "*",
          "%D%",
          "C:",
          "\n",
          "\u001b[2J",
          "\u009b",
          "\u202e",
          "\u2028",
          "\udb40\udc41");
  private static final List<String> HOSTS =
      List.of("a.test", "*.b.test:443", "192.0.2.7", "[2001:db8::7]:1", "xn--fa-hia.example");
  private static final String UNSAFE = "[[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]&&[^\\n]]";

  private final TestHome user = new TestHome();
  private Random random;

  RoundTripTest() throws IOException {}

  @AfterProperty
  void close() throws IOException {
    user.close();
  }

  @Property(tries = 120, seed = "8")
  void policies(@ForAll long seed) throws IOException {
    random = new Random(seed);
    Policy policy = policy();
    user.policyFile().write(policy);
    Policy back = user.policyFile().read();
    assertThat(back).isEqualTo(policy);
    assertThat(back.pathRules()).containsExactlyInAnyOrderElementsOf(policy.pathRules());
    String text = Files.readString(user.project.resolve("policy.json"));
    assertThat(text).doesNotContainPattern(UNSAFE);
    assertThat(Schemas.violations("policy", text)).isEmpty();
  }

  @Property(tries = 40, seed = "8")
  void records(@ForAll long seed) throws IOException {
    random = new Random(seed);
    RunRecord record = new RunRecord(data());
    Path file = user.project.resolve("record.json");
    record.write(file);
    RunRecord back = RunRecord.read(file);
    // Field by field, since equals goes through the writer and would miss what that leaves out.
    assertThat(back)
        .usingRecursiveComparison()
        .withEqualsForType(Path::equals, Path.class)
        .isEqualTo(record);
    assertThat(back).isEqualTo(record).hasSameHashCodeAs(record);
    assertThat(Files.readString(file) + back).doesNotContainPattern(UNSAFE);
    assertThat(Schemas.violations("record", Files.readString(file))).isEmpty();
  }

  @Property(tries = 300, seed = "8")
  void aDamagedFileIsReadOrRefusedAndNothingElse(@ForAll long seed) throws IOException {
    random = new Random(seed);
    boolean policy = random.nextBoolean();
    StringBuilder text =
        new StringBuilder(TestHome.resource(policy ? "/v1/policy.json" : "/v1/record.json"));
    for (int edits = 1 + random.nextInt(2); edits > 0; edits--) {
      int at = random.nextInt(text.length());
      text.replace(
          at, at + random.nextInt(6), one(List.of("", "\"", "[", "}", "-9", "\0", "$", ",", "*")));
    }
    Path file = user.project.resolve("policy.json");
    Files.write(file, text.toString().getBytes(StandardCharsets.UTF_8));
    try {
      assertThat(policy ? user.policyFile().read().toString() : RunRecord.read(file).toString())
          .doesNotContainPattern(UNSAFE);
    } catch (ConfigException e) {
      assertThat(e.problems())
          .allMatch(problem -> problem.line() > 0 && !problem.remedy().isEmpty());
    }
  }

  private <T> T one(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private <T> List<T> some(Supplier<T> item) {
    return Stream.generate(item).limit(random.nextInt(4)).toList();
  }

  private String text() {
    return some(() -> one(NAMES)).stream().collect(Collectors.joining());
  }

  private Path path() {
    Path base = one(List.of(user.project, user.home, user.root, Path.of("/")));
    return Path.of(base + "/" + String.join("/", some(this::text)));
  }

  private PathRule rule() {
    return PathRule.of(one(List.of(PathRule.Kind.values())), path(), text());
  }

  private Guarantee guarantee() {
    return random.nextInt(4) == 0 ? Guarantee.named("acme.own") : one(Guarantee.known());
  }

  private Policy policy() {
    Policy.Builder policy = Policy.builder().mode(one(List.of(Mode.values())));
    some(this::path).forEach(policy::workspace);
    some(this::rule)
        .forEach(rule -> PolicyFormat.add(policy, rule.kind(), rule.path(), rule.reason()));
    some(() -> one(HOSTS)).forEach(policy::allowHost);
    some(() -> one(HOSTS)).forEach(policy::denyHost);
    some(() -> one(List.of("**/.env*", "*.{pem,key}", "a \"b\"/**")))
        .forEach(glob -> policy.denyReadMatching(glob, "**/.env.example").denyWriteMatching(glob));
    some(() -> one(List.of("GET", "*", "git-fetch")))
        .forEach(method -> policy.allowRequest(method, one(HOSTS) + "/a%20b/*"));
    some(() -> Key.builder("KEY_" + random.nextInt(9)).host("a.test").host("localhost:8080"))
        .forEach(key -> policy.key((random.nextBoolean() ? key.header("X-Key") : key).build()));
    some(() -> 1 + random.nextInt(5_000))
        .forEach(
            number ->
                policy
                    .limitMemory((long) number << 30)
                    .limitProcesses(number)
                    .limitCpus(number / 100.0)
                    .limitCpuTime(Duration.ofMillis(number)));
    some(this::guarantee).forEach(policy::require);
    some(this::guarantee).stream()
        .filter(gap -> !gap.equals(Guarantee.MONITOR))
        .forEach(policy::tolerate);
    if (random.nextBoolean()) {
      policy.confineReads();
    }
    if (random.nextBoolean()) {
      policy.privateHome();
    }
    return (random.nextBoolean() ? policy.allowAllNetwork() : policy).build();
  }

  private Instant time() {
    return Instant.ofEpochSecond(random.nextInt(Integer.MAX_VALUE), random.nextInt(1_000_000_000));
  }

  private Event event() {
    Event.Builder event =
        Event.builder(
                text(), text() + one(List.of("", "\ud800")), one(List.of(Event.Source.values())))
            .verdict(one(List.of(Event.Verdict.values())))
            .time(time())
            .count(one(List.of(1L, Long.MAX_VALUE)))
            .traffic(random.nextInt(2), random.nextInt(3), Duration.ofNanos(random.nextInt(2)));
    some(this::text).forEach(event::program);
    some(this::text).forEach(event::rule);
    return event.build();
  }

  private RecordData data() {
    Policy policy = policy();
    return new RecordData(
        text(),
        new RecordData.Backend(
            text(),
            Optional.of(text()).filter(text -> !text.isEmpty()),
            random.nextBoolean(),
            some(this::text),
            some(this::rule)),
        new RecordData.CommandSummary(text(), random.nextInt(9), text(), some(this::text)),
        new RecordData.Rules(
            policy.digest(),
            policy.mode(),
            random.nextBoolean(),
            policy.pathRules(),
            policy.confinesReads(),
            policy.hasPrivateHome(),
            policy.allowedHosts(),
            policy.deniedHosts(),
            policy.allowsAllNetwork(),
            RuleList.of(policy),
            some(this::guarantee)),
        new RecordData.Result(
            time(),
            time(),
            random.nextInt(),
            random.nextBoolean(),
            Optional.of(one(Ending.known())).filter(any -> random.nextBoolean()),
            Optional.of(
                    ResourceUsage.of(
                        Duration.ofNanos(random.nextInt(1 << 30)), random.nextLong(1L << 50)))
                .filter(any -> random.nextBoolean()),
            some(this::text),
            some(this::text),
            some(() -> HostChange.of(time(), random.nextBoolean(), text()))),
        one(
            List.of(
                Watching.ON, Watching.OFF, Watching.partial(text()), Watching.unavailable(text()))),
        new RecordData.Events(some(this::event), random.nextBoolean()),
        new RecordData.Events(some(this::event), random.nextBoolean()),
        some(this::text));
  }
}
