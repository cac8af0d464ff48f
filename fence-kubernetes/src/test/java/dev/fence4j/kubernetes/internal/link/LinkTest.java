package dev.fence4j.kubernetes.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Frames from a pod that does not keep to the rules. */
class LinkTest {
  private static final int OPEN = 0;
  private static final int DATA = 1;
  private static final int END = 2;
  private static final int CREDIT = 4;

  private final List<Channel> accepted = new ArrayList<>();
  private final Link link =
      new Link((kind, channel) -> accepted.add(channel), Duration.ofMinutes(1));

  private static byte[] frame(int id, int type, byte[] payload) {
    return ByteBuffer.allocate(8 + payload.length)
        .putInt(id)
        .putInt(type << 24 | payload.length)
        .put(payload)
        .array();
  }

  private void receive(int id, int type, byte... payload) {
    link.receive(ByteBuffer.wrap(frame(id, type, payload)));
  }

  @Test
  void dataIsExactHoweverTheStreamIsCut() throws IOException {
    Random random = new Random(24);
    ByteArrayOutputStream stream = new ByteArrayOutputStream();
    ByteArrayOutputStream data = new ByteArrayOutputStream();
    stream.write(frame(1, OPEN, new byte[1]));
    for (int i = 0; i < 7; i++) {
      byte[] payload = new byte[random.nextInt(Link.MAX_PAYLOAD + 1)];
      random.nextBytes(payload);
      data.write(payload);
      stream.write(frame(1, DATA, payload));
    }
    stream.write(frame(1, END, new byte[0]));
    byte[] bytes = stream.toByteArray();
    for (int at = 0, count; at < bytes.length; at += count) {
      count = Math.min(bytes.length - at, 1 + random.nextInt(random.nextBoolean() ? 9 : 200_000));
      link.receive(ByteBuffer.wrap(bytes, at, count));
    }
    link.end("closed");
    assertThat(accepted.get(0).in.readAllBytes()).isEqualTo(data.toByteArray());
  }

  @Test
  void dataThatIsCutOffIsAnErrorAndNotAnEnd() {
    receive(1, OPEN, (byte) 0);
    receive(1, DATA, (byte) 7);
    link.end("lost");
    assertThatIOException().isThrownBy(accepted.get(0).in::readAllBytes);
  }

  @Test
  void dataBeyondTheWindowEndsTheLink() {
    receive(1, OPEN, (byte) 0);
    for (int sent = 0; sent < Channel.WINDOW; sent += Link.MAX_PAYLOAD) {
      receive(1, DATA, new byte[Link.MAX_PAYLOAD]);
    }
    assertThat(link.ended).isNotDone();
    receive(1, DATA, (byte) 0);
    assertThat(link.ended).isCompletedWithValue("it sent data beyond the window");
  }

  @Test
  void creditThatWasNeverUsedEndsTheLink() {
    receive(link.open(Link.FILES).id, CREDIT, new byte[] {0, 0, 0, 1});
    assertThat(link.ended).isCompletedWithValue("it sent credit beyond the window");
  }

  @Test
  void aPodCannotOpenChannelsWithoutEnd() {
    for (int id = 1; id < 10_000; id += 2) {
      receive(id, OPEN, (byte) 0);
    }
    assertThat(accepted).hasSize(1_024);
    assertThat(link.ended).isDone();
  }

  @Test
  void randomFramesAtMostEndTheLink() {
    Random random = new Random(24);
    int ended = 0;
    for (int round = 0; round < 2_000; round++) {
      Link fresh = new Link((kind, channel) -> {}, Duration.ofMinutes(1));
      fresh.open(Link.FILES);
      for (int i = 0; i < 5; i++) {
        byte[] payload = new byte[random.nextInt(6)];
        random.nextBytes(payload);
        fresh.receive(ByteBuffer.wrap(frame(random.nextInt(7) - 2, random.nextInt(7), payload)));
      }
      ended += fresh.ended.isDone() ? 1 : 0;
    }
    assertThat(ended).isBetween(1, 1_999);
  }
}
