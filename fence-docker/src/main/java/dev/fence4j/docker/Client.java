package dev.fence4j.docker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The {@code docker} program, with the variables that lead it to one engine. */
record Client(Path program, Map<String, String> variables) {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final Duration REMOVAL_PATIENCE = Duration.ofSeconds(15);

  record Reply(int status, String out, String err) {}

  /** An argv that means the same in any spawner's environment. No variable is the child's. */
  List<String> argv(List<String> arguments) {
    List<String> argv = new ArrayList<>(List.of("/usr/bin/env", "-i"));
    variables.forEach((name, value) -> argv.add(name + "=" + value));
    argv.add(program.toString());
    argv.addAll(arguments);
    return argv;
  }

  ProcessBuilder prepare(List<String> argv) {
    ProcessBuilder builder = new ProcessBuilder(argv).directory(Path.of("/").toFile());
    builder.environment().clear();
    return builder;
  }

  /** Returns the standard output of a command that must succeed. */
  String ask(String... arguments) throws FenceException {
    Reply reply = call(List.of(arguments));
    if (reply.status() != 0) {
      throw Remedies.forFailure(reply.err());
    }
    return reply.out();
  }

  Reply call(List<String> arguments) throws FenceException {
    Process process;
    try {
      process = prepare(argv(arguments)).start();
      process.getOutputStream().close();
    } catch (IOException e) {
      throw Remedies.forFailure(e.toString());
    }
    CompletableFuture<String> out = drain(process.getInputStream());
    CompletableFuture<String> err = drain(process.getErrorStream());
    // Clean-up calls this, so an interrupt must not cut it short.
    Waits.uninterruptibly(() -> process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS));
    if (process.isAlive()) {
      process.destroyForcibly();
      throw Remedies.forFailure("docker " + arguments.get(0) + " gave no answer in a minute");
    }
    return new Reply(process.exitValue(), out.join().strip(), err.join().strip());
  }

  private static CompletableFuture<String> drain(InputStream stream) {
    return CompletableFuture.supplyAsync(
        () -> {
          try (stream) {
            return new String(stream.readAllBytes(), UTF_8);
          } catch (IOException closedByDestroy) {
            return "";
          }
        },
        Client::inBackground);
  }

  static void inBackground(Runnable work) {
    Thread thread = new Thread(work, "fence-docker");
    thread.setDaemon(true);
    thread.start();
  }

  static List<String> removal(String container) {
    return List.of("rm", "--force", "--volumes", container);
  }

  /** Returns once the engine has no container of this name. */
  void remove(String container) throws IOException {
    Reply reply = call(removal(container));
    // The engine refuses while it is removing that container itself.
    if (reply.status() != 0
        && !Waits.poll(
            REMOVAL_PATIENCE,
            () ->
                ask("ps", "--all", "--quiet", "--filter", "name=^" + container + "$").isEmpty())) {
      throw new FenceException(
          FenceException.BACKEND_FAILED,
          "The engine did not remove the container " + container + ": " + Text.quoted(reply.err()),
          "Run: docker rm --force " + container);
    }
  }
}
