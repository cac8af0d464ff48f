package dev.fence4j.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.PlaceholderMark;
import dev.fence4j.internal.policy.ResolvedFiles.Protected;
import dev.fence4j.internal.util.FileStart;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;

/**
 * Lists the placeholders that are being made or removed. That takes several system calls, during
 * which a placeholder has no mark. After a crash it would look like the user's own file and stay
 * for good, and an empty {@code .git/commondir} breaks git. Use it under the state lock.
 *
 * <p>After its format, each line is a URI, and for a file its content in hexadecimal.
 */
final class PlaceholderJournal {
  private static final String FORMAT = "fence-unfinished 1\n";

  private final Path note;
  private boolean begun;

  PlaceholderJournal(Path note) {
    this.note = note;
  }

  void begin(List<Protected> placeholders) throws IOException {
    StringBuilder text = new StringBuilder();
    for (Protected placeholder : placeholders) {
      text.append(placeholder.path().toUri());
      String content = placeholder.content();
      if (content != null) {
        text.append(' ').append(HexFormat.of().formatHex(content.getBytes(UTF_8)));
      }
      text.append('\n');
    }
    try {
      if (!text.isEmpty()) {
        Files.writeString(note, FORMAT + text);
        begun = true;
      }
    } catch (IOException e) {
      throw Trees.discard(note, e);
    }
  }

  void end() throws IOException {
    if (begun) {
      begun = false;
      Files.deleteIfExists(note);
    }
  }

  /**
   * If the last holder of the lock crashed, removes the placeholders that it was working on. No
   * launch uses them.
   */
  void recover() throws IOException {
    if (!Files.exists(note)) {
      return;
    }
    String text = new String(Files.readAllBytes(note), UTF_8);
    // A journal in a later format is ignored, and the files that it names are left alone.
    String whole =
        text.startsWith(FORMAT) ? text.substring(FORMAT.length(), text.lastIndexOf('\n') + 1) : "";
    for (String line : whole.lines().toList()) {
      String[] fields = line.split(" ", 2);
      try {
        String content =
            fields.length == 1 ? null : new String(HexFormat.of().parseHex(fields[1]), UTF_8);
        remove(new Protected(Path.of(URI.create(fields[0])), content, false));
      } catch (IllegalArgumentException damaged) {
        // A power cut can leave anything in a file, and this one must not stop every launch.
      }
    }
    Files.delete(note);
  }

  /** Removes a placeholder that may be only partly made, unless it holds anything else. */
  static void remove(Protected placeholder) {
    Path path = placeholder.path();
    String content = placeholder.content();
    try {
      if (!parentIsReal(path)) {
        return;
      }
      if (content != null) {
        removeIfStartOf(content, path);
      } else if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
        removeIfStartOf(PlaceholderMark.IGNORE_TEXT, path.resolve(PlaceholderMark.IGNORE_FILE));
        Files.delete(path);
      }
    } catch (IOException filledOrOutOfReach) {
      // It is left as the user's own.
    }
  }

  private static void removeIfStartOf(String content, Path file) throws IOException {
    if (Files.isRegularFile(file, NOFOLLOW_LINKS)) {
      byte[] start = FileStart.read(file, content.length() + 1, NOFOLLOW_LINKS);
      if (content.startsWith(new String(start, UTF_8))) {
        Files.delete(file);
      }
    }
  }

  static boolean parentIsReal(Path path) throws IOException {
    return path.resolveSibling(".").toRealPath().equals(path.getParent());
  }
}
