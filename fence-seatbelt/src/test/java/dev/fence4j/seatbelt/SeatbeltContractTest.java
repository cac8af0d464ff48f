package dev.fence4j.seatbelt;

import dev.fence4j.spi.Fence;
import dev.fence4j.testkit.FenceContract;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(value = OS.MAC, disabledReason = "Seatbelt's contract needs macOS")
class SeatbeltContractTest extends FenceContract {
  @Override
  protected Fence fence() {
    return new Seatbelt();
  }
}
