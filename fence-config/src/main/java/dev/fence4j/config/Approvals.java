package dev.fence4j.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.Map;

/** What the person approved: a file for each project file, so that no two writers share one. */
record Approvals(Path folder) {
  /** Whether that content is the one approved for that place. */
  boolean cover(Path projectFile, String digest) throws ConfigException {
    Path file = folder.resolve(nameFor(projectFile));
    if (!MachineFolder.isPresent(file)) {
      return false;
    }
    Value root = Source.read(file, Limits.SETTINGS, NOFOLLOW_LINKS).parse();
    root.keys("version", "file", "sha256", "time");
    String approvedFile = root.need("file").text().orElse("");
    String approvedDigest = root.need("sha256").text().orElse("");
    root.need("time").as(RecordFormat::instant);
    root.finish();
    return approvedFile.equals(projectFile.toString()) && approvedDigest.equals(digest);
  }

  void add(Path projectFile, String digest) throws IOException {
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(
          folder,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }
    Map<String, Object> json =
        JsonWriter.object(
            "version", 1, "file", projectFile, "sha256", digest, "time", Instant.now());
    // A link on the way here is the person's own, since no launch can change one.
    Path file = folder.toRealPath().resolve(nameFor(projectFile));
    AtomicFile.write(file, JsonWriter.write(json), Limits.SETTINGS, AtomicFile.PRIVATE);
  }

  boolean remove(Path projectFile) throws IOException {
    return Files.deleteIfExists(folder.resolve(nameFor(projectFile)));
  }

  private static String nameFor(Path projectFile) {
    return Source.sha256(projectFile.toString().getBytes(UTF_8)) + ".json";
  }
}
