package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.agent.internal.launch.CacheCopier;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import java.io.IOException;
import java.nio.file.Path;

/** Configures one build tool for a run, from the user's own settings for it. */
public interface ToolSetup {
  /** The constructor of a set-up. */
  interface Factory {
    /**
     * Makes a set-up, and reads nothing yet.
     *
     * @param folder where the tool's caches go; the run's launches can write it
     * @param scratch the only place that may be written while the settings are read
     */
    ToolSetup create(ToolConfig config, Path folder, Path scratch);
  }

  ToolConfig config();

  default UserEnvironment user() {
    return config().user;
  }

  /** Allows the tool's registries, points it at its folder, and notes how to fill that. */
  void configure() throws IOException;

  /** Links the distributions that {@code mvnw} or {@code gradlew} has downloaded, without locks. */
  default void shareWrapperDownloads(Path theirs, Path ours) throws IOException {
    Path all = config().share(theirs.resolve("wrapper/dists"), "your wrapper's downloads");
    // Each is in wrapper/dists/NAME/HASH.
    for (Path entry : CacheCopier.entries(all, 3)) {
      if (!entry.toString().endsWith(".lck")) {
        config().link(entry, ours.resolve("wrapper/dists").resolve(all.relativize(entry)));
      }
    }
  }
}
