package dev.fence4j.docker;

import java.lang.reflect.Method;
import java.util.Set;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/** CI runs every case as root, and as an ordinary user only those where the user id matters. */
final class Lanes implements ExecutionCondition {
  private static final Set<String> ALSO_AS_A_USER =
      Set.of(
          "aCommitHoldsExactlyTheRealFiles",
          "aMockitoInlineMockWorks",
          "aWriteGrantIsReadableBeneathADeny",
          "aWriteGrantOfTheHomeOpensNoStore",
          "anotherLaunchsGeneratedFilesAreOutOfReach",
          "cleanUpFollowsNoLinkAndIsNotStoppedByModes",
          "curl",
          "anEngineThatIsNotRunningIsNamed",
          "destroyForciblyLeavesNothing",
          "killingTheJvmLeavesNothing",
          "ordinaryFileWorkSucceedsInAGrant",
          "underTmpOnlyTheGrantIsWritten",
          "theContainerIsHardenedAndRunsAsTheHostsUser",
          "nothingOfRootsIsLeftOnTheHost",
          "replacingAMaskedFileEndsTheLaunch",
          "foldersStartEmptyAndOutliveTheContainer",
          "theIdentityIsThatWorktreesAndTheRepositorysOwnOutranksIt");

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    boolean runs =
        !"user".equals(System.getProperty("fence.lane"))
            || context
                .getTestMethod()
                .map(Method::getName)
                .map(ALSO_AS_A_USER::contains)
                .orElse(true);
    return runs
        ? ConditionEvaluationResult.enabled("")
        : ConditionEvaluationResult.disabled("CI runs this case in its root lane");
  }
}
