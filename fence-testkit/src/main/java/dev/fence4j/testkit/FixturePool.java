package dev.fence4j.testkit;

import java.io.IOException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;

/** Lends each case a {@link Fixture}: one per contract class, unless cases run in parallel. */
final class FixturePool implements BeforeEachCallback, AfterEachCallback {
  private static final Namespace NAMESPACE = Namespace.create(FixturePool.class);

  /** JUnit closes it when the contract's class has run. */
  private static final class Idle implements AutoCloseable {
    final Deque<Fixture> fixtures = new ConcurrentLinkedDeque<>();

    @Override
    public void close() throws IOException {
      for (Fixture fixture : fixtures) {
        fixture.close();
      }
    }
  }

  @Override
  public void beforeEach(ExtensionContext context) throws IOException {
    Fixture idle = idle(context).fixtures.poll();
    Cases cases = (Cases) context.getRequiredTestInstance();
    cases.enter(idle != null ? idle : new Fixture(contract(context)));
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    Cases cases = (Cases) context.getRequiredTestInstance();
    Fixture fixture = cases.fixture;
    if (fixture == null) {
      return;
    }
    // A case that ended early may have left a launch running, which the next one would see.
    boolean endedEarly = fixture.check.usable() && context.getExecutionException().isPresent();
    if (endedEarly || cases.closedItsSandbox) {
      fixture.close();
    } else {
      fixture.reset();
      idle(context).fixtures.push(fixture);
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
