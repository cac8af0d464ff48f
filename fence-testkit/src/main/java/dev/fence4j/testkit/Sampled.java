package dev.fence4j.testkit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Marks the cases that still run in a contract which the system property {@code fence.sampled}
 * names. That is for one which repeats another contract with an older release of its mechanism.
 */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@interface Sampled {
  /** Decides before a sandbox is made for the case. */
  final class Condition implements ExecutionCondition {
    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
      List<String> contracts = List.of(System.getProperty("fence.sampled", "").split(",", -1));
      boolean isLeftOut =
          context.getTestMethod().isPresent()
              && context.getEnclosingTestClasses().stream()
                  .anyMatch(contract -> contracts.contains(contract.getSimpleName()))
              && Stream.of(context.getRequiredTestClass(), context.getRequiredTestMethod())
                  .noneMatch(element -> element.isAnnotationPresent(Sampled.class));
      return isLeftOut
          ? ConditionEvaluationResult.disabled("another contract of this backend has it")
          : ConditionEvaluationResult.enabled("in the sample, or the contract is run whole");
    }
  }
}
