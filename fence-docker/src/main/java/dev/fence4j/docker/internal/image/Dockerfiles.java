package dev.fence4j.docker.internal.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The user's Dockerfile, and the record of which default it came from. Without that record, an
 * untouched copy of an older default would look edited.
 */
public record Dockerfiles(Path folder, String shipped, int generation) {
  private static final String FORMAT = "fence-dockerfile 1";
  private static final Pattern ORIGIN =
      Pattern.compile(FORMAT + "\ngeneration ([0-9]{1,9})\nsha256 ([0-9a-f]{64})\n");

  private record Origin(int generation, String digest) {}

  public Path file() {
    return folder.resolve("Dockerfile");
  }

  private Path originFile() {
    return folder.resolve("Dockerfile.origin");
  }

  /** The text that {@link #update} would leave, without writing anything. */
  public String current() throws IOException {
    Optional<String> saved = read(file());
    return saved.isEmpty() || isDueForDefault(saved.get()) ? shipped : saved.get();
  }

  public boolean isEdited() throws IOException {
    String text = current();
    return !text.equals(shipped) && !isUntouched(text);
  }

  private boolean isUntouched(String saved) throws IOException {
    return origin().filter(origin -> origin.digest().equals(digest(saved))).isPresent();
  }

  /**
   * A file with no readable record may have been edited, so it stays. So does one of a newer
   * generation.
   */
  private boolean isDueForDefault(String saved) throws IOException {
    Optional<Origin> origin = origin();
    return origin.isPresent()
        && (origin.get().generation() < generation
            || (origin.get().generation() == generation && isUntouched(saved)));
  }

  /** Writes the default where there is no file, an untouched one, or one of an older generation. */
  public void update() throws IOException {
    if (current().equals(shipped)) {
      reset();
    } else if (Files.notExists(originFile())) {
      recordOrigin();
    }
  }

  /** Writes the default, first keeping an edited file as {@code Dockerfile.backup-N}. */
  public void reset() throws IOException {
    Optional<String> saved = readEvenIfDamaged();
    if (!saved.equals(Optional.of(shipped))) {
      if (saved.isPresent() && !isUntouched(saved.get())) {
        int number = 1;
        while (Files.exists(folder.resolve("Dockerfile.backup-" + number))) {
          number++;
        }
        Files.copy(file(), folder.resolve("Dockerfile.backup-" + number));
      }
      write(file(), shipped);
    }
    if (!origin().equals(Optional.of(new Origin(generation, digest(shipped))))) {
      recordOrigin();
    }
  }

  private Optional<String> readEvenIfDamaged() throws IOException {
    try {
      return read(file());
    } catch (FenceException notText) {
      return Optional.of("");
    }
  }

  private void recordOrigin() throws IOException {
    write(
        originFile(), FORMAT + "\ngeneration " + generation + "\nsha256 " + digest(shipped) + "\n");
  }

  private Optional<Origin> origin() throws IOException {
    return read(originFile())
        .map(text -> ORIGIN.matcher(text.replaceAll("[ \t]+\n", "\n")))
        .filter(Matcher::matches)
        .map(found -> new Origin(Integer.parseInt(found.group(1)), found.group(2)));
  }

  static Optional<String> read(Path file) throws IOException {
    try {
      String text = Files.readString(file);
      if (text.contains("\0")) {
        throw new CharacterCodingException();
      }
      return Optional.of(normalised(text));
    } catch (NoSuchFileException absent) {
      return Optional.empty();
    } catch (CharacterCodingException e) {
      throw Remedies.badPath(Text.quoted(file) + " is not UTF-8 text.", "Save it as UTF-8.");
    }
  }

  /** Drops what editors change unasked: a byte order mark, line endings and trailing space. */
  public static String normalised(String text) {
    return text.replaceFirst("^\uFEFF", "").replaceAll("\r\n?", "\n").stripTrailing() + "\n";
  }

  /** Replaces the file atomically. */
  public static void write(Path file, String text) throws IOException {
    Path folder = Files.createDirectories(file.resolveSibling(""));
    Path aside = Files.createTempFile(folder, ".new-", "");
    try {
      Files.move(Files.writeString(aside, text), file, ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(aside);
    }
  }

  static String digest(String text) {
    return Text.sha256(text.getBytes(UTF_8));
  }
}
