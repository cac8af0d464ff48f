package dev.fence4j.internal.advice;

import dev.fence4j.Event;
import dev.fence4j.internal.host.ToolchainGrant;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** The toolchains whose tools a monitored run used, and the paths that they make needless. */
public final class LearnedToolchains {
  private final List<String> names = new ArrayList<>();
  private final List<Path> replaced = new ArrayList<>();
  private final List<String> fallbacks = new ArrayList<>();

  public LearnedToolchains(
      Circumstances launch,
      Collection<Path> written,
      Collection<Path> read,
      Collection<String> hosts) {
    List<Refusal> connections =
        hosts.stream()
            .map(host -> Refusal.of(Event.builder(Event.CONNECT, host, Event.Source.PROXY).build()))
            .toList();
    for (BuildTool tool : BuildTool.ALL) {
      List<Path> caches = tool.cachesIn(launch.homes());
      List<Path> settings = tool.settingsIn(launch.homes());
      // Monitor hides no file, but a private home still keeps a tool from its settings.
      ToolUse use = new ToolUse(tool, launch, connections);
      List<String> fellBackTo =
          launch.resolved().policy().hasPrivateHome()
              ? connections.stream().filter(use::isFallback).map(Refusal::target).toList()
              : List.of();
      fallbacks.addAll(fellBackTo);
      boolean used =
          !fellBackTo.isEmpty()
              || written.stream().anyMatch(path -> caches.stream().anyMatch(path::startsWith))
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

  /** The hosts, less the registries that a tool fell back to. */
  public List<String> otherHosts(Collection<String> reached) {
    return reached.stream().filter(host -> !fallbacks.contains(host)).toList();
  }

  /** The paths that the run would still touch, which are not the folders above a cache either. */
  public List<Path> others(Collection<Path> touched) {
    return touched.stream()
        .filter(
            path -> replaced.stream().noneMatch(of -> path.startsWith(of) || of.startsWith(path)))
        .toList();
  }
}
