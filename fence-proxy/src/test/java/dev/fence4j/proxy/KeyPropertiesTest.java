package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.proxy.internal.rules.Scrubber;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class KeyPropertiesTest {
  private static final List<String> PIECES =
      List.of(
          "$", "$", "/", "..", ".", "%2e", "%2f", "%25", ";", "\\", ":", " ", "dummy-", "second/",
          "value", "\u0080", "\u0000", "\u0002");

  @Test
  void mutatedSeedsKeepEveryProperty() {
    Random random = new Random(21);
    int accepted = 0;
    for (int round = 0; round < 20_000; round++) {
      StringBuilder text =
          new StringBuilder(KeyChecks.SEEDS.get(random.nextInt(KeyChecks.SEEDS.size())));
      for (int edits = random.nextInt(4); edits > 0; edits--) {
        int at = random.nextInt(text.length() + 1);
        text.replace(at, at + random.nextInt(2), PIECES.get(random.nextInt(PIECES.size())));
      }
      accepted += KeyChecks.check(text.toString(), 1 + random.nextInt(30));
    }
    assertThat(accepted).isGreaterThan(5_000);
  }

  /** Otherwise a child could tell from the delay how much of its guess was right. */
  @Test
  void whatWaitsDoesNotDependOnTheSecretPartOfAKey() {
    Scrubber scrubber = new Scrubber(Map.of("ghp_dummy0123456789", "ghp_standIn01234567"));
    for (String guess : List.of("ghp_dummy", "ghp_wrong", "ghp_d-+!y")) {
      byte[] text = ("echo " + guess).getBytes(ISO_8859_1);
      assertThat(scrubber.undecided(text, 0, text.length)).isEqualTo(guess.length());
    }
  }
}
