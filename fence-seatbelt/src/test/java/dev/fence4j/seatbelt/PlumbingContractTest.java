package dev.fence4j.seatbelt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import dev.fence4j.spi.Fence;
import dev.fence4j.testkit.FenceContract;
import java.io.IOException;
import java.nio.file.Files;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.testkit.engine.EngineTestKit;
import org.junit.platform.testkit.engine.Events;
import org.opentest4j.TestAbortedException;

/** Plumbing only: those of the contract's cases that need no enforcement, on the stand-ins. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "The stand-ins are for Linux")
class PlumbingContractTest {
  private static final Pattern CASES =
      Pattern.compile(
          "argumentsArriveIdentical|valuesArriveIdentical|theStatusIsTheCommandsOwn|aProgram"
              + "|binaryData|aPipelineEnds|theProgramSeesItsTerminal|withoutATerminal"
              + "|theChildGetsOnly|noValueAppears|signallingTheProcessGroup|destroyGivesTheStatus"
              + "|theChildOutlivesTheThread");

  private static StandIns standIns;

  @EnabledIf("isSetUp")
  static class OnStandIns extends FenceContract {
    static boolean isSetUp() {
      return standIns != null;
    }

    @Override
    protected Fence fence() {
      return standIns.untried();
    }
  }

  @TestFactory
  Stream<DynamicTest> theLaunchCarriesACommandFaithfully() throws IOException {
    PostDiscoveryFilter chosen =
        test -> FilterResult.includedIf(CASES.matcher(test.getUniqueId().toString()).find());
    Events finished;
    try (StandIns scripts = new StandIns()) {
      Files.delete(scripts.bin.resolve("log"));
      standIns = scripts;
      finished =
          EngineTestKit.engine("junit-jupiter")
              .selectors(selectClass(OnStandIns.class))
              .filters(chosen)
              .execute()
              .testEvents()
              .finished();
    } finally {
      standIns = null;
    }
    assertThat(finished.count()).isGreaterThan(30);
    return finished.map(
        event ->
            dynamicTest(
                event.getTestDescriptor().getLegacyReportingName(),
                () -> {
                  var thrown = event.getRequiredPayload(TestExecutionResult.class).getThrowable();
                  if (thrown.orElse(null) instanceof TestAbortedException lacking) {
                    throw lacking;
                  }
                  if (thrown.isPresent()) {
                    throw new AssertionError(
                        event.getTestDescriptor().getUniqueId().toString(), thrown.get());
                  }
                }));
  }
}
