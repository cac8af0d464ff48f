package dev.fence4j.config;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
    Map<String, Object> json =
        JsonWriter.object(
            "version", 1, "file", projectFile, "sha256", digest, "time", Instant.now());
    Path file = MachineFolder.create(folder).resolve(nameFor(projectFile));
    AtomicFile.write(file, out -> JsonWriter.write(json, out), Limits.SETTINGS, AtomicFile.PRIVATE);
  }

  boolean remove(Path projectFile) throws IOException {
    return Files.deleteIfExists(folder.resolve(nameFor(projectFile)));
  }

  private static String nameFor(Path projectFile) {
    return MachineFolder.nameFor(projectFile) + ".json";
  }
}
