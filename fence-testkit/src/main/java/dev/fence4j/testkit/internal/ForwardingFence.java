package dev.fence4j.testkit.internal;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.util.Set;

/** Passes the abstract methods on to a real backend, for a test that changes one of them. */
public abstract class ForwardingFence implements Fence {
  private final Fence real;

  protected ForwardingFence(Fence real) {
    this.real = real;
  }

  /** The backend, admitting that it enforces nothing, which spares it the trial. */
  public static Fence untried(Fence real) {
    return new ForwardingFence(real) {
      @Override
      public boolean enforces() {
        return false;
      }
    };
  }

  @Override
  public String id() {
    return real.id();
  }

  @Override
  public Mechanism check(CheckRequest request) throws FenceException {
    return real.check(request);
  }

  @Override
  public Set<Guarantee> guarantees(Mechanism mechanism) {
    return real.guarantees(mechanism);
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    return real.wrap(request);
  }
}
