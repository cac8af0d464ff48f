package dev.fence4j.agent;

import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.agent.internal.launch.RunState;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import dev.fence4j.agent.internal.toolchain.CargoSetup;
import dev.fence4j.agent.internal.toolchain.GoSetup;
import dev.fence4j.agent.internal.toolchain.GradleSetup;
import dev.fence4j.agent.internal.toolchain.MavenSetup;
import dev.fence4j.agent.internal.toolchain.NpmSetup;
import dev.fence4j.agent.internal.toolchain.PipSetup;
import dev.fence4j.agent.internal.toolchain.ToolSetup;
import dev.fence4j.internal.host.ToolchainFolders;
import dev.fence4j.internal.host.ToolchainGrant;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lets a build tool work in a launch. The tool gets caches that last for the run. They start with
 * the content of the user's caches, which are never written. It may reach the registries that the
 * user's own settings name. Those settings are read once for each run, outside the project, and no
 * login is taken from them.
 */
public final class Toolchain extends Part {
  /** Go's module and build caches, and its module proxy. */
  public static final Toolchain GO = new Toolchain("go", GoSetup::new, "go.mod", "go.work");

  /** Maven's local repository, and its mirrors. */
  public static final Toolchain MAVEN = new Toolchain("maven", MavenSetup::new, "pom.xml");

  /** Gradle's caches, and the Maven repositories that it uses. */
  public static final Toolchain GRADLE =
      new Toolchain(
          "gradle",
          GradleSetup::named,
          "build.gradle",
          "build.gradle.kts",
          "settings.gradle",
          "settings.gradle.kts");

  /** The caches and registries of npm, pnpm, Yarn and Bun. */
  public static final Toolchain NPM = new Toolchain("npm", NpmSetup::new, "package.json");

  /** The caches and indexes of pip, uv and Poetry. */
  public static final Toolchain PIP =
      new Toolchain("pip", PipSetup::new, "pyproject.toml", "requirements.txt", "setup.py");

  /** cargo's home, and its registries. */
  public static final Toolchain CARGO = new Toolchain("cargo", CargoSetup::new, "Cargo.toml");

  private static final Toolchain DETECTED_GRADLE =
      new Toolchain(GRADLE.name, GradleSetup::detected);

  private final String name;
  private final ToolSetup.Factory factory;
  private final List<String> markers;

  private Toolchain(String name, ToolSetup.Factory factory, String... markers) {
    this.name = name;
    this.factory = factory;
    this.markers = List.of(markers);
  }

  /** Every toolchain. Later releases may add more. */
  public static List<Toolchain> all() {
    return List.of(GO, MAVEN, GRADLE, NPM, PIP, CARGO);
  }

  /**
   * The toolchain of that name, in any case.
   *
   * @throws IllegalArgumentException if there is none; the message lists the names
   */
  public static Toolchain named(String name) {
    for (Toolchain toolchain : all()) {
      if (toolchain.name.equalsIgnoreCase(name.strip())) {
        return toolchain;
      }
    }
    throw new IllegalArgumentException(
        "Unknown toolchain " + Text.quoted(name) + ": use one of " + all());
  }

  /**
   * The toolchains whose build file, such as {@code go.mod}, is in {@code project}. No file is
   * opened. Each result equals its constant. A detected Gradle still opens no local port under
   * Seatbelt, because a project's files must not be able to open one.
   */
  public static List<Toolchain> detect(Path project) {
    return all().stream()
        .filter(tool -> tool.markers.stream().map(project::resolve).anyMatch(Files::isRegularFile))
        .map(Toolchain::detected)
        .toList();
  }

  /** The name that {@link #named} takes. */
  public String name() {
    return name;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Toolchain toolchain && name.equals(toolchain.name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public String toString() {
    return name;
  }

  @Override
  void addTo(LaunchBuilder launch) {
    launch.afterParts(
        () -> {
          ToolConfig config = config(launch);
          Path own =
              launch.runFolder(name, ToolchainGrant.reason(name), folder -> config.writeFiles());
          launch.policy.tag(ToolchainFolders.of(config.files.build(), own));
          config.addTo(launch);
          launch.toolchains.add(name);
        });
  }

  /** Reads the user's settings, for a tool whose private files will be in {@code folder}. */
  ToolConfig configure(RunState run, UserEnvironment user, Path folder) throws IOException {
    ToolConfig config = new ToolConfig(name, user);
    Path scratch = run.newFolder(name);
    try {
      factory.create(config, folder, scratch).configure();
    } finally {
      Trees.delete(scratch);
    }
    return config;
  }

  /** This toolchain as {@link #detect} gives it. */
  Toolchain detected() {
    return equals(GRADLE) ? DETECTED_GRADLE : this;
  }

  boolean isSetUpIn(LaunchBuilder launch) {
    return launch.toolchains.contains(name);
  }

  /** Allows the registries, and sets up no cache. */
  void addHostsTo(LaunchBuilder launch) {
    launch.afterParts(() -> config(launch).hosts.forEach(launch.policy::allowHost));
  }

  /** Reads the user's settings once for each run. */
  private ToolConfig config(LaunchBuilder launch) throws IOException {
    RunState run = launch.run;
    if (run.cache.get(factory) instanceof ToolConfig known) {
      return known;
    }
    ToolConfig config = configure(run, UserEnvironment.of(launch), run.sharedFolder(name));
    return (ToolConfig) run.cache.computeIfAbsent(factory, key -> config);
  }
}
