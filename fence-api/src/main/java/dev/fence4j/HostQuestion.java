package dev.fence4j;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.util.Text;
import java.util.List;
import java.util.Optional;

/** A request of a session's to a host that no rule names. Immutable. */
public final class HostQuestion {
  private final Endpoint target;
  private final Optional<List<String>> command;

  HostQuestion(Endpoint target, Optional<List<String>> command) {
    this.target = target;
    this.command = command;
  }

  /** A canonical name or address, safe to print. The answer holds for all of its ports. */
  public String host() {
    return target.host();
  }

  /** The port of the request that raised the question. */
  public int port() {
    return target.port();
  }

  /**
   * The argv of the command that made the request, itself or through a process that it started.
   * Empty if the backend cannot tell which of several it was.
   */
  public Optional<List<String>> command() {
    return command;
  }

  @Override
  public String toString() {
    return Text.printable(command.map(Text::shellWords).orElse("A command") + " wants " + target);
  }
}
