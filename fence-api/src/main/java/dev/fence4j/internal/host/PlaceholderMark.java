package dev.fence4j.internal.host;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Instant;

/**
 * A placeholder has a modification time in 1991. The exact second identifies the ledger that
 * records it. Any edit changes that time, and Fence then treats the file as the user's.
 */
public final class PlaceholderMark {
  /** The one entry of a placeholder folder. */
  public static final String IGNORE_FILE = ".gitignore";

  public static final String IGNORE_TEXT =
      "# Fence keeps this folder here while a launch runs.\n/.gitignore\n";

  /** 1991-09-01T00:00:00Z. Parsing that would add 10 ms to a JVM's first launch. */
  private static final Instant FIRST = Instant.ofEpochSecond(683_683_200);

  private static final int LEDGERS = 1 << 21;

  /** Some file systems keep only even seconds. */
  private static final long STEP_SECONDS = 2;

  private static final Instant END = FIRST.plusSeconds(LEDGERS * STEP_SECONDS);
  private static final int MAX_BLANK = 200;

  private PlaceholderMark() {}

  public static FileTime of(int ledger) {
    return FileTime.from(FIRST.plusSeconds(Math.floorMod(ledger, LEDGERS) * STEP_SECONDS));
  }

  /** Whether this is an untouched placeholder, of any ledger. */
  public static boolean isOn(Path path, BasicFileAttributes file) throws IOException {
    Instant time = file.lastModifiedTime().toInstant();
    if (time.isBefore(FIRST) || !time.isBefore(END)) {
      return false;
    }
    if (!file.isDirectory()) {
      return file.isRegularFile() && file.size() <= MAX_BLANK;
    }
    // A launch can set any time, so also check that the folder holds nothing else.
    try (DirectoryStream<Path> others =
        Files.newDirectoryStream(path, entry -> !entry.endsWith(IGNORE_FILE))) {
      return !others.iterator().hasNext();
    } catch (AccessDeniedException anotherUsers) {
      return !Files.isExecutable(path);
    } catch (NoSuchFileException justRemoved) {
      return true;
    }
  }
}
