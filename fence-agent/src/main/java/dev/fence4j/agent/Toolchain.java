package dev.fence4j.agent;

import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Lets a build tool work in a launch. The tool gets caches that last for the run, start warm from
 * the person's and never write to them, and may reach the registries that the person's own settings
 * name. Those settings are read once a run, outside the project, and no login is taken from them.
 */
public final class Toolchain extends Part {
  /** Go's module and build caches, and its module proxy. */
  public static final Toolchain GO = new Toolchain("go", GoSetup::read, "go.mod", "go.work");

  /** Maven's local repository, and its mirrors. */
  public static final Toolchain MAVEN = new Toolchain("maven", MavenSetup::read, "pom.xml");

  /** Gradle's caches, and the Maven repositories that it uses. */
  public static final Toolchain GRADLE =
      new Toolchain(
          "gradle",
          (person, scratch) -> new GradleSetup(person, scratch, false),
          "build.gradle",
          "build.gradle.kts",
          "settings.gradle",
          "settings.gradle.kts");

  /** The caches and registries of npm, pnpm, Yarn and Bun. */
  public static final Toolchain NPM = new Toolchain("npm", NpmSetup::read, "package.json");

  /** The caches and indexes of pip, uv and Poetry. */
  public static final Toolchain PIP =
      new Toolchain("pip", PipSetup::read, "pyproject.toml", "requirements.txt", "setup.py");

  /** cargo's home, and its registries. */
  public static final Toolchain CARGO = new Toolchain("cargo", CargoSetup::new, "Cargo.toml");

  private static final Toolchain DETECTED_GRADLE =
      new Toolchain(GRADLE.name, (person, scratch) -> new GradleSetup(person, scratch, true));

  private final String name;
  private final ToolSetup.Reader reader;
  private final List<String> markers;
  private final Map<Run, Provision> byRun = Collections.synchronizedMap(new WeakHashMap<>());

  private Toolchain(String name, ToolSetup.Reader reader, String... markers) {
    this.name = name;
    this.reader = reader;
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
    return all().stream()
        .filter(toolchain -> toolchain.name.equalsIgnoreCase(name.strip()))
        .findFirst()
        .orElseThrow(() -> Presets.unknown("toolchain", name, all()));
  }

  /**
   * Those whose build file, such as {@code go.mod}, is in {@code project}. None is opened. Each
   * equals its constant, but a detected Gradle opens no local port under Seatbelt, since the
   * project made the choice.
   */
  public static List<Toolchain> detect(Path project) {
    return all().stream()
        .filter(tool -> tool.markers.stream().map(project::resolve).anyMatch(Files::isRegularFile))
        .map(tool -> tool.equals(GRADLE) ? DETECTED_GRADLE : tool)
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
  void addTo(Recipe recipe) {
    recipe.afterParts(() -> provide(recipe));
  }

  private void provide(Recipe recipe) throws IOException {
    Provision provision = derived(recipe);
    recipe.runFolder(name, name + ": this run's caches", folder -> provision.fill());
    provision.addTo(recipe);
  }

  /** Allows the registries alone. */
  void addHostsTo(Recipe recipe) {
    recipe.afterParts(() -> derived(recipe).hosts.forEach(recipe.policy()::allowHost));
  }

  private Provision derived(Recipe recipe) throws IOException {
    Provision known = byRun.get(recipe.run());
    if (known != null) {
      return known;
    }
    PersonalSetup person = PersonalSetup.of(recipe);
    Provision provision = new Provision(name);
    Path scratch = recipe.run().newFolder(name);
    try {
      ToolSetup setup = reader.read(person, scratch);
      setup.addHosts(provision);
      setup.prepare(recipe.run().sharedFolder(name), provision);
    } finally {
      Trees.delete(scratch);
    }
    return byRun.computeIfAbsent(recipe.run(), run -> provision);
  }
}
