package dev.fence4j.internal.advice;

import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.ToolchainGrant;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** The toolchains whose tools a monitored run used, and the paths that they make needless. */
public final class LearnedToolchains {
  private final List<String> names = new ArrayList<>();
  private final List<Path> replaced = new ArrayList<>();

  public LearnedToolchains(Circumstances launch, Collection<Path> written, Collection<Path> read) {
    for (BuildTool tool : BuildTool.ALL) {
      List<Path> caches = tool.cachesIn(launch.homes()).map(RealPaths::asFarAsItExists).toList();
      List<Path> settings =
          tool.settingsIn(launch.homes()).map(RealPaths::asFarAsItExists).toList();
      boolean used =
          written.stream().anyMatch(path -> caches.stream().anyMatch(path::startsWith))
              || (launch.command().has(tool.programs())
                  && settings.stream().anyMatch(read::contains));
      if (used && !ToolchainGrant.isIn(launch.resolved().policy(), tool.name())) {
        names.add(tool.name());
        replaced.addAll(caches);
        replaced.addAll(settings);
      }
    }
  }

  public List<String> names() {
    return List.copyOf(names);
  }

  /** The paths that the run would still touch, which are not the folders above a cache either. */
  public List<Path> others(Collection<Path> touched) {
    return touched.stream()
        .filter(
            path -> replaced.stream().noneMatch(of -> path.startsWith(of) || of.startsWith(path)))
        .toList();
  }
}
