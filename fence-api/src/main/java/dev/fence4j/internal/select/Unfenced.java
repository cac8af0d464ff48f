package dev.fence4j.internal.select;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.internal.util.Log;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.ShellScript;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/** The off switch: the command gets its environment and temporary folder, and no boundary. */
public final class Unfenced implements Fence {
  private final String notice;
  private final AtomicBoolean said = new AtomicBoolean();

  public Unfenced(String whereSet) {
    notice = "Launches are not fenced: the fence is turned off in " + whereSet + ".";
  }

  @Override
  public String id() {
    return "unfenced";
  }

  @Override
  public Mechanism check(CheckRequest request) {
    if (!said.getAndSet(true)) {
      Log.warn(notice);
    }
    return Mechanism.ABSENT;
  }

  @Override
  public Set<Guarantee> guarantees(Mechanism mechanism) {
    return Set.of();
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    ShellScript script = ShellScript.of(request);
    return Wrapping.builder(script.argv()).file(script.file()).warning(notice).build();
  }

  @Override
  public boolean enforces() {
    return false;
  }
}
