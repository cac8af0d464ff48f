package dev.fence4j.internal.util;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fence4j.Policy;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GlobTest {
  private static final List<String> PARTS =
      Text.words(
          "a b a / / * ** ? , } - ] \\* \\a [ab] [!a] [a-c] [-a] [a-] [^a] [*\\] {a,b} {,a} {*,b/a}"
              + " {a,[,}]}");

  private static boolean matches(String glob, String path) {
    return Glob.parse(glob).stream()
        .anyMatch(
            each ->
                path.startsWith(each.folder())
                    && each.matches(path.substring(each.folder().length())));
  }

  @Test
  void itAgreesWithTheJdkButForAFolderWildcardThatStandsForNothing() {
    Random random = new Random(Long.getLong("fence.seed", 1));
    int matched = 0;
    for (int round = 0; round < 4_000; round++) {
      StringBuilder text = new StringBuilder();
      random.ints(1 + random.nextInt(5), 0, PARTS.size()).forEach(i -> text.append(PARTS.get(i)));
      String glob = text.toString();
      List<Glob> choices;
      try {
        choices = Glob.parse(glob);
      } catch (IllegalArgumentException refused) {
        assertThat(refused).hasMessageMatching(".*(extra slash|give a glob).*");
        continue;
      }
      boolean mayAdd = choices.stream().anyMatch(each -> each.rest().contains("**/"));
      PathMatcher jdk = FileSystems.getDefault().getPathMatcher("glob:" + glob);
      for (int i = 0; i < 40; i++) {
        StringBuilder name = new StringBuilder("aab".substring(random.nextInt(3)));
        random
            .ints(random.nextInt(4), 0, 13)
            .forEach(at -> name.append("aabb//c*-^,}\\".charAt(at)));
        Path path = Path.of(name.substring(random.nextInt(name.length())));
        boolean expected = jdk.matches(path);
        if (path.getNameCount() > 0 && (expected || !mayAdd)) {
          assertThat(matches(glob, path.toString())).as(glob + " on " + path).isEqualTo(expected);
          matched += expected ? 1 : 0;
        }
      }
    }
    assertThat(matched).isGreaterThan(3_000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "**/.env .env true",
        "**/.env x.env false",
        "a/**/b a/b true",
        "a/**/b a/xb false",
        "a**/b ab false",
        "{x,**/y} y true",
        "**/**/y y true",
        ".env a/.env false",
        "?.key 😀.key true"
      })
  void aFolderWildcardMayStandForNoFolder(String glob, String path, boolean expected) {
    assertThat(matches(glob, path)).isEqualTo(expected);
  }

  @Test
  void noNameEscapesItOrStallsIt() {
    assertThat(matches("**/.env", "line\nbreak/.env")).isTrue();
    assertThat(matches("*a".repeat(100) + "b", "a".repeat(250))).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "./x|top of each grant",
        "a/../x|top of each grant",
        "~/x|full path",
        "$HOME/x|full path",
        "${HOME}/x|full path",
        "secrets/|extra slash",
        "{a,b/}|extra slash",
        "!x|exception",
        "''|give a glob",
        "[a|backslash",
        "{a,{b}}|nest",
        "/**/.env|whole machine",
        "{a,b,c}{a,b,c}{a,b,c}{a,b,c}{a,b,c}{a,b,c}|256"
      })
  void aGlobThatCouldNotWorkIsRefusedWithARemedy(String glob, String remedy) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Policy.builder().denyReadMatching(glob))
        .withMessageContaining(Text.quoted(glob))
        .withMessageContaining(remedy);
  }
}
