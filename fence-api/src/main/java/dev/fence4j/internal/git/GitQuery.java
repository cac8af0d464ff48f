package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Runs the user's git to read a repository that a launch has written to. */
final class GitQuery {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private final Path program;

  /** The program must have been admitted. */
  GitQuery(Path program) {
    this.program = program;
  }

  /** Each character of the input and the output stands for one byte. */
  String run(Path gitFolder, String input, String... arguments) throws IOException {
    List<String> argv =
        new ArrayList<>(
            List.of(program.toString(), "--git-dir=" + gitFolder, "-c", "core.fsmonitor=false"));
    argv.addAll(List.of(arguments));
    Subprocess.Result result =
        new Subprocess(argv, TIMEOUT)
            .environment(Map.of("GIT_NO_LAZY_FETCH", "1", "GIT_ALLOW_PROTOCOL", "none"))
            .input(input.getBytes(ISO_8859_1))
            .runUninterruptibly();
    if (result.status() != 0) {
      throw new IOException("git says: " + Text.printable(result.errors().strip()));
    }
    return new String(result.bytes(), ISO_8859_1);
  }
}
