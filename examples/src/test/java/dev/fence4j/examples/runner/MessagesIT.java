package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.fence4j.examples.runner.Shell.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ServiceLoader;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.spi.SLF4JServiceProvider;

/** What the runner says about text that others chose, and about more than it can keep. */
@Timeout(300)
@DisabledIfSystemProperty(named = "fence.lane", matches = "user")
class MessagesIT {
  /** An escape sequence, its one-character form, a direction mark and a new line. */
  private static final String HOSTILE = "a\033[2J\u009b\u202e\nb";

  private static final String ESCAPED = "a\\u001b[2J\\u009b\\u202e\\u000ab";

  @AutoClose private Shell shell;

  @BeforeEach
  void open() throws IOException {
    shell = new Shell();
    Files.writeString(shell.root.resolve("text"), HOSTILE);
  }

  private Result withHostileText(String arguments) throws Exception {
    Result result = shell.run("X=$(cat ../text); mkdir \"d$X\"; \"$FENCE\" " + arguments);
    assertThat(result.out() + result.err()).doesNotContainPattern("[\\p{Cc}\\p{Cf}&&[^\n]]");
    return result;
  }

  @Test
  void debugTracesALaunchAndShowsNoSecret() throws Exception {
    String options = " --env KEY=dummy-secret --write . -- true";
    assertThat(shell.run("\"$FENCE\" run" + options).err()).doesNotContain("clean-up");
    Result traced = shell.run("\"$FENCE\" run --debug" + options);
    assertThat(traced.status()).isZero();
    assertThat(traced.out()).isEmpty();
    assertThat(traced.err()).contains("clean-up").doesNotContain("dummy-secret");
    assertThat(traced.err().lines()).allMatch(line -> line.startsWith("fence: "));
  }

  @Test
  void theRunnerHasOneLogProvider() {
    assertThat(ServiceLoader.load(SLF4JServiceProvider.class)).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          run -- "$X"                       | 127
          run "--$X" -- true                | 2
          run --tolerate "$X" -- true       | 2
          run --presets "$X" -- true        | 2
          run --write "$X" -- true          | 125
          learn -o "d$X/p.json" -- true     | 0
          approve "$X"                      | 2
          report "$X"                       | 2
          plan --write "d$X" -- "$X"        | 0
          """)
  void hostileTextStaysText(String arguments, int status) throws Exception {
    Result result = withHostileText(arguments);
    assertThat(result.status()).as("%s", result).isEqualTo(status);
    assertThat(result.out() + result.err()).contains(ESCAPED);
  }

  @Test
  void aPlanInJsonEscapesItAndStillHoldsIt() throws Exception {
    String plan = withHostileText("plan --json --write \"d$X\" -- \"$X\"").out();
    assertThat(new ObjectMapper().readTree(plan).at("/command/0").asText()).isEqualTo(HOSTILE);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aListThatWasCutSaysSoAndGivesNoCount() throws Exception {
    String flood =
        "mkdir -p $(seq -f ../d%%g 15); \"$FENCE\" run --record ../r -- sh -c 'touch $(seq -f %s)"
            + " 2> /dev/null'";
    assertThat(shell.run(flood.formatted("../d%g/f 15")).err())
        .contains("fence: and 5 more\n")
        .doesNotContain("cut");
    assertThat(shell.run(flood.formatted("%g 1500")).err())
        .contains("fence: the list was cut")
        .doesNotContainPattern("and \\d+ more");
    assertThat(shell.run("\"$FENCE\" report ../r").out()).contains("\n  the list was cut");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void inTheCLocaleARefusedAccentKeepsTheStatusAndTheRecord() throws Exception {
    String runner = "CAFE=$(printf 'caf\\303\\251'); LC_ALL=C " + Shell.java("");
    assertThat(shell.run(runner + " run --deny-read $CAFE -- true").err())
        .contains("\"café\" is not text", "LC_ALL=C.UTF-8");
    Result result =
        shell.run(runner + " run --record ../r -- sh -c \"echo x > ../$CAFE; exit 7\" ''");
    assertThat(result.status()).as("%s", result).isEqualTo(7);
    assertThat(result.err())
        .contains("refused a write to \"" + shell.root + "/café", "UTF-8 locale");
    assertThat(Files.readString(shell.root.resolve("r"))).contains("/café", "\"exitCode\": 7");
    assertThat(shell.run("LC_ALL=C " + Shell.java("") + " report ../r").out()).contains("/café");
  }
}
