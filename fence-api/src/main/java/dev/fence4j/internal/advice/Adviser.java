package dev.fence4j.internal.advice;

import dev.fence4j.Event;
import java.util.List;
import java.util.Optional;

/** Groups a launch's refusals by cause. */
public final class Adviser {
  private Adviser() {}

  /** The causes, and the refusals that need none. */
  public record Findings(List<Explanation> explanations, List<Event> harmless) {}

  public static Findings on(List<Event> refusals) {
    return new Findings(
        refusals.stream()
            .map(event -> new Explanation("Fence " + event + ".", List.of(event), Optional.empty()))
            .toList(),
        List.of());
  }
}
