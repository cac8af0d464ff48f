package dev.fence4j.linux;

import dev.fence4j.spi.Fence;
import dev.fence4j.testkit.FenceContract;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** With the Landlock of Linux 6.12. */
@EnabledOnOs(OS.LINUX)
@DisabledIfSystemProperty(
    named = "fence.lane",
    matches = "user",
    disabledReason = "in the other lane")
@Tag("fence-without-git")
@Tag("fence-without-sessions")
@Tag("fence-without-tools")
@Tag("fence-without-limits")
class BubblewrapAbi6ContractTest extends FenceContract {
  @Override
  protected Fence fence() {
    return Bubblewrap.builder().landlockAbiAtMost(6).build();
  }
}
