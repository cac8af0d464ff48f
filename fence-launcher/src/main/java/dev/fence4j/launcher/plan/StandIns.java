package dev.fence4j.launcher.plan;

import dev.fence4j.spi.Access;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.Region;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Harmless files that a launch sees in place of hidden ones, for tools that fail without them. */
public final class StandIns {
  private final Map<Path, GeneratedFile> byHiddenPath = new LinkedHashMap<>();

  public StandIns(WrapRequest request) {
    for (Region region : request.files().regions()) {
      boolean hiddenFile = region.access() == Access.NONE && !region.isFolder();
      if (hiddenFile && (region.exists() || region.needsPlaceholder())) {
        Path file = request.folder().resolve("stand-in-" + byHiddenPath.size());
        region
            .standIn()
            .ifPresent(text -> byHiddenPath.put(region.path(), GeneratedFile.text(file, text)));
      }
    }
  }

  public Optional<Path> of(Path hidden) {
    return Optional.ofNullable(byHiddenPath.get(hidden)).map(GeneratedFile::path);
  }

  public Collection<GeneratedFile> files() {
    return byHiddenPath.values();
  }
}
