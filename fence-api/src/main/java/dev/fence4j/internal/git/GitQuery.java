package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.internal.host.UntrustedGit;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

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
    List<String> argv = new ArrayList<>(List.of(program.toString(), "--git-dir=" + gitFolder));
    argv.addAll(UntrustedGit.OPTIONS);
    argv.addAll(List.of(arguments));
    Subprocess.Result result =
        new Subprocess(argv, TIMEOUT)
            .environment(UntrustedGit.VARIABLES)
            .input(input.getBytes(ISO_8859_1))
            .runUninterruptibly();
    if (result.status() != 0) {
      throw new IOException("git says: " + Text.printable(result.errors().strip()));
    }
    return new String(result.bytes(), ISO_8859_1);
  }
}
