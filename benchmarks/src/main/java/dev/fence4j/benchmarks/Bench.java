package dev.fence4j.benchmarks;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One benchmark's folders and sandboxes, and the unfenced commands that it compares with. */
final class Bench implements AutoCloseable {
  /** This machine lacks something that a benchmark needs. */
  static final class Unavailable extends Exception {
    private static final long serialVersionUID = 1L;

    Unavailable(String reason) {
      super(reason);
    }
  }

  private static final String SRT_SETTINGS =
      """
      {"network": {"allowedDomains": ["example.org"], "deniedDomains": []},
       "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}}
      """;

  final Path work;
  private final Path root;
  private final List<Sandbox> sandboxes = new ArrayList<>();

  Bench() throws IOException {
    root = Files.createTempDirectory("fence-benchmark").toRealPath();
    work = Files.createDirectory(root.resolve("work"));
  }

  Sandbox sandbox(String backend) throws FenceException, Unavailable {
    return sandbox(Sandbox.builder().backend(backend));
  }

  Sandbox sandbox(Sandbox.Builder builder) throws FenceException, Unavailable {
    Sandbox sandbox = builder.build();
    sandboxes.add(sandbox);
    Optional<FenceException> failure =
        sandbox.check().stream().map(Check::failure).flatMap(Optional::stream).findFirst();
    if (failure.isPresent()) {
      throw new Unavailable(failure.get().problem());
    }
    return sandbox;
  }

  Command command(List<String> argv) {
    return Command.of(argv).withDirectory(work);
  }

  /** Runs a command with no fence, and gives its status. */
  int spawn(List<String> argv) throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(argv).directory(work.toFile());
    return builder.redirectErrorStream(true).redirectOutput(Redirect.DISCARD).start().waitFor();
  }

  /** srt's own command, running {@code true} with one grant and one host. */
  ProcessBuilder srt() throws IOException, Unavailable {
    sandbox("srt");
    Path settings = Files.writeString(root.resolve("settings.json"), SRT_SETTINGS);
    ProcessBuilder srt = new ProcessBuilder("srt", "--settings", settings.toString(), "--", "true");
    srt.directory(Files.createDirectories(root.resolve("srt")).toFile());
    // Some variables, such as NODE_EXTRA_CA_CERTS, would slow the baseline alone.
    srt.environment().keySet().retainAll(Set.of("PATH", "HOME"));
    srt.environment().put("TMPDIR", root.toString());
    return srt;
  }

  @Override
  public void close() throws IOException {
    sandboxes.forEach(Sandbox::close);
    Trees.delete(root);
  }
}
