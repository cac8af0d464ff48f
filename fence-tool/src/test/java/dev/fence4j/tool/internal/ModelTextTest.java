package dev.fence4j.tool.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ModelTextTest {
  private static String clean(String text, int limit, Random random) {
    ModelText model = new ModelText(limit);
    byte[] bytes = text.getBytes(UTF_8);
    for (int at = 0, count; at < bytes.length; at += count) {
      count = Math.min(1 + random.nextInt(40), bytes.length - at);
      model.write(bytes, at, count);
    }
    return model.take();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ^[1;31mred^[0m                    | red
          ^]0;title!text                    | text
          ^]8;;http://a.test^\\link^]8;;^\\ | link
          ^(Bplain^7                        | plain
          one</two</                        | one/two/
          kept/1%<^[K50%<done/              | kept/done/
          ^]never ends/next                 | /next
          """)
  void escapesAndRedrawnLinesAreRemoved(String given, String expected) {
    String text =
        given
            .replace('^', '\u001b')
            .replace('!', '\u0007')
            .replace('<', '\r')
            .replaceAll("(?<![:/])/(?!/)", "\n");
    assertThat(clean(text, 300, new Random(1)).replace('\n', '/')).isEqualTo(expected);
  }

  @Test
  void anyOutputBecomesValidBoundedTextWithItsHeadAndTail() {
    Random random = new Random(20);
    List<String> plain = List.of("a", "\n", "\u00e9", "\uD83D\uDE00");
    List<String> all =
        Stream.concat(plain.stream(), Stream.of("\r", "\u001b", "[", "]", "\0", "\u009b")).toList();
    for (int round = 0; round < 400; round++) {
      List<String> pieces = round % 2 == 0 ? plain : all;
      String text =
          random
              .ints(random.nextInt(1_500), 0, pieces.size())
              .mapToObj(pieces::get)
              .collect(Collectors.joining());
      String cleaned = clean(text, 300, random);
      assertThat(UTF_8.newEncoder().canEncode(cleaned)).isTrue();
      assertThat(cleaned).hasSizeLessThan(340).doesNotContainPattern("[\\p{Cc}&&[^\n]]");
      if (round % 2 == 0 && text.length() > 300) {
        assertThat(cleaned)
            .startsWith(text.substring(0, 99))
            .endsWith(text.substring(text.length() - 199));
      } else if (round % 2 == 0) {
        assertThat(cleaned).isEqualTo(text);
      }
    }
  }
}
