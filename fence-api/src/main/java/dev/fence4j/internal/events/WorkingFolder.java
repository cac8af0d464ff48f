package dev.fence4j.internal.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.util.FileStart;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Works out where the relative paths in a command's output start. */
final class WorkingFolder {
  private static final int MAX_SCRIPT = 1 << 16;

  private static final Pattern SHELL = Pattern.compile("(.*/)?(ba|da|z|k)?sh");
  private static final Pattern MOVES =
      Pattern.compile(
          "(?<![\\w./-])(cd|pushd|eval|-C|--directory|--chdir|--prefix|--cwd)(?![\\w./-])|chdir\\(|cwd[=:]");
  private static final Pattern FIRST_CD =
      Pattern.compile(
          "\\s*+cd ++(?:([\\w./][\\w./-]*+)|'([^']++)'|\"([^\"$`\\\\]++)\") *+(&&|;|\n)");

  private WorkingFolder() {}

  /** Empty if the command changes its directory in a way that its text does not settle. */
  static Optional<Path> of(WrapRequest launch) {
    List<String> argv = launch.argv();
    boolean isShell = SHELL.matcher(argv.get(0)).matches() && argv.size() > 1;
    try {
      String text = String.join(" ", argv);
      if (isShell && argv.size() > 2 && argv.get(1).matches("-[a-z]*c")) {
        text = argv.get(2);
      } else if (isShell || argv.get(0).endsWith(".sh")) {
        text = script(launch.directory().resolve(argv.get(isShell ? 1 : 0)));
      }
      Path folder = launch.directory();
      Matcher first = FIRST_CD.matcher(text);
      if (first.lookingAt()) {
        int group = first.group(1) != null ? 1 : first.group(2) != null ? 2 : 3;
        folder = folder.resolve(first.group(group));
        text = text.substring(first.end());
      }
      return MOVES.matcher(text).find() ? Optional.empty() : Optional.of(folder);
    } catch (IOException | InvalidPathException unreadableScript) {
      return Optional.empty();
    }
  }

  /** Regular files only: opening a FIFO would block for ever. */
  private static String script(Path file) throws IOException {
    return Files.isRegularFile(file) ? new String(FileStart.read(file, MAX_SCRIPT), UTF_8) : "";
  }
}
