import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Writes one temporary file of the JDK's and one of JUnit's, and prints their paths. */
class TempDirProbe {
  public static void main(String[] args) throws IOException {
    System.out.println(Files.writeString(Files.createTempFile("probe", ""), "x"));
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(selectClass(TempDirProbe.class))
                .build());
  }

  @Test
  void writes(@TempDir Path folder) throws IOException {
    System.out.println(Files.writeString(folder.resolve("file"), "x"));
  }
}
