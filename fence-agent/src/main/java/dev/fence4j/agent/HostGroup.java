package dev.fence4j.agent;

import java.nio.file.Path;
import java.util.List;

/** Hosts that no preset allows unasked, since a host that accepts uploads can carry data out. */
final class HostGroup extends Part {
  /** Has no list: it is whatever the person's tools are set to use. */
  static final String REGISTRY = "registry";

  private final List<String> hosts;
  private final List<Toolchain> toolchains;
  private final List<Path> files;

  HostGroup(List<String> hosts, List<Toolchain> toolchains, List<Path> files) {
    this.files = files;
    this.hosts = hosts;
    this.toolchains = toolchains;
  }

  @Override
  void addTo(Recipe recipe) {
    Presets.protect(files, recipe);
    hosts.forEach(recipe.policy()::allowHost);
    for (Toolchain toolchain : toolchains) {
      toolchain.addHostsTo(recipe);
    }
  }
}
