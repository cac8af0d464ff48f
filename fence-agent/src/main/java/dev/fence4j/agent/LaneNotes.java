package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Small files by which the lanes of one repository know of each other, across processes. They lie
 * in the git folder, which every host finds and no lane can write. A note only ever grows, so a
 * listing cannot miss one.
 */
final class LaneNotes {
  private static final String FORMAT = "fence-lane 1";
  private static final int ATTEMPTS = 100;

  private final Path folder;

  LaneNotes(Path common) {
    folder = common.resolve("fence-lanes");
  }

  Path create(String kind, List<String> lines) throws IOException {
    Path note = folder.resolve(UUID.randomUUID() + "." + kind);
    for (int attempt = 1; ; attempt++) {
      try {
        Files.createDirectory(folder);
      } catch (FileAlreadyExistsException shared) {
        // Another lane made it.
      }
      try {
        return Files.writeString(note, FORMAT + "\n" + text(lines), CREATE_NEW);
      } catch (NoSuchFileException removedByTheLastToLeave) {
        if (attempt == ATTEMPTS) {
          throw removedByTheLastToLeave;
        }
      }
    }
  }

  void append(Path note, List<String> lines) throws IOException {
    Files.writeString(note, text(lines), APPEND);
  }

  private static String text(List<String> lines) {
    return String.join("\n", lines) + "\n";
  }

  /** The whole lines of each note of that kind, after the format's. */
  Map<Path, List<String>> read(String kind) throws IOException {
    Map<Path, List<String>> notes = new HashMap<>();
    try (DirectoryStream<Path> all = Files.newDirectoryStream(folder, "*." + kind)) {
      for (Path note : all) {
        List<String> lines = wholeLines(note);
        if (lines.size() > 1) {
          if (!lines.get(0).equals(FORMAT)) {
            throw new IOException(note + " is not in the format \"" + FORMAT + "\": upgrade Fence");
          }
          notes.put(note, lines.subList(1, lines.size()));
        }
      }
    } catch (NoSuchFileException noNotes) {
      return Map.of();
    }
    return notes;
  }

  private static List<String> wholeLines(Path note) throws IOException {
    try {
      String text = new String(Files.readAllBytes(note), UTF_8);
      return text.substring(0, text.lastIndexOf('\n') + 1).lines().toList();
    } catch (NoSuchFileException justRemoved) {
      return List.of();
    }
  }

  /** The folder goes with its last note. */
  void delete(Path note) throws IOException {
    Files.deleteIfExists(note);
    try {
      Files.deleteIfExists(folder);
    } catch (DirectoryNotEmptyException inUse) {
      // The last to leave removes it.
    }
  }
}
