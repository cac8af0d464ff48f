package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/** Runs a case if the backend keeps all that it {@link RestsOn}, or asserts each refusal. */
final class GuaranteeGate implements InvocationInterceptor {
  @Override
  public void interceptTestMethod(
      Invocation<Void> invocation,
      ReflectiveInvocationContext<Method> call,
      ExtensionContext context)
      throws Throwable {
    Cases cases = (Cases) context.getRequiredTestInstance();
    List<Guarantee> gaps =
        Stream.of(cases.getClass(), call.getExecutable())
            .flatMap(element -> Stream.ofNullable(element.getAnnotation(RestsOn.class)))
            .flatMap(restsOn -> Stream.of(restsOn.value()))
            .map(GuaranteeGate::known)
            .filter(guarantee -> !cases.keeps(guarantee))
            .toList();
    if (gaps.isEmpty()) {
      invocation.proceed();
      return;
    }
    invocation.skip();
    for (Guarantee gap : gaps) {
      cases.assertRefused(
          cases.writing().require(gap), FenceException.GUARANTEE_MISSING, gap.name());
      context.publishReportEntry("refused", gap.name());
    }
  }

  @Override
  public void interceptTestTemplateMethod(
      Invocation<Void> invocation,
      ReflectiveInvocationContext<Method> call,
      ExtensionContext context)
      throws Throwable {
    interceptTestMethod(invocation, call, context);
  }

  /** No backend keeps a misspelt guarantee, so its case would pass without ever running. */
  private static Guarantee known(String name) {
    Guarantee guarantee = Guarantee.named(name);
    assertTrue(Guarantee.known().contains(guarantee), "No such guarantee: " + name);
    return guarantee;
  }
}
