package dev.fence4j.srt;

import dev.fence4j.spi.Fence;
import dev.fence4j.testkit.FenceContract;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

@DisabledIfSystemProperty(
    named = "fence.lane",
    matches = "user",
    disabledReason = "in the other lane")
@Tag("fence-without-git")
@Tag("fence-without-sessions")
@Tag("fence-without-tools")
@Tag("fence-without-limits")
class Srt79ContractTest extends FenceContract {
  @Override
  protected Fence fence() {
    return Releases.backend("0.0.79");
  }
}
