package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.examples.runner.Shell.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Paths on the command line that the shell has left as they were typed. */
@Timeout(300)
@DisabledIfSystemProperty(named = "fence.lane", matches = "user")
class PathArgumentsIT {
  @AutoClose private Shell shell;

  @BeforeEach
  void open() throws IOException {
    shell = new Shell();
  }

  @Test
  void eachSpellingOfTheHomeDeniesWhatIsThere() throws Exception {
    shell.run("for f in a b c open; do echo $f > ~/$f; done; echo tilde > ./~x");
    Result result =
        shell.run(
            "\"$FENCE\" run --deny-read=~/a --deny-read '$HOME/b' --deny-read='${HOME}/c'"
                + " --deny-read=./~x --record=~/r.json -- cat ~/a ~/b ~/c ./~x ~/open");
    assertThat(result.out()).as("%s", result).isEqualTo("open\n");
    assertThat(shell.run("\"$FENCE\" report '~/r.json'").out())
        .contains("deny read " + shell.root + "/home/a (--deny-read)");
  }

  @Test
  void aRefusedPathStopsTheRunWithItsRemedy() throws Exception {
    Result result = shell.run("\"$FENCE\" run --write . --deny-read=~ann/notes -- touch ran");
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains("--deny-read", "\"~ann/notes\"", "put ./ before");
    assertThat(shell.work).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"~ann", "~+/x", "$PWD/x", "$HOMEx", "/home/$USER/x", "$(pwd)/x", "caf\uFFFD"})
  void whatWouldNameAnotherFileIsRefused(String argument) {
    assertThatThrownBy(() -> PathArgument.parse(argument)).hasMessageContaining(argument);
  }

  @Test
  void aNameThatIsMeantAsWrittenStays() throws IOException {
    Path route = Files.createFile(shell.work.resolve("$id.tsx"));
    for (String path : new String[] {"./$x", "a/./$x", "A$B.class", "a/~", route.toString()}) {
      assertThat(PathArgument.parse(path)).hasToString(path);
    }
  }
}
