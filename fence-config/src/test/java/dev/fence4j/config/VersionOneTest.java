package dev.fence4j.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Ending;
import dev.fence4j.Event;
import dev.fence4j.Guarantee;
import dev.fence4j.Key;
import dev.fence4j.Policy;
import dev.fence4j.config.internal.layers.Approvals;
import dev.fence4j.config.internal.layers.MachineFolder;
import dev.fence4j.config.internal.policy.PolicyFormat;
import dev.fence4j.shaded.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The files under {@code v1/} never change: every later release must read them as this does. */
class VersionOneTest {
  @AutoClose private final TestHome user = new TestHome();

  VersionOneTest() throws IOException {}

  @Test
  void thePolicy() throws IOException {
    assertThat(user.read(TestHome.resource("/v1/policy.json")))
        .isEqualTo(
            Policy.builder()
                .workspace(user.project)
                .allowWrite(user.home.resolve("scratch"))
                .allowWrite(Path.of("/srv/cache $1"))
                .denyWrite(user.project.resolve("release"))
                .allowRead(Path.of("/opt/données"))
                .denyRead(user.home.resolve("notes"))
                .confineReads()
                .allowHost("example.org:443")
                .allowHost("*.example.net")
                .allowHost("[2001:db8::7]:8080")
                .denyHost("ads.example.net")
                .tolerate(Guarantee.NESTED_DENY)
                .require(Guarantee.TREE_ENDS)
                .require(Guarantee.named("acme.gpu"))
                .build());
  }

  @Test
  void aPolicyWithKeysPatternsAndLimits() throws IOException {
    TestHome.write(
        user.project.resolve("policy.json"), TestHome.resource("/v1/policy-keys-and-limits.json"));
    List<String> toolchains = new ArrayList<>();
    assertThat(user.policyFile().read(toolchains::add))
        .isEqualTo(
            Policy.builder()
                .privateHome()
                .denyReadMatching("**/.env*", "**/.env.example")
                .denyWriteMatching("**/*.lock")
                .key(Key.builder("API_KEY").host("api.example.org").header("x-api-key").build())
                .allowRequest("GET", "api.example.org/v1/**")
                .allowRequest("git-fetch", "git.example.org/acme/app")
                .limitMemory(2L << 30)
                .limitProcesses(512)
                .limitCpus(0.5)
                .limitCpuTime(Duration.ofMinutes(10))
                .build());
    assertThat(toolchains).containsExactly("maven");
  }

  @Test
  void aMachinesFileWithPatternsAndLimits() throws IOException {
    TestHome.write(user.machineFile, TestHome.resource("/v1/machine-limits.json"));
    assertThat(user.machine().read(user.project).rules())
        .isEqualTo(
            Policy.builder()
                .denyReadMatching("**/*.pem")
                .denyWriteMatching("**/*.lock")
                .limitMemory(4L << 30)
                .build());
  }

  @Test
  void theRecordOfASessionsCommand() throws IOException {
    String text = TestHome.resource("/v1/record-of-a-session.json");
    RunRecord record = RunRecord.read(TestHome.write(user.project.resolve("r.json"), text));
    assertThat(record.toJson()).isEqualTo(text);
    assertThat(record.ending()).contains(Ending.MEMORY_LIMIT);
    assertThat(record.usage().orElseThrow().peakMemory()).isEqualTo(2L << 30);
    assertThat(record.hostChanges()).map(Object::toString).containsExactly("allow example.net:443");
    assertThat(record.keys()).containsExactly("API_KEY@api.example.org:443 in x-api-key");
  }

  @Test
  void aWrittenPolicyTravelsWithItsProject() throws IOException {
    user.policyFile()
        .write(Policy.builder().workspace(user.project).denyRead(user.home.resolve("n")).build());
    assertThat(Files.readString(user.project.resolve("policy.json")))
        .isEqualToIgnoringWhitespace(
            TestHome.json("'mode': 'enforce', 'workspace': ['.'], 'denyRead': ['~/n']"));
  }

  @Test
  void theMachinesFile() throws IOException {
    TestHome.write(user.machineFile, TestHome.resource("/v1/machine.json"));
    MachineFolder.Settings settings = new MachineFolder(user.environment).read(user.project);
    assertThat(settings.enforcement())
        .isEqualTo(new MachineFolder.Enforcement(false, Optional.of("fake")));
    assertThat(settings.rules())
        .isEqualTo(
            Policy.builder()
                .allowHost("mirror.example.org:443")
                .denyHost("paste.example.org")
                .denyRead(user.home.resolve("diary"))
                .denyWrite(user.home.resolve("bin"))
                .build());
  }

  @Test
  void theApproval() throws IOException {
    TestHome.write(
        user.home.resolve("6a432a10e4d66992d5f05a09f7988f46f8f33ffdf36612b482d0fbe55efc4e03.json"),
        TestHome.resource("/v1/approval.json"));
    String digest = "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03";
    Approvals approvals = new Approvals(user.home);
    Path file = Path.of("/srv/project/.fence.json");
    assertThat(approvals.cover(file, digest)).isTrue();

    approvals.add(file, digest.replace('5', '6'));
    assertThat(approvals.cover(file, digest)).isFalse();
    assertThat(
            Schemas.violations(
                "approval",
                Files.readString(
                    user.home.resolve(
                        "6a432a10e4d66992d5f05a09f7988f46f8f33ffdf36612b482d0fbe55efc4e03.json"))))
        .isEmpty();
  }

  @Test
  void theRecord() throws IOException {
    String text = TestHome.resource("/v1/record.json");
    RunRecord record = RunRecord.read(TestHome.write(user.project.resolve("r.json"), text));
    assertThat(record.toJson()).isEqualTo(text);
    assertThat(record.ended()).isEqualTo(Instant.parse("2026-12-25T09:30:02.500Z"));
    assertThat(record.refusals())
        .map(Event::source)
        .containsExactly(Event.Source.KERNEL, Event.Source.PROXY);
    assertThat(record.toString())
        .contains(
            "exit       2\n",
            "(2.5 s)",
            "backend    landlock ABI 6 (tested)",
            "tolerated gaps:\n  nested-deny",
            "refused write /etc/motd by cp, 3 times [KERNEL]",
            "refused connect example.net:443 [PROXY]: not listed");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "policy",
        "policy-keys-and-limits",
        "machine",
        "machine-limits",
        "approval",
        "record",
        "record-of-a-session"
      })
  void eachFitsItsSchemaWhichCanAlsoRefuse(String sample) throws IOException {
    String text = TestHome.resource("/v1/" + sample + ".json");
    String format = sample.replaceFirst("-.*", "");
    assertThat(Schemas.violations(format, text)).isEmpty();
    assertThat(Schemas.violations(format, text.replaceFirst("\\{", "{\"x\": 1,"))).hasSize(1);
    assertThat(Schemas.violations(format, text.replaceFirst(": 1", ": 2"))).hasSize(1);
  }

  @Test
  void thePolicySchemaHasTheReadersKeys() throws IOException {
    assertThat(new ObjectMapper().readTree(Schemas.text("policy")).get("properties").fieldNames())
        .toIterable()
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(PolicyFormat.KEYS.stream(), Stream.of(PolicyFormat.TOOLCHAINS)).toList());
  }
}
