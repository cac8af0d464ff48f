package dev.fence4j.agent.internal.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.fence4j.internal.host.ProcessLock;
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
 * Small files through which the lanes of one repository learn of each other, across processes. They
 * are in the git folder, which every host can find and no lane can write. A note is only appended
 * to, never replaced, so a listing cannot miss one.
 */
record LaneNotes(Path folder) {
  private static final String FORMAT = "fence-lane 1";
  private static final int ATTEMPTS = 100;

  static LaneNotes in(Path common) {
    return new LaneNotes(common.resolve("fence-lanes"));
  }

  Path create(String kind, List<String> lines) throws IOException {
    Path note = folder.resolve(ProcessLock.namePrefix() + UUID.randomUUID() + "." + kind);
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

  /** The complete lines of each note of that kind, without the line that names the format. */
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

  /** Also removes the folder, if this was its last note. */
  void delete(Path note) throws IOException {
    Files.deleteIfExists(note);
    try {
      Files.deleteIfExists(folder);
    } catch (DirectoryNotEmptyException inUse) {
      // Other notes remain.
    }
  }
}
