package dev.fence4j.config.internal.layers;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.config.ConfigException;
import dev.fence4j.config.internal.json.JsonFile;
import dev.fence4j.config.internal.json.Malformed;
import dev.fence4j.config.internal.json.Value;
import dev.fence4j.config.internal.policy.PathText;
import dev.fence4j.config.internal.policy.PolicyFormat;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The user's folder of Fence settings: where it is, and what its {@code machine.json} says. */
public final class MachineFolder {
  private static final String FILE = "machine.json";
  private static final String APPROVALS = "approvals";
  private static final List<String> KEYS =
      Text.words(
"""
version off backend allowHosts denyHosts denyRead denyWrite denyReadMatching denyWriteMatching
limits $schema
""");

  /** Whether launches are fenced, and by which backend. With the fence off, there is no backend. */
  public record Enforcement(boolean off, Optional<String> backend) {}

  public record Settings(Enforcement enforcement, Policy rules) {}

  final Map<String, String> environment;
  private final List<Path> homes;

  /** The folder in use, then those that a process with other variables would use. */
  private final List<Path> folders;

  public MachineFolder(Map<String, String> environment) {
    this.environment = environment;
    homes =
        absolute(environment.getOrDefault("HOME", ""), System.getProperty("user.home", ""))
            .toList();
    // With no home at all, use a place that only root can write.
    Stream<Path> defaults =
        homes.isEmpty()
            ? Stream.of(Path.of("/etc"))
            : homes.stream().map(h -> h.resolve(".config"));
    folders =
        Stream.concat(absolute(environment.getOrDefault("XDG_CONFIG_HOME", "")), defaults)
            .map(config -> config.resolve("fence"))
            .distinct()
            .toList();
  }

  /** Drops relative paths, which would put the machine's file in the current project. */
  private static Stream<Path> absolute(String... values) {
    return Stream.of(values).filter(value -> value.startsWith("/")).map(Path::of);
  }

  public Optional<Path> home() {
    return homes.stream().findFirst();
  }

  public Path file() {
    return folders.get(0).resolve(FILE);
  }

  public Path approvals() {
    return folders.get(0).resolve(APPROVALS);
  }

  public Path projects() {
    return folders.get(0).resolve("projects");
  }

  /** Creates a subfolder. A link in its path is trusted, since no launch can change it. */
  static Path create(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder, Trees.PRIVATE_FOLDER);
    }
    return folder.toRealPath();
  }

  /** The name, without an ending, of a project file's entry in those subfolders. */
  static String nameFor(Path projectFile) {
    return Text.sha256(projectFile.toString().getBytes(UTF_8));
  }

  void protect(Sandbox.Builder sandbox) {
    for (Path folder : folders) {
      // The entries are protected too, since each may be a link into a repository of dotfiles.
      Stream.of(folder, folder.resolve(FILE), folder.resolve(APPROVALS))
          .forEach(path -> sandbox.protect(path, "the machine's settings"));
    }
  }

  public Settings read(Path workspace) throws ConfigException {
    if (!isPresent(file())) {
      return new Settings(new Enforcement(false, Optional.empty()), Policy.builder().build());
    }
    Value root = new JsonFile(file()).parse();
    String elsewhere = "it belongs in a policy file; the switch here is \"off\": true";
    root.keys(KEYS, PolicyFormat.KEYS::contains, elsewhere);
    boolean off = root.get("off").flag();
    Optional<String> backend = root.get("backend").as(MachineFolder::backend);
    PathText paths = new PathText(realFolder(), home(), Optional.of(workspace));
    Policy rules = PolicyFormat.readRules(root, KEYS, paths);
    root.finish();
    return new Settings(new Enforcement(off, off ? Optional.empty() : backend), rules);
  }

  private Path realFolder() throws ConfigException {
    try {
      return folders.get(0).toRealPath();
    } catch (IOException e) {
      throw JsonFile.unreadable(file(), e);
    }
  }

  private static String backend(String name) {
    if (name.isBlank()) {
      throw new Malformed("the name is empty", "name a backend, or leave the key out");
    }
    return name.strip();
  }

  /** Whether a settings file exists. One that cannot be examined or trusted is refused. */
  static boolean isPresent(Path file) throws ConfigException {
    PosixFileAttributes found;
    try {
      found = Files.readAttributes(file, PosixFileAttributes.class);
    } catch (NoSuchFileException absent) {
      return false;
    } catch (IOException e) {
      if (isOutOfReach(file, e)) {
        return false;
      }
      throw JsonFile.unreadable(file, e);
    }
    if (!found.isRegularFile()) {
      throw ConfigException.of(file, "this is not a plain file", "replace it with one");
    }
    if (found.permissions().contains(PosixFilePermission.OTHERS_WRITE)) {
      throw ConfigException.of(file, "every user can write it", "check it, then run chmod o-w");
    }
    return true;
  }

  /**
   * Whether the file counts as absent: HOME may be a file such as /dev/null, or another user's home
   * after su. A locked folder of this user's does not count, because a launch may have locked it to
   * get rid of the denies inside.
   */
  private static boolean isOutOfReach(Path file, IOException failure) {
    Path visible = file;
    while (!Files.exists(visible) && visible.getParent() != null) {
      visible = visible.getParent();
    }
    try {
      return failure instanceof AccessDeniedException
          ? !Files.getOwner(visible).getName().equals(System.getProperty("user.name"))
              && !"?".equals(System.getProperty("user.name"))
          : !Files.isDirectory(visible);
    } catch (IOException unknown) {
      return false;
    }
  }
}
