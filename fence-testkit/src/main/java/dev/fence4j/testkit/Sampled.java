package dev.fence4j.testkit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Marks the cases that still run in a contract which the system property {@code fence.sampled}
 * names. That is for a slow one, or one which repeats another with an older mechanism. A contract
 * that {@code fence.brief} names runs each case with every fourth of its parameters.
 */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@interface Sampled {
  /** Decides before a sandbox is made for the case. */
  final class Condition implements ExecutionCondition {
    private static final Pattern VARIANT = Pattern.compile("test-template-invocation:#(\\d+)");

    private static boolean isNamedIn(String property, ExtensionContext context) {
      List<String> contracts = List.of(System.getProperty(property, "").split(",", -1));
      return context.getEnclosingTestClasses().stream()
          .anyMatch(contract -> contracts.contains(contract.getSimpleName()));
    }

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
      boolean isLeftOut =
          context.getTestMethod().isPresent()
              && isNamedIn("fence.sampled", context)
              && Stream.of(context.getRequiredTestClass(), context.getRequiredTestMethod())
                  .noneMatch(element -> element.isAnnotationPresent(Sampled.class));
      Matcher variant = VARIANT.matcher(context.getUniqueId());
      isLeftOut |=
          variant.find()
              && Integer.parseInt(variant.group(1)) % 4 != 1
              && isNamedIn("fence.brief", context);
      return isLeftOut
          ? ConditionEvaluationResult.disabled("left out of this shortened contract")
          : ConditionEvaluationResult.enabled("in the sample, or the contract is run whole");
    }
  }
}
