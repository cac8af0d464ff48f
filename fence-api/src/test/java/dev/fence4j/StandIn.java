package dev.fence4j;

import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.ShellScript;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.util.Set;

/** A backend that claims every guarantee and enforces nothing. */
public class StandIn implements Fence {
  @Override
  public String id() {
    return "stand-in";
  }

  @Override
  public Mechanism check(CheckRequest request) throws FenceException {
    return Mechanism.ABSENT;
  }

  @Override
  public Set<Guarantee> guarantees(Mechanism mechanism) {
    return Set.copyOf(Guarantee.known());
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    ShellScript script = ShellScript.of(request);
    return Wrapping.builder(script.argv()).file(script.file()).build();
  }
}
