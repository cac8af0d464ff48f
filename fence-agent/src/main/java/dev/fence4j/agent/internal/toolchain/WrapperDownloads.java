package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.agent.internal.launch.CacheCopier;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The distributions that {@code mvnw} and {@code gradlew} have already downloaded. */
final class WrapperDownloads {
  private WrapperDownloads() {}

  /** Links the entries of each {@code wrapper/dists/NAME/HASH}, except the lock file. */
  static void share(Path theirs, Path ours, ToolConfig config) throws IOException {
    Path distributions = UserEnvironment.real(theirs.resolve("wrapper/dists"));
    config.readOnly(distributions, "your wrapper's downloads");
    for (Path entry : CacheCopier.entries(distributions, 3)) {
      if (!entry.toString().endsWith(".lck") && Files.exists(entry)) {
        config.link(entry, ours.resolve("wrapper/dists").resolve(distributions.relativize(entry)));
      }
    }
  }
}
