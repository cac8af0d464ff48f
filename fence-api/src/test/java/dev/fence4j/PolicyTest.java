package dev.fence4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyTest {
  private static final Path A = Path.of("/a");
  private static final Path B = Path.of("/b");

  private static final List<UnaryOperator<Policy.Builder>> SETTINGS =
      List.of(
          policy -> policy.allowWrite(A),
          policy -> policy.denyWrite(A),
          policy -> policy.allowRead(A),
          policy -> policy.denyRead(A),
          policy -> policy.workspace(A),
          policy -> policy.allowHost("a.test"),
          policy -> policy.denyHost("a.test"),
          policy -> policy.tolerate(Guarantee.NESTED_DENY),
          policy -> policy.require(Guarantee.NESTED_DENY),
          policy -> policy.mode(Mode.MONITOR),
          Policy.Builder::confineReads,
          Policy.Builder::privateHome,
          Policy.Builder::allowAllNetwork,
          policy -> policy);

  @Test
  void aKeysValueIsInNoTextAndCountsForNoDigest() {
    Policy one = Policy.builder().key(Key.of("TOKEN", "dummy-first", "a.test")).build();
    assertThat(one + " " + one.keys() + one.keys().get(0).supplier())
        .contains("TOKEN@a.test:443")
        .doesNotContain("dummy-first");
    assertThat(Policy.builder().key(Key.of("TOKEN", "dummy-second", "A.test:443")).build().digest())
        .isEqualTo(one.digest());
    assertThat(Policy.builder().key(Key.of("TOKEN", "dummy-first", "b.test")).build().digest())
        .isNotEqualTo(one.digest());
  }

  @Test
  void everySettingChangesTheDigestAndSurvivesToBuilder() {
    List<Policy> policies =
        SETTINGS.stream().map(set -> set.apply(Policy.builder()).build()).toList();
    assertThat(policies).extracting(Policy::digest).doesNotHaveDuplicates();
    assertThat(policies)
        .allSatisfy(policy -> assertThat(policy.toBuilder().build()).isEqualTo(policy));
  }

  @Test
  void theDigestIgnoresOrderRepeatsReasonsAndSpelling() {
    Policy one = Policy.builder().allowWrite(A, "why").allowWrite(B).allowHost("A.Test.").build();
    Policy two =
        Policy.builder().allowHost("a.test").allowWrite(B).allowWrite(A).allowWrite(A).build();
    assertThat(one.digest()).isEqualTo(two.digest()).matches("[0-9a-f]{64}");
  }

  @Test
  void aBuiltPolicyIsUnaffectedByItsBuilder() {
    Policy.Builder builder = Policy.builder();
    Policy before = builder.build();
    builder.allowWrite(A).allowHost("a.test").tolerate(Guarantee.READ_DENY);
    assertThat(before).isEqualTo(Policy.builder().build());
  }

  @Test
  void includingAPolicyNeverTurnsEnforcementOff() {
    Policy preset = Policy.builder().mode(Mode.MONITOR).denyRead(B).build();
    Policy policy = Policy.builder().allowWrite(A).include(preset).build();
    assertThat(policy).isEqualTo(Policy.builder().allowWrite(A).denyRead(B).build());
  }

  @Test
  void theEntryPastALimitIsNamed() {
    Policy.Builder full = Policy.builder();
    for (int i = 0; i < Policy.Builder.MAX_PATHS; i++) {
      full.denyRead(A.resolve("" + i)).allowHost("h" + i + ".test");
    }
    assertThat(full.denyRead(A.resolve("0")).build().pathRules()).hasSize(Policy.Builder.MAX_PATHS);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> full.workspace(B))
        .withMessageContainingAll("\"/b\"", "10000 paths", "common folder");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> full.denyHost("more.test"))
        .withMessageContainingAll("more.test", "10000 hosts");
  }

  @Test
  void malformedValuesAreRefusedWhereTheyAreGiven() {
    Command command = Command.of("true");
    assertThatIllegalArgumentException().isThrownBy(() -> Policy.builder().allowWrite(Path.of("")));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Policy.builder().tolerate(Guarantee.MONITOR));
    assertThatIllegalArgumentException().isThrownBy(() -> Guarantee.named("No Such"));
    assertThatIllegalArgumentException().isThrownBy(Command::of);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.of("a", "b\0"))
        .withMessageContaining("1");
    assertThatIllegalArgumentException().isThrownBy(() -> command.withTimeout(Duration.ZERO));
    assertThatIllegalArgumentException().isThrownBy(() -> command.inheritEnv(""));
    assertThatIllegalArgumentException().isThrownBy(() -> Sandbox.builder().unfenced(" "));
  }

  @Test
  void noErrorOrDescriptionShowsAVariablesValue() {
    Command command = Command.of("true").withEnv("KEY", "hunter2");
    assertThat(command.toString()).contains("true").doesNotContain("hunter2");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> command.withEnv("KEY=hunter2", ""))
        .withMessageContaining("KEY")
        .withMessageNotContaining("hunter2");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> command.withEnv("KEY", "hunter2\0"))
        .withMessageNotContaining("hunter2");
  }

  @Test
  void anEventCannotMoveTheCursorOrForgeALine() {
    Event event =
        Event.builder(Event.WRITE, "/a\n\u001b[2J", Event.Source.OUTPUT).program("sh").build();
    assertThat(event).hasToString("refused write /a\\u000a\\u001b[2J by sh [OUTPUT]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"~", "~/notes", "~someone/notes", "$HOME/notes", "${HOME}/notes"})
  void aPathThatNoShellExpandedIsRefused(String path) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Policy.builder().denyRead(Path.of(path)))
        .withMessageContainingAll(path, "full path");
    assertThat(Policy.builder().denyRead(Path.of(".", path)).build().pathRules()).hasSize(1);
  }
}
