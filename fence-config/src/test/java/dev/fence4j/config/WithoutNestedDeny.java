package dev.fence4j.config;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.linux.Landlock;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.ProxyRoute;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.util.HashSet;
import java.util.Set;

/** A real backend that declares no deny inside a grant, as landlock does with no broker. */
public final class WithoutNestedDeny implements Fence {
  private final Fence real = new Landlock();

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
    Set<Guarantee> kept = new HashSet<>(real.guarantees(mechanism));
    kept.removeAll(Set.of(Guarantee.NESTED_DENY, Guarantee.LINKED_DENY, Guarantee.LASTING_DENY));
    return kept;
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    return real.wrap(request);
  }

  @Override
  public ProxyRoute proxyRoute(Mode mode) {
    return real.proxyRoute(mode);
  }
}
