package dev.fence4j.linux;

import dev.fence4j.spi.Fence;
import dev.fence4j.testkit.FenceContract;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class LandlockContractTest extends FenceContract {
  @Override
  protected Fence fence() {
    return new Landlock();
  }
}
