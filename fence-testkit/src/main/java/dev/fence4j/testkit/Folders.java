package dev.fence4j.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDirFactory;

/** Where the cases keep their files. */
final class Folders {
  private static final String PREFIX = "fence-case-";

  private Folders() {}

  /** A backend that mounts hides {@code /tmp}, where a refusal would therefore prove little. */
  static Path visible() throws IOException {
    return Files.createTempDirectory(Path.of("/var/tmp"), PREFIX).toRealPath();
  }

  /** For the cases that are about {@code /tmp}. */
  static final class UnderTmp implements TempDirFactory {
    @Override
    public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext context)
        throws IOException {
      return Files.createTempDirectory(Path.of("/tmp"), PREFIX);
    }
  }
}
