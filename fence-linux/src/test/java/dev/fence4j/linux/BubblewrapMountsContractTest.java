package dev.fence4j.linux;

import dev.fence4j.spi.Fence;
import dev.fence4j.testkit.FenceContract;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** With mounts and placeholders in place of the broker. */
@EnabledOnOs(OS.LINUX)
@DisabledIfSystemProperty(
    named = "fence.lane",
    matches = "user",
    disabledReason = "in the other lane")
@Tag("fence-without-limits")
class BubblewrapMountsContractTest extends FenceContract {
  @Override
  protected Fence fence() {
    return Bubblewrap.builder().useMounts(true).build();
  }
}
