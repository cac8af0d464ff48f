package dev.fence4j.examples.runner;

import dev.fence4j.Command;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The options of {@code plan}, {@code run} and {@code learn}: a boundary, and one command in it.
 */
final class LaunchOptions extends BoundaryOptions {
  @Option(names = "--no-watch", description = "Do not have the kernel report refusals.")
  boolean noWatch;

  @Option(names = "--timeout", paramLabel = "SECONDS", description = "Stop it after this long.")
  @Nullable Double timeout;

  @Option(names = "--record", paramLabel = "FILE", description = "Write the run's record here.")
  @Nullable Path record;

  @Parameters(paramLabel = "COMMAND", arity = "1..*", description = "What to run, after --.")
  List<String> argv = new ArrayList<>();

  Command command() {
    Command command = Command.of(argv).withWatching(!noWatch).withEnv(variables());
    return timeout == null
        ? command
        : command.withTimeout(Duration.ofMillis((long) Math.ceil(timeout * 1000)));
  }
}
