package dev.fence4j.srt;

import dev.fence4j.spi.Fence;
import dev.fence4j.testkit.FenceContract;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

@DisabledIfSystemProperty(
    named = "fence.lane",
    matches = "root",
    disabledReason = "The user lane runs it")
@Tag("fence-with-few-limits")
class Srt84ContractTest extends FenceContract {
  @Override
  protected Fence fence() {
    return Releases.backend("0.0.84");
  }
}
