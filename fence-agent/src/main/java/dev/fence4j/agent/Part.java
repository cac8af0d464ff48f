package dev.fence4j.agent;

import java.io.IOException;

/** Something that adds rules, variables or arguments to a launch of a {@link Run}. */
public abstract class Part {
  Part() {}

  /** Called once for each launch or plan, in the order that the host listed the parts. */
  abstract void addTo(Recipe recipe) throws IOException;
}
