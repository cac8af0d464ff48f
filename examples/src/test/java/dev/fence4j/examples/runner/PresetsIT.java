package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.examples.runner.Shell.Result;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

/** {@code --agent} and {@code --toolchain}. */
@Timeout(300)
@DisabledIfSystemProperty(named = "fence.lane", matches = "root")
class PresetsIT {
  @Test
  void aStandInAgentGetsItsFlagItsKeyAndPrivateCaches() throws Exception {
    try (Shell shell = new Shell()) {
      shell.need(
          """
          touch go.mod && cat > claude <<'END' && chmod +x claude
          #!/bin/sh
          mkdir -p "$GOMODCACHE" "$CLAUDE_CONFIG_DIR/new" && echo "$* $ANTHROPIC_API_KEY"
          END
          """);
      Result result =
          shell.run(
              "ANTHROPIC_API_KEY=dummy \"$FENCE\" run --agent claude --toolchain auto -- ./claude"
                  + " -p");
      assertThat(result.out())
          .as("%s", result)
          .isEqualTo("--dangerously-skip-permissions -p dummy\n");

      Result unknown = shell.run("\"$FENCE\" run --agent nobody -- true");
      assertThat(unknown.status()).isEqualTo(2);
      assertThat(unknown.err()).contains("\"nobody\"", "claude, codex");
    }
  }

  @Test
  void onlyANamedGradleAndAnOptionOpenMoreUnderSeatbelt() throws Exception {
    try (Shell shell = new Shell()) {
      String plan =
          """
          mkdir -p ../bin; cat > ../bin/go <<'END'; chmod 755 ../bin/go
          #!/bin/sh
          echo '{"GOVERSION": "%s"}'
          END
          PATH=${PWD%%/*}/bin:$PATH "$FENCE" plan --backend seatbelt --host a.test %s -- true
          """;
      assertThat(shell.run(plan.formatted("go1.26.3", "--toolchain go")).out())
          .contains("GOCACHE")
          .doesNotContain("trustd.agent", "network-inbound");
      assertThat(shell.run(plan.formatted("go1.26.3", "--trust-service")).out())
          .contains("trustd.agent");
      assertThat(shell.run(plan.formatted("go1.27", "--toolchain go --toolchain gradle")).out())
          .contains("network-inbound")
          .doesNotContain("trustd.agent");
    }
  }

  @Test
  void aMissingLoginIsMentionedOnlyWhenItsToolFails() throws Exception {
    try (Shell shell = new Shell()) {
      shell.run(
          "mkdir ~/.m2; echo '<settings><servers><server><id>a</id></server></servers></settings>'"
              + " > ~/.m2/settings.xml");
      String run = "\"$FENCE\" run --toolchain maven -- sh -c ";
      assertThat(shell.run(run + "': mvn'").err()).doesNotContain("logins");
      assertThat(shell.run(run + "': npm; false'").err()).doesNotContain("logins");
      assertThat(shell.run(run + "': maven-notes mvn.log; false'").err()).doesNotContain("logins");
      assertThat(shell.run(run + "': mvn; false'").err()).contains("the logins in settings.xml");
    }
  }
}
