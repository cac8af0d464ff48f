package dev.fence4j.internal.spi;

import dev.fence4j.Event;
import java.util.Optional;

/**
 * Who made a call or a connection, as far as that is known.
 *
 * @param command the number of a session's command, or 0
 */
public record Caller(Optional<String> program, long command) {
  public static final Caller UNKNOWN = new Caller(Optional.empty(), 0);

  /** A launch's id ends in its number, which is all that the launcher knows of it. */
  public static long numberOf(String launchId) {
    return Long.parseLong(launchId.substring(launchId.lastIndexOf('-') + 1));
  }

  /** The id of the command, given that of any launch of the same sandbox. */
  public Optional<String> launchId(String sibling) {
    return command == 0
        ? Optional.empty()
        : Optional.of(sibling.substring(0, sibling.lastIndexOf('-') + 1) + command);
  }

  /** Names the caller in an event of the boundary with that id. */
  public Event.Builder addTo(Event.Builder event, String boundaryId) {
    program.ifPresent(event::program);
    launchId(boundaryId).ifPresent(event::launchId);
    return event;
  }
}
