package dev.fence4j.seatbelt;

import dev.fence4j.spi.Companion;
import dev.fence4j.spi.Observer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;

/**
 * Makes a bare {@code mktemp} use the launch's temporary folder. It would fail otherwise, and a
 * script would go on with an empty name.
 *
 * @param folder inside the launch's folder, and removed with it
 */
record MktempShim(Path folder) implements Companion {
  private static final String SCRIPT = Resources.text("mktemp.sh");

  /** Adds it just before /usr/bin, so that the user's own {@code mktemp} still comes first. */
  String addTo(String searchPath) {
    List<String> entries = new ArrayList<>(List.of(searchPath.split(":", -1)));
    int system = entries.indexOf("/usr/bin");
    if (system >= 0) {
      entries.add(system, folder.toString());
    }
    return String.join(":", entries);
  }

  @Override
  public Closeable start(Observer observer) throws IOException {
    Path program = Files.writeString(Files.createDirectory(folder).resolve("mktemp"), SCRIPT);
    Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("r-x------"));
    return () -> {};
  }
}
