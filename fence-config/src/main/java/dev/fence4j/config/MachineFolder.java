package dev.fence4j.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The person's own folder of settings: where it is, and what its file says. */
final class MachineFolder {
  private static final String FILE = "machine.json";
  private static final String APPROVALS = "approvals";
  private static final List<String> KEYS =
      List.of(
          "version",
          "off",
          "backend",
          "allowHosts",
          "denyHosts",
          "denyRead",
          "denyWrite",
          "$schema");

  /** How launches are fenced. With the switch on, the backend is of no account. */
  record Fencing(boolean off, Optional<String> backend) {}

  record Settings(Fencing fencing, Policy rules) {}

  private final List<Path> homes;

  /** The one in use, and then those that a process with other variables would use. */
  private final List<Path> folders;

  MachineFolder(Map<String, String> environment) {
    homes =
        absolute(environment.getOrDefault("HOME", ""), System.getProperty("user.home", ""))
            .toList();
    // With no home at all, a place that only root can write.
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

  /** A relative one would put the machine's file in whichever project is current. */
  private static Stream<Path> absolute(String... values) {
    return Stream.of(values).filter(value -> value.startsWith("/")).map(Path::of);
  }

  Optional<Path> home() {
    return homes.stream().findFirst();
  }

  Path file() {
    return folders.get(0).resolve(FILE);
  }

  Path approvals() {
    return folders.get(0).resolve(APPROVALS);
  }

  Path projects() {
    return folders.get(0).resolve("projects");
  }

  /** Makes one of those two folders. A link on the way is the person's: no launch can change it. */
  static Path create(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(
          folder,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }
    return folder.toRealPath();
  }

  /** The start of the name under which they keep something for a project file. */
  static String nameFor(Path projectFile) {
    return Source.sha256(projectFile.toString().getBytes(UTF_8));
  }

  void protect(Sandbox.Builder sandbox) {
    for (Path folder : folders) {
      // Each by name too, since it may be a link into a repository of dotfiles.
      Stream.of(folder, folder.resolve(FILE), folder.resolve(APPROVALS))
          .forEach(path -> sandbox.protect(path, "the machine's settings"));
    }
  }

  Settings read(Path workspace) throws ConfigException {
    if (!isPresent(file())) {
      return new Settings(new Fencing(false, Optional.empty()), Policy.builder().build());
    }
    Value root = Source.read(file(), Limits.SETTINGS).parse();
    root.keys(KEYS, MachineFolder::belongsElsewhere);
    boolean off = root.get("off").flag();
    Optional<String> backend = root.get("backend").as(MachineFolder::backend);
    Policy rules =
        PolicyFormat.readRules(
            root, KEYS, new PathText(realFolder(), home(), Optional.of(workspace)));
    root.finish();
    return new Settings(new Fencing(off, off ? Optional.empty() : backend), rules);
  }

  private Path realFolder() throws ConfigException {
    try {
      return folders.get(0).toRealPath();
    } catch (IOException e) {
      throw Source.unreadable(file(), e);
    }
  }

  private static Optional<String> belongsElsewhere(String key) {
    return Optional.of("it belongs in a policy file; the switch here is \"off\": true")
        .filter(text -> PolicyFormat.KEYS.contains(key));
  }

  private static String backend(String name) {
    if (name.isBlank()) {
      throw new Malformed("the name is empty", "name a backend, or leave the key out");
    }
    return name.strip();
  }

  /** Whether a file of the person's is there. One that cannot be trusted or seen is refused. */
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
      throw Source.unreadable(file, e);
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
   * HOME may be a file such as /dev/null, or another user's after su. A locked folder of our own is
   * different: a launch may have locked it, to be rid of the denies within.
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
