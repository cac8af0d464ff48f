package dev.fence4j.internal.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.workspace.GitConfig.Setting;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GitConfigTest {
  private static final String EVERY_FORM =
      "\uFEFF[Core] HooksPath = plain # comment\r\n"
          + """
          \thooksPath = "quoted ; text" ; comment \\
          hooks-path2=half" quoted "and\\"escaped\\\\
          continued = one\\
            [two] three = x
          escapes = a\\tb\\nc\\bd
          empty =
          flag
          # [commented] key = value
          spaces =   a  b  \s
          [includeIf "gitdir:[ab]/\\"] x = y"] path = ../one
          [hook.old]command=./run --now
          [core "sub"]
          worktree = other
          [a-1][b]
          last = "end"\
          """;

  @Test
  void everyFormIsReadAsGitReadsIt(@TempDir Path folder) throws Exception {
    Optional<Path> git = Programs.onPath("git", System.getenv("PATH"));
    assumeTrue(git.isPresent() || Boolean.getBoolean("fence.required"), "git is not installed");
    Path file = Files.writeString(folder.resolve("config"), EVERY_FORM);
    Process listing =
        new ProcessBuilder(git.orElseThrow().toString(), "config", "-lz", "-f", file.toString())
            .directory(folder.toFile())
            .start();
    List<Setting> gits =
        Stream.of(new String(listing.getInputStream().readAllBytes(), UTF_8).split("\0", -1))
            .map(entry -> entry.split("\n", 2))
            .filter(pair -> !pair[0].isEmpty())
            .map(
                pair ->
                    new Setting(
                        pair[0].replaceFirst("\\..*\\.", ".*."),
                        pair.length == 2 ? pair[1] : "true"))
            .toList();
    assertThat(listing.waitFor()).isZero();
    assertThat(GitConfig.parse(EVERY_FORM)).hasSize(12).isEqualTo(gits);
  }

  @Test
  void aFileThatIsCutShortAnywhereIsStillRead() {
    for (int length = EVERY_FORM.indexOf('\r'); length < EVERY_FORM.length(); length++) {
      assertThat(GitConfig.parse(EVERY_FORM.substring(0, length)))
          .startsWith(new Setting("core.hookspath", "plain"));
    }
  }
}
