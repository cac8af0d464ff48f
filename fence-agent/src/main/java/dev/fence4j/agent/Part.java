package dev.fence4j.agent;

import dev.fence4j.agent.internal.launch.LaunchBuilder;
import java.io.IOException;
import java.util.function.Consumer;

/** Something that adds rules, variables or arguments to a launch of a {@link Run}. */
public abstract class Part {
  Part() {}

  /** Called once for each launch or plan, in the order that the host listed the parts. */
  abstract void addTo(LaunchBuilder launch) throws IOException;

  /** For a part that needs no type of its own. */
  static Part from(Consumer<LaunchBuilder> addition) {
    return new Part() {
      @Override
      void addTo(LaunchBuilder launch) {
        addition.accept(launch);
      }
    };
  }
}
