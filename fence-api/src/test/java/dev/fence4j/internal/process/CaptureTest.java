package dev.fence4j.internal.process;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CaptureTest {
  @Test
  void itNeverHoldsMoreMemoryThanItsLimit() {
    Capture capture = new Capture(1_000);
    byte[] bytes = new byte[999];
    capture.write(bytes, 0, bytes.length);
    assertThat(capture.truncated()).isFalse();
    capture.write(bytes, 0, bytes.length);
    assertThat(capture.truncated()).isTrue();
    assertThat(capture.size()).isEqualTo(1_000);
    assertThat(capture.capacity()).isEqualTo(1_000);
  }
}
