package dev.fence4j.internal.spi;

import dev.fence4j.Event;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.WrapRequest;
import java.util.List;

/** A backend of Fence's own whose mechanism words its own refusals, or has its own proxy. */
public interface ExtendedFence extends Fence {
  /**
   * Reads refusals out of whole lines that the child printed.
   *
   * @param standard the errors of common tools that the core found in the text
   */
  List<Event> refusals(String text, WrapRequest launch, List<Event> standard);

  /** If true, a launch with hosts and no {@code fence-proxy} is rendered with no proxy address. */
  default boolean hasOwnProxy() {
    return false;
  }
}
