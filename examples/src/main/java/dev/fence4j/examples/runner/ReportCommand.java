package dev.fence4j.examples.runner;

import dev.fence4j.config.ConfigException;
import dev.fence4j.config.RunRecord;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code fence report}. */
@Command(name = "report", description = "Show a record that --record wrote.")
final class ReportCommand implements Callable<Integer> {
  @Parameters(paramLabel = "FILE", description = "The record.")
  Path file = Path.of("");

  @Override
  public Integer call() throws ConfigException {
    RunRecord.readText(file, System.out::println);
    return 0;
  }
}
