package dev.fence4j.spi;

import dev.fence4j.Event;
import dev.fence4j.Watching;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.function.Function;

/** Where a {@link Companion} reports. Thread-safe; it never blocks, and it counts repeats. */
public interface Observer {
  /** Adds a refusal or an access to the launch's outcome, and tells the listener. */
  void event(Event event);

  /** Says how well the operating system's reports are arriving. The last word counts. */
  void watching(Watching watching);

  /**
   * Names the program behind a connection to the proxy, given that connection's source. It is
   * called on the proxy's thread, so it must be quick.
   */
  void identifyClients(Function<InetSocketAddress, Optional<String>> programs);

  /**
   * For a companion whose events arrive late. The task must deliver those that are on their way. It
   * is run before the events are listed, and before a refusal is taken from the child's output.
   */
  default void catchUpWith(Runnable task) {}
}
