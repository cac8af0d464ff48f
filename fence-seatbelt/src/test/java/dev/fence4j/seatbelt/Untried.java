package dev.fence4j.seatbelt;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.util.Set;

/** A backend that admits to enforcing nothing, which spares it the trial. */
record Untried(Fence backend) implements Fence {
  @Override
  public String id() {
    return "seatbelt-plumbing";
  }

  @Override
  public Mechanism check(CheckRequest request) throws FenceException {
    return backend.check(request);
  }

  @Override
  public Set<Guarantee> guarantees(Mechanism mechanism) {
    return backend.guarantees(mechanism);
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    return backend.wrap(request);
  }

  @Override
  public boolean enforces() {
    return false;
  }
}
