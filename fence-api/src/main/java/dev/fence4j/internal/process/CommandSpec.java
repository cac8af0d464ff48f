package dev.fence4j.internal.process;

import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The values of a {@code Command}.
 *
 * @param namesDirectory false if the directory is only the JVM's, by default
 * @param environment the variables that the command sets
 * @param inherited the names of the host's variables that it asks for
 */
public record CommandSpec(
    List<String> argv,
    Path directory,
    boolean namesDirectory,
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

  /** With the directory and the variables of {@code defaults}, wherever this sets none. */
  public CommandSpec withDefaults(CommandSpec defaults) {
    Map<String, String> variables = new LinkedHashMap<>(defaults.environment);
    variables.keySet().removeAll(Set.copyOf(inherited));
    variables.putAll(environment);
    List<String> names = Stream.concat(defaults.inherited.stream(), inherited.stream()).toList();
    return new CommandSpec(
        argv,
        namesDirectory ? directory : defaults.directory,
        true,
        variables,
        names,
        timeout,
        grace,
        terminal,
        true,
        streams);
  }

  /** For the boundary that this would have as a session's. The commands in it bring the rest. */
  public CommandSpec forSession(Path start) {
    StreamSpec none =
        new StreamSpec(StreamSpec.In.PIPE, StreamSpec.Out.PIPE, StreamSpec.Out.PIPE, true, 0, 0);
    return new CommandSpec(
        argv, start, true, environment, inherited, Optional.empty(), grace, false, true, none);
  }
}
