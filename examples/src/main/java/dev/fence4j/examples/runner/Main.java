package dev.fence4j.examples.runner;

import dev.fence4j.FenceException;
import dev.fence4j.config.ConfigException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/** The entry point, and the exit codes for what goes wrong before a command runs. */
@Command(
    name = "fence",
    description = "Runs commands inside a boundary that the operating system enforces.",
    subcommands = {
      DemoCommand.class,
      CheckCommand.class,
      PlanCommand.class,
      RunCommand.class,
      LearnCommand.class,
      McpCommand.class,
      DiffCommand.class,
      ApproveCommand.class,
      ReportCommand.class,
      ProxyCommand.class
    })
public final class Main {
  static final int BAD_USAGE = 2;
  static final int TIMED_OUT = 124;
  static final int REFUSED = 125;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  /** Held here, because java.util.logging forgets the level of a logger that nothing refers to. */
  private @Nullable Logger traced;

  private Main() {}

  @Option(
      names = "--debug",
      scope = ScopeType.INHERIT,
      description = "Trace each launch on standard error.")
  void debug(boolean on) {
    if (on) {
      traced = Logger.getLogger("dev.fence4j");
      traced.setLevel(Level.FINE);
      Stream.of(Logger.getLogger("").getHandlers())
          .forEach(handler -> handler.setLevel(Level.FINE));
    }
  }

  public static void main(String[] args) {
    // The library logs through slf4j-jdk14. This format omits stack traces, which are not escaped.
    System.setProperty("java.util.logging.SimpleFormatter.format", "fence: %5$s%n");
    if (CLocale.isCurrent()) {
      CLocale.printUtf8();
    }
    System.exit(
        new CommandLine(new Main())
            // The command's own arguments, such as "@file" or "--flag", are passed on unread.
            .setExpandAtFiles(false)
            .setStopAtPositional(true)
            // Added after that, because its options may follow its DIR.
            .addSubcommand(new CommandLine(new UndoCommand()).setExpandAtFiles(false))
            .registerConverter(Path.class, PathArgument::parse)
            .setParameterExceptionHandler((e, arguments) -> badUsage(e))
            .setExecutionExceptionHandler((e, line, parsed) -> failure(e))
            .execute(CLocale.isCurrent() ? CLocale.arguments(args) : args));
  }

  private static int badUsage(ParameterException e) {
    String command = e.getCommandLine().getCommandSpec().qualifiedName();
    Messages.print(String.valueOf(e.getMessage()));
    System.err.println("See: " + command + " --help");
    return BAD_USAGE;
  }

  private static int failure(Exception e) {
    if (e instanceof IllegalArgumentException) {
      Messages.printLines(String.valueOf(e.getMessage()));
      return BAD_USAGE;
    }
    if (e instanceof ConfigException refusal) {
      refusal.problems().forEach(problem -> Messages.print(problem.toString()));
      return BAD_USAGE;
    }
    if (e instanceof FenceException) {
      Messages.printLines("refused. " + e.getMessage());
    } else if (e instanceof IOException) {
      Messages.printLines(String.valueOf(e.getMessage()));
    } else {
      StringWriter trace = new StringWriter();
      e.printStackTrace(new PrintWriter(trace));
      Messages.printLines(trace.toString().replace("\t", "    ").stripTrailing());
    }
    return REFUSED;
  }
}
