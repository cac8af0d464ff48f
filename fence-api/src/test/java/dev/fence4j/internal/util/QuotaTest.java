package dev.fence4j.internal.util;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QuotaTest {
  private final Quota quota = new Quota(2_048);

  private Quota.Share greedy() {
    Quota.Share share = quota.newShare();
    while (share.hasRoom()) {
      share.add(1);
    }
    return share;
  }

  @Test
  void greedySharesLeaveSomeForOthersAndNeverPassTheWhole() {
    List<Long> held = Stream.generate(this::greedy).limit(100).map(Quota.Share::held).toList();
    assertThat(held).startsWith(768L, 384L, 192L);
    assertThat(held.subList(0, 38)).allMatch(amount -> amount >= 16);
    assertThat(held.stream().mapToLong(amount -> amount).sum()).isEqualTo(2_048);
  }

  @Test
  void whatIsGivenBackCanBeTakenAgain() {
    greedy().add(-768);
    assertThat(greedy().held()).isEqualTo(768);
  }
}
