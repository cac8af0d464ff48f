package dev.fence4j.internal.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class HttpRulesTest {
  @Test
  void aValueThatHoldsAnotherIsHiddenWhole() {
    HttpRules rules =
        new HttpRules(List.of(key("account", "FIRST"), key("account:secret", "SECOND")), List.of());

    assertThat(rules.hideValuesIn("account:secret and account")).isEqualTo("SECOND and FIRST");
  }

  private static BoundaryKey key(String value, String standIn) {
    return new BoundaryKey("KEY", standIn, List.of(), List.of(), value, () -> value);
  }
}
