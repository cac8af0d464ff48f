package dev.fence4j.internal.spi;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.LiveHosts;
import java.util.concurrent.CompletionStage;

/** What a session's proxy follows in place of fixed rules. Thread-safe. */
public interface SessionHosts {
  LiveHosts hosts();

  /** Whether the host application wants to be asked about hosts that no rule names. */
  boolean asks();

  /** Called off the event loop, once for each host. */
  CompletionStage<Boolean> ask(Endpoint target, Caller caller);
}
