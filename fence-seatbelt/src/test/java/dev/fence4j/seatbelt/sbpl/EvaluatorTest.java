package dev.fence4j.seatbelt.sbpl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fence4j.seatbelt.sbpl.Evaluator.Access;
import dev.fence4j.seatbelt.sbpl.Evaluator.Model;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The judge of the other tests, held to what has been reported of the real thing. */
class EvaluatorTest {
  private static Evaluator read(String rules) {
    return new Evaluator("(version 1)(deny default)" + rules, Map.of("K", "/a"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          (allow file-read*)                                                  | true  | true
          (allow file-read* (subpath "/a"))                                   | true  | true
          (allow file-read* (subpath (param "K")))                            | true  | true
          (allow file-read* (subpath "/a/b"))                                 | false | false
          (allow file-read* (literal "/a"))                                   | false | false
          (allow file-read* (regex #"^/a/b.$"))                               | true  | true
          (allow file-write*) ; (allow file-read*)                            | false | false
          (allow file-read* (literal "/a/bc"))(deny file-read* (subpath "/")) | false | false
          (deny file-read-data)(allow file-read*)                             | true  | false
          (allow file-read-data)(deny file-read*)                             | false | true
          (allow file-read* (require-all (subpath "/") (require-not (subpath "/a")))) | false | false
          """)
  void decides(String rules, boolean byLastMatch, boolean bySpecificFirst) {
    Access read = Access.file("file-read-data", "/a/bc");
    assertThat(read(rules).allows(Model.LAST_MATCH, read)).isEqualTo(byLastMatch);
    assertThat(read(rules).allows(Model.SPECIFIC_FIRST, read)).isEqualTo(bySpecificFirst);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "(allow file-raed*)",
        "(allow file-read* (subpath \"/a/\"))",
        "(allow file-read* (subpath \"/a\nb\"))",
        "(allow file-read* (subpath \"/a\\tb\"))",
        "(allow file-read* (subpath (param \"UNSET\")))",
        "(allow file-read* (prefix \"/a\"))",
        "(allow network-outbound (remote ip \"127.0.0.1:80\"))",
        "(allow network-outbound (remote ip \"localhost:0\"))",
        "(allow file-read*",
        "(allow file-read*))"
      })
  void refusesWhatIsNotKnownToCompile(String rules) {
    assertThatIllegalArgumentException().isThrownBy(() -> read(rules));
  }
}
