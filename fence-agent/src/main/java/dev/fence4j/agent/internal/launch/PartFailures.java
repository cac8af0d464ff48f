package dev.fence4j.agent.internal.launch;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import java.io.IOException;

/** The errors for a part that could not be set up. */
public final class PartFailures {
  public static final String CODE = "part-failed";

  private PartFailures() {}

  public static FenceException of(String what, IOException cause) {
    if (cause instanceof FenceException refused) {
      return refused;
    }
    String remedy = "Fix the file or folder that this names, and try again.";
    return new FenceException(CODE, what + ": " + Text.printable(cause.toString()), remedy, cause);
  }
}
