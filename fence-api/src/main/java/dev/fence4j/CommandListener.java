package dev.fence4j;

import java.util.Optional;

/**
 * Hears of one command, or of all of a session's: for each, its start, its events and then its end.
 * The calls come on one thread and never hold a command up, so they may lag behind it. With 4,096
 * calls waiting, further events are dropped. The first thing that it throws is logged.
 */
public interface CommandListener {
  /** The command runs, or has been wrapped for another spawner. */
  default void started(Plan plan) {}

  /**
   * A request to the proxy, or the first of each other event. Its launch id is the command's; or
   * the session's, if the command has ended or is not known.
   */
  default void event(Event event) {}

  /** The command has been cleaned up. A wrapped one has no outcome: its spawner has the status. */
  default void ended(Plan plan, Optional<Outcome> outcome) {}
}
