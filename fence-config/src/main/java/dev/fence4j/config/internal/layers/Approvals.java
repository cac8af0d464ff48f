package dev.fence4j.config.internal.layers;

import static dev.fence4j.config.internal.json.JsonWriter.object;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.config.ConfigException;
import dev.fence4j.config.internal.json.AtomicFile;
import dev.fence4j.config.internal.json.JsonFile;
import dev.fence4j.config.internal.json.JsonWriter;
import dev.fence4j.config.internal.json.Limits;
import dev.fence4j.config.internal.json.Value;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;

/** The user's approvals. Each project file has its own, so that no two writers share a file. */
public record Approvals(Path folder) {
  /** Whether that content is the one approved for that place. */
  public boolean cover(Path projectFile, String digest) throws ConfigException {
    Path file = folder.resolve(nameFor(projectFile));
    if (!MachineFolder.isPresent(file)) {
      return false;
    }
    Value root = new JsonFile(file, NOFOLLOW_LINKS).parse();
    boolean sameFile = root.text("file").equals(projectFile.toString());
    boolean sameContent = root.text("sha256").equals(digest);
    root.time("time");
    root.refuseOtherKeys();
    root.finish();
    return sameFile && sameContent;
  }

  public void add(Path projectFile, String digest) throws IOException {
    String time = Instant.now().toString();
    Map<String, Object> json =
        object("version", 1, "file", projectFile.toString(), "sha256", digest, "time", time);
    Path file = MachineFolder.create(folder).resolve(nameFor(projectFile));
    AtomicFile.write(file, out -> JsonWriter.write(json, out), Limits.SETTINGS, Trees.PRIVATE_FILE);
  }

  public boolean remove(Path projectFile) throws IOException {
    return Files.deleteIfExists(folder.resolve(nameFor(projectFile)));
  }

  private static String nameFor(Path projectFile) {
    return MachineFolder.nameFor(projectFile) + ".json";
  }
}
