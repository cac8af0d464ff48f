package dev.fence4j.examples.backend;

import dev.fence4j.spi.Fence;
import dev.fence4j.testkit.FenceContract;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

@DisabledIfSystemProperty(
    named = "fence.lane",
    matches = "user",
    disabledReason = "in the other lane")
class PlainBwrapContractTest extends FenceContract {
  @Override
  protected Fence fence() {
    return new PlainBwrap();
  }
}
