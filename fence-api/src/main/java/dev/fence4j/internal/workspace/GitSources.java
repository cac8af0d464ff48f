package dev.fence4j.internal.workspace;

import dev.fence4j.internal.host.GitLocations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;

/** Finds the files that hold a person's git settings and ignore list, without running git. */
public final class GitSources {
  /** git's own limit. */
  private static final int MAX_DEPTH = 10;

  private final GitLocations locations;
  private final GitFiles reader = new GitFiles();
  private final Set<Path> found = new LinkedHashSet<>();

  private GitSources(GitLocations locations) {
    this.locations = locations;
  }

  /** Those that exist, with every include whatever its condition. */
  public static Set<Path> of(GitLocations locations) {
    GitSources sources = new GitSources(locations);
    sources.addSettings(locations.systemFile(), 0);
    locations.globalFiles().forEach(file -> sources.addSettings(file, 0));
    sources.add(locations.folder().resolve("ignore"));
    return sources.found;
  }

  private boolean add(Path file) {
    return Files.isRegularFile(file) && found.add(file);
  }

  private void addSettings(Path file, int depth) {
    if (depth > MAX_DEPTH || !add(file)) {
      return;
    }
    try {
      for (GitConfig.Setting setting : GitConfig.parse(reader.read(file))) {
        switch (setting.key()) {
          case "include.path", "includeif.*.path" ->
              locations
                  .expand(setting.value())
                  .ifPresent(path -> addSettings(file.resolveSibling(path), depth + 1));
          case "core.excludesfile" ->
              locations.expand(setting.value()).filter(Path::isAbsolute).ifPresent(this::add);
          default -> {}
        }
      }
    } catch (IOException unreadable) {
      // Then git cannot read it outside either.
    }
  }
}
