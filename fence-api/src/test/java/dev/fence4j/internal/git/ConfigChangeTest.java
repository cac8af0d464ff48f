package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.workspace.GitConfig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigChangeTest {
  private static final String USERS =
      "# mine\n[core]\n\teditor = vi ; why\n[remote \"origin\"]\n\turl = https://forge.test/a\n";

  @TempDir Path folder;

  private Optional<ConfigChange> change(String before, String wanted) {
    AllowedSettings allowed = new AllowedSettings(folder, GitRules.NONE, false);
    return ConfigChange.of(before, wanted, allowed, ConfigChange.remotesIn(before));
  }

  @Test
  void theUsersTextStaysAndANewKeyJoinsItsSection() {
    ConfigChange change =
        change(USERS, USERS + "[core]\nautocrlf=input\npager=x\n[user]name=A").orElseThrow();
    assertThat(change.dropped()).containsExactly("core.pager");
    assertThat(change.text())
        .isEqualTo(USERS.replace("why\n", "why\n\tautocrlf = input\n") + "[user]\n\tname = A\n");
  }

  @Test
  void aSectionGoesWithItsLastKeyAndOtherKeysCannotBeRemoved() {
    ConfigChange change = change(USERS + "[branch \"x\"]\n\tremote = origin\n", "").orElseThrow();
    assertThat(change.text()).isEqualTo(USERS);
    assertThat(change.dropped()).containsExactly("core.editor", "remote.origin.url");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\u00ef\u00bb\u00bf[core]\r\n\teditor = vi\r\n",
        "[core]\neditor = vi",
        "[core] editor = \"v\\\ni\""
      })
  void aFileAsEditorsSaveItIsKept(String before) {
    assertThat(change(before, before + "\n[user]\nname=A").orElseThrow().text())
        .startsWith(before)
        .endsWith("\n[user]\n\tname = A\n");
  }

  @Test
  void anEarlierTextThatWouldSwallowANewLineIsRefused() {
    assertThat(change("[alias]\nx = y\\", "[alias]\nx = y\n[user]\nname = !evil")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "https://user:token@forge.test:8443/a.git, true",
    "git@forge.test:a/b.git, true",
    "ssh://git@[::1]:22/a, true",
    "../up.git, true",
    "file:///srv/a, true",
    "ext::sh -c x, false",
    "helper://forge.test/a, false",
    "ssh://-oProxyCommand=x/a, false",
    "-oProxyCommand=x:a, false",
    "forge.test:-a, false",
    "--upload-pack=x, false"
  })
  void aNewRemotesUrlMustBePlain(String url, boolean plain) {
    assertThat(change("", "[remote \"a\"]\nurl = " + url).orElseThrow().dropped().isEmpty())
        .isEqualTo(plain);
  }

  /** git itself says what the written files hold. */
  @Test
  void whateverTheLaunchWritesGitFindsOnlyAllowedKeys() throws Exception {
    Optional<Path> git = Programs.onPath("git", Programs.DEFAULT_PATH);
    assumeTrue(git.isPresent() || Boolean.getBoolean("fence.required"), "git is not installed");
    List<String> starts =
        List.of(
            "[user]\nname=",
            "[branch \"a",
            "[user] email = ",
            "[branch.x]\nmerge=",
            "[core]\npager=");
    List<String> pieces =
        List.of(
            "\"",
            "\\",
            "\\\"",
            "\\n",
            "\\\n",
            "\n",
            "\r",
            "\0",
            " ",
            "#",
            ";",
            "]",
            "\"]\nmerge=",
            "[core]",
            "pager=x",
            "a",
            "\u00e9",
            "\u0085");
    Random random = new Random(18);
    Set<String> results = new HashSet<>();
    for (int i = 0; i < 20_000; i++) {
      StringBuilder wanted = new StringBuilder(starts.get(random.nextInt(starts.size())));
      random
          .ints(random.nextInt(8), 0, pieces.size())
          .forEach(next -> wanted.append(pieces.get(next)));
      change("", wanted.toString()).ifPresent(change -> results.add(change.text()));
    }
    Path file = Files.writeString(folder.resolve("config"), String.join("", results), ISO_8859_1);
    Subprocess.Result listed =
        new Subprocess(
                List.of(git.orElseThrow().toString(), "config", "-lzf", file.toString()),
                Duration.ofMinutes(1))
            .run();
    List<String> ours =
        new GitConfig(Files.readString(file, ISO_8859_1))
            .lines().stream()
                .filter(line -> !line.name().isEmpty())
                .map(line -> line.key() + "\n" + line.value())
                .toList();
    assertThat(new String(listed.bytes(), ISO_8859_1).split("\0", 0))
        .as(listed.errors())
        .hasSizeGreaterThan(500)
        .containsExactlyElementsOf(ours)
        .allMatch(line -> line.matches("(?s)(user\\.(name|email)|branch\\.[^\\n]*\\.merge)\\n.*"));
  }
}
