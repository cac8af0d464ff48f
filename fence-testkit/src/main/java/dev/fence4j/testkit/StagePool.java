package dev.fence4j.testkit;

import java.io.IOException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Lends each case a {@link Stage}: one for a contract class, or more if cases run in parallel. */
final class StagePool implements ParameterResolver, AfterEachCallback {
  private static final Namespace NAMESPACE = Namespace.create(StagePool.class);

  /** JUnit closes it when the contract's class has run. */
  private static final class Idle implements AutoCloseable {
    final Deque<Stage> stages = new ConcurrentLinkedDeque<>();

    @Override
    public void close() throws IOException {
      for (Stage stage : stages) {
        stage.close();
      }
    }
  }

  /** JUnit turns a skip that is thrown while a parameter is resolved into an error. */
  interface Loan {
    Stage take() throws IOException;
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Loan.class;
  }

  @Override
  public Loan resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return () -> {
      Stage idle = idle(context).stages.poll();
      Stage stage = idle != null ? idle : new Stage(contract(context));
      context.getStore(NAMESPACE).put(Stage.class, stage);
      return stage;
    };
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    Cases cases = (Cases) context.getRequiredTestInstance();
    Stage stage = context.getStore(NAMESPACE).remove(Stage.class, Stage.class);
    if (stage == null) {
      return;
    }
    // A case that ended early may have left a launch running, which the next one would see.
    boolean endedEarly = stage.check.usable() && context.getExecutionException().isPresent();
    if (endedEarly || cases.closedItsSandbox()) {
      stage.close();
    } else {
      stage.reset();
      idle(context).stages.push(stage);
    }
  }

  /** The instance that encloses the nested class of the running case. */
  private static FenceContract contract(ExtensionContext context) {
    return context.getRequiredTestInstances().findInstance(FenceContract.class).orElseThrow();
  }

  private static Idle idle(ExtensionContext context) {
    ExtensionContext owner = context;
    while (!owner.getRequiredTestClass().isInstance(contract(context))) {
      owner = owner.getParent().orElseThrow();
    }
    return owner.getStore(NAMESPACE).getOrComputeIfAbsent(Idle.class, k -> new Idle(), Idle.class);
  }
}
