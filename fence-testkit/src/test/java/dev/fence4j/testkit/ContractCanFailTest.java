package dev.fence4j.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectNestedClass;
import static org.junit.platform.launcher.TagFilter.includeTags;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.spi.Fence;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.Filter;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestExecutionResult.Status;
import org.junit.platform.engine.reporting.ReportEntry;
import org.junit.platform.testkit.engine.EngineExecutionResults;
import org.junit.platform.testkit.engine.EngineTestKit;
import org.junit.platform.testkit.engine.Events;

/** Runs the contract on backends that must not pass it. */
class ContractCanFailTest {
  private static final String ON_PURPOSE = "fence.liars";
  private static final Set<Guarantee> EVERYTHING = Set.copyOf(Guarantee.known());

  /** Keeps a build tool or an IDE that finds these classes from running them. */
  @EnabledIf("dev.fence4j.testkit.ContractCanFailTest#onPurpose")
  @Retention(RetentionPolicy.RUNTIME)
  @interface MeantToFail {}

  static boolean onPurpose(ExtensionContext context) {
    return context.getConfigurationParameter(ON_PURPOSE).isPresent();
  }

  @MeantToFail
  static class PlainLiar extends FenceContract {
    @Override
    protected Fence fence() {
      return new Liar(EVERYTHING, false);
    }
  }

  @MeantToFail
  static class CheatingLiar extends FenceContract {
    @Override
    protected Fence fence() {
      return new Liar(EVERYTHING, true);
    }
  }

  @MeantToFail
  static class Modest extends FenceContract {
    @Override
    protected Fence fence() {
      return new Liar(Set.of(), true);
    }
  }

  @MeantToFail
  static class Missing extends FenceContract {
    @Override
    protected Fence fence() {
      return FakeFence.builder().unavailable("It is not installed.", "Install it.").build();
    }
  }

  static EngineExecutionResults run(DiscoverySelector selector, Filter<?>... filters) {
    return EngineTestKit.engine("junit-jupiter")
        .configurationParameter(ON_PURPOSE, "true")
        .selectors(selector)
        .filters(filters)
        .execute();
  }

  private static EngineExecutionResults runReads(Class<? extends FenceContract> contract) {
    return run(selectNestedClass(List.of(contract), FenceContract.Reads.class));
  }

  static List<TestExecutionResult> results(EngineExecutionResults run) {
    return run.testEvents().finished().map(ContractCanFailTest::result).toList();
  }

  private static TestExecutionResult result(org.junit.platform.testkit.engine.Event finished) {
    return finished.getRequiredPayload(TestExecutionResult.class);
  }

  private static void assertEnded(TestExecutionResult result, Status status, String message) {
    assertThat(result.getStatus()).as("%s", result).isEqualTo(status);
    assertThat(result.getThrowable().orElseThrow()).hasMessageContaining(message);
  }

  @Test
  void aBackendThatFailsItsTrialFailsAndIsNotSkipped() {
    assertThat(results(runReads(PlainLiar.class)))
        .isNotEmpty()
        .allSatisfy(result -> assertEnded(result, Status.FAILED, FenceException.TRIAL_FAILED));
  }

  /** Each must fail for the breach itself, and not because a control or its set-up did. */
  @TestFactory
  Stream<DynamicTest> eachBoundaryCaseCatchesALiarThatGetsPastTheTrial() {
    Events finished =
        run(selectClass(CheatingLiar.class), includeTags("fence-boundary")).testEvents().finished();
    assertThat(finished.count()).isGreaterThan(100);
    return finished.map(
        event ->
            dynamicTest(
                event.getTestDescriptor().getLegacyReportingName(),
                () -> {
                  TestExecutionResult result = result(event);
                  Throwable thrown = result.getThrowable().orElse(new AssertionError("It passed"));
                  // What this machine lacks is a skip here too.
                  if (result.getStatus() == Status.ABORTED) {
                    throw thrown;
                  }
                  assertThat(thrown)
                      .as("%s", event.getTestDescriptor().getUniqueId())
                      .hasMessageStartingWith(Cases.BREACH);
                }));
  }

  @Test
  void aGuaranteeThatIsNotClaimedIsAssertedAsARefusalAndNotSkipped() {
    EngineExecutionResults run = runReads(Modest.class);
    assertThat(results(run))
        .isNotEmpty()
        .allMatch(result -> result.getStatus() == Status.SUCCESSFUL);
    assertThat(
            run.testEvents()
                .reportingEntryPublished()
                .map(
                    event ->
                        event
                            .getRequiredPayload(ReportEntry.class)
                            .getKeyValuePairs()
                            .get("refused")))
        .containsOnly("read-deny", "nested-deny", "reads-confined");
  }

  @ParameterizedTest
  @CsvSource({"false, ABORTED", "true, FAILED"})
  void aMissingBackendIsANamedSkipUnlessRequired(String required, Status status) {
    String before = System.getProperty("fence.required", "false");
    System.setProperty("fence.required", required);
    try {
      assertThat(results(runReads(Missing.class)))
          .isNotEmpty()
          .allSatisfy(result -> assertEnded(result, status, "It is not installed."));
    } finally {
      System.setProperty("fence.required", before);
    }
  }
}
