package dev.fence4j.undo.internal.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import dev.fence4j.undo.internal.tree.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The records of checkpoints, in one folder for each path that has any. A record's file is the
 * SHA-256 of its text on one line, and then that text.
 */
public final class Records {
  private static final Pattern ID = Pattern.compile("\\d{16}");

  final Path folder;
  private final Contents contents;

  Records(Path store, Contents contents) {
    folder = store.resolve("records");
    this.contents = contents;
  }

  Path folderOf(Path covered) {
    return folder.resolve(Text.sha256(Names.of(covered).getBytes(ISO_8859_1)).substring(0, 32));
  }

  private Path fileOf(Saved saved) {
    return folderOf(saved.scope().path()).resolve(saved.id());
  }

  /** The records in one folder of the store, newest first. */
  static List<Path> filesIn(Path folder) throws IOException {
    return Store.list(folder).stream()
        .filter(file -> ID.matcher(idOf(file)).matches())
        .sorted(Comparator.reverseOrder())
        .toList();
  }

  static String idOf(Path file) {
    return String.valueOf(file.getFileName());
  }

  /** An id that sorts after the path's others, even if the clock has been set back. */
  String newId(Path covered) throws IOException {
    List<Path> files = filesIn(folderOf(covered));
    long newest = files.isEmpty() ? 0 : Long.parseLong(idOf(files.get(0)));
    long now = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    return String.format(Locale.ROOT, "%016d", Math.max(now, newest + 1));
  }

  void write(Saved saved) throws IOException {
    Files.createDirectories(folderOf(saved.scope().path()));
    String text = saved.encode();
    contents.replace(fileOf(saved), Text.sha256(text.getBytes(UTF_8)) + "\n" + text);
  }

  /** Empty if it has just been pruned. */
  static Optional<Saved> read(Path file) throws IOException {
    String[] parts;
    try {
      parts = new String(Files.readAllBytes(file), UTF_8).split("\n", 2);
    } catch (NoSuchFileException pruned) {
      return Optional.empty();
    }
    if (parts.length < 2 || !parts[0].equals(Text.sha256(parts[1].getBytes(UTF_8)))) {
      throw new FenceException(
          FenceException.STATE_FOLDER,
          "The record of a checkpoint, " + Text.quoted(file) + ", is damaged.",
          "Remove that file. The other checkpoints can then be used.");
    }
    return Optional.of(Saved.decode(idOf(file), parts[1]));
  }

  /** As {@link #read}, for work that can do without a damaged record. */
  static Optional<Saved> readIfSound(Path file) throws IOException {
    try {
      return read(file);
    } catch (FenceException damaged) {
      return Optional.empty();
    }
  }

  /** The checkpoints of one path, newest first. */
  public List<Saved> of(Path covered) throws IOException {
    List<Saved> found = new ArrayList<>();
    for (Path file : filesIn(folderOf(covered))) {
      read(file).ifPresent(found::add);
    }
    return found;
  }

  public Optional<Saved> newestOf(Path covered) throws IOException {
    return newestIn(folderOf(covered));
  }

  /** The newest checkpoint of each path. */
  public List<Saved> newestOfEach() throws IOException {
    List<Saved> found = new ArrayList<>();
    for (Path each : Store.list(folder)) {
      newestIn(each).ifPresent(found::add);
    }
    return found;
  }

  private static Optional<Saved> newestIn(Path folder) throws IOException {
    for (Path file : filesIn(folder)) {
      Optional<Saved> saved = readIfSound(file);
      if (saved.isPresent()) {
        return saved;
      }
    }
    return Optional.empty();
  }

  void checkPresent(Saved saved) throws FenceException {
    if (!Files.exists(fileOf(saved))) {
      throw new FenceException(
          FenceException.STATE_FOLDER,
          "The checkpoint %s of %s has been pruned or deleted."
              .formatted(saved.id(), Text.quoted(saved.scope().path())),
          "Use a later one. Checkpoints.Builder.maxAge and maxSize say how many are kept.");
    }
  }

  public void delete(Saved saved) throws IOException {
    Files.deleteIfExists(fileOf(saved));
  }
}
