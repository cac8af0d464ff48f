package dev.fence4j.spi;

import dev.fence4j.Event;
import java.util.List;

/** Text to read refusals from. */
public interface RefusalRequest {
  /** Whole lines of the child's output, or text that the host supplied. Untrusted. */
  String text();

  /** The launch that the text came from. */
  WrapRequest launch();

  /** The errors of common tools in the text that the launch's policy accounts for. */
  List<Event> standardRefusals();
}
