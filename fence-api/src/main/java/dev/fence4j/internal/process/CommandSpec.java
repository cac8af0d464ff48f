package dev.fence4j.internal.process;

import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The values of a {@code Command}.
 *
 * @param environment the variables that the command sets
 * @param inherited the names of the host's variables that it asks for
 */
public record CommandSpec(
    List<String> argv,
    Path directory,
    Map<String, String> environment,
    List<String> inherited,
    Optional<Duration> timeout,
    Duration grace,
    boolean terminal,
    boolean watch,
    StreamSpec streams) {
  /** The longest duration that is used. Much more would no longer fit in nanoseconds. */
  public static final Duration FOREVER = Duration.ofDays(36_500);

  /** Leaves the variables out, since they hold secrets. */
  @Override
  public String toString() {
    return Text.printable("Command" + argv);
  }
}
