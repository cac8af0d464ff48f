package dev.fence4j.internal.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.util.Random;
import org.junit.jupiter.api.Test;

class CaptureTest {
  @Test
  void itNeverHoldsMoreMemoryThanItsLimit() {
    Capture capture = new Capture(1_000, 0);
    byte[] bytes = new byte[999];
    capture.write(bytes, 0, bytes.length);
    assertThat(capture.truncated()).isFalse();
    capture.write(bytes, 0, bytes.length);
    assertThat(capture.truncated()).isTrue();
    assertThat(capture.toByteArray().length).isEqualTo(1_000);
    assertThat(capture.capacity()).isEqualTo(1_000);
  }

  @Test
  void theHeadAndTheTailAreKeptHoweverTheBytesArrive() {
    Random random = new Random(19);
    for (int round = 0; round < 500; round++) {
      int head = random.nextInt(20);
      int tail = random.nextInt(20);
      byte[] all = new byte[random.nextInt(120)];
      random.nextBytes(all);
      Capture capture = new Capture(head, tail);
      for (int at = 0, count; at < all.length; at += count) {
        count = Math.min(random.nextInt(50), all.length - at);
        capture.write(all, at, count);
      }
      ByteArrayOutputStream expected = new ByteArrayOutputStream();
      int kept = Math.min(head, all.length);
      expected.write(all, 0, kept);
      int from = Math.max(kept, all.length - tail);
      expected.write(all, from, all.length - from);
      assertThat(capture.toByteArray()).isEqualTo(expected.toByteArray());
      assertThat(capture.truncated()).isEqualTo(all.length > head + tail);
    }
  }

  @Test
  void theTextSaysWhatIsMissingAndCutsNoCharacter() {
    Capture capture = new Capture(4, 4);
    byte[] text = "abc\u20ac and \u20acxy".getBytes(UTF_8);
    capture.write(text, 0, text.length);
    assertThat(capture.text()).isEqualTo("abc\n[11 bytes left out]\nxy");
  }
}
