package dev.fence4j.docker;

import dev.fence4j.spi.Fence;
import dev.fence4j.testkit.FenceContract;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Lanes.class)
@Tag("fence-with-few-limits")
class DockerContractTest extends FenceContract {
  @BeforeAll
  static void needEngine() {
    TestEngine.need();
  }

  /** The cases read their own folders with no grant, and must fail to write them all the same. */
  @Override
  protected Fence fence() {
    return TestEngine.docker(TestEngine.TOOLS).show(Path.of("/var/tmp")).build();
  }
}
