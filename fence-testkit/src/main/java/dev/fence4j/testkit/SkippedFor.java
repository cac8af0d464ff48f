package dev.fence4j.testkit;

import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Skips slow cases in a contract that has this tag, as it only repeats another with an older
 * mechanism.
 */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(SkippedFor.Condition.class)
@interface SkippedFor {
  String value();

  /** Decides before a sandbox is made for the case. */
  final class Condition implements ExecutionCondition {
    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
      String tag =
          context
              .getTestMethod()
              .map(method -> method.getAnnotation(SkippedFor.class))
              .orElseGet(() -> context.getRequiredTestClass().getAnnotation(SkippedFor.class))
              .value();
      return context.getTags().contains(tag)
          ? ConditionEvaluationResult.disabled("another contract has it")
          : ConditionEvaluationResult.enabled("not tagged " + tag);
    }
  }
}
