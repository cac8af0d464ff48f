package dev.fence4j.docker.internal.engine;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The {@code docker} program, with the variables that select one engine. */
public record Client(Path program, Map<String, String> variables) {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final Duration REMOVAL_TIMEOUT = Duration.ofSeconds(15);
  private static final String WATCHDOG = "trap '' HUP INT QUIT TERM; read -r done || exec \"$@\"";

  public record Reply(int status, String out, String err) {}

  /**
   * A command line that ignores the environment it is started in, so no variable of the child's
   * reaches the client.
   */
  public List<String> argv(List<String> arguments) {
    List<String> argv = new ArrayList<>(List.of("/usr/bin/env", "-i"));
    variables.forEach((name, value) -> argv.add(name + "=" + value));
    argv.add(program.toString());
    argv.addAll(arguments);
    return argv;
  }

  /** For a process that outlives the call, or whose output is read as it comes. */
  public static ProcessBuilder prepare(List<String> argv) {
    ProcessBuilder builder = new ProcessBuilder(argv).directory(Path.of("/").toFile());
    builder.environment().clear();
    return builder;
  }

  /** Returns the standard output of a command that must succeed. */
  public String ask(String... arguments) throws FenceException {
    Reply reply = call(List.of(arguments));
    if (reply.status() != 0) {
      throw Remedies.forFailure(reply.err());
    }
    return reply.out();
  }

  /** An interrupt does not cut it short, because clean-up uses it. */
  public Reply call(List<String> arguments) throws FenceException {
    List<String> argv = new ArrayList<>(List.of(program.toString()));
    argv.addAll(arguments);
    try {
      Subprocess.Result result =
          new Subprocess(argv, TIMEOUT).environment(variables).runUninterruptibly();
      return new Reply(result.status(), result.output().strip(), result.errors().strip());
    } catch (IOException e) {
      throw Remedies.forFailure(
          "docker " + arguments.get(0) + " gave no answer: " + e.getMessage());
    }
  }

  /** Returns once the engine has no container of this name. */
  public void remove(String container) throws IOException {
    Reply reply = call(removal(container));
    Waits.Condition gone =
        () -> ask("ps", "--all", "--quiet", "--filter", "name=^" + container + "$").isEmpty();
    // The engine refuses while it is removing that container itself.
    if (reply.status() != 0 && !Waits.poll(REMOVAL_TIMEOUT, gone)) {
      throw new FenceException(
          FenceException.BACKEND_FAILED,
          "The engine did not remove the container " + container + ": " + Text.quoted(reply.err()),
          "Run: docker rm --force " + container);
    }
  }

  /**
   * Returns the step that removes a launch's container, which killing the client does not do. Until
   * then a watchdog shell waits, and removes the container if its input ends because the JVM died.
   *
   * @param mayRemain says, once the wrapper has ended, whether the engine may still have it
   */
  public Closeable watch(String container, Waits.Condition mayRemain) throws IOException {
    List<String> argv = new ArrayList<>(List.of("/bin/sh", "-c", WATCHDOG, "fence-sentinel"));
    argv.addAll(argv(removal(container)));
    Process watchdog =
        prepare(argv).redirectOutput(Redirect.DISCARD).redirectErrorStream(true).start();
    return () -> {
      // If this fails, the watchdog sees its input end and tries once more.
      try (OutputStream input = watchdog.getOutputStream()) {
        if (mayRemain.holds()) {
          remove(container);
        }
        if (watchdog.isAlive()) {
          input.write('\n');
        }
      }
    };
  }

  private static List<String> removal(String container) {
    return List.of("rm", "--force", "--volumes", container);
  }
}
