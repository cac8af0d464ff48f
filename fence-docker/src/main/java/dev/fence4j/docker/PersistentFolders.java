package dev.fence4j.docker;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Folders of a container's home that outlive it: an agent's own, and those that all agents share.
 * Immutable. They are kept under a root that the host chooses, start empty, and are never the
 * person's real ones. A malformed value throws {@link IllegalArgumentException}.
 */
public final class PersistentFolders {
  /** Shared unless {@link #withShared} says otherwise, so that one login serves every agent. */
  public static final List<String> DEFAULT_SHARED = List.of(".config/gh", ".config/glab-cli");

  private static final String WHAT = "persistent folder";
  private static final String LAYOUT = "v1";
  private static final Pattern AGENT = Pattern.compile("[a-z0-9][a-z0-9._-]{0,63}");
  private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_]\\w*");

  /** Each would pool many tools' logins, and hide what an image keeps there. */
  private static final Set<String> TOO_WIDE = Set.of("", ".config", ".local", ".local/share");

  /** By a folder's last name, so that the variable follows a folder that was moved. */
  private static final Map<String, String> TOOL_VARIABLES =
      Map.of("gh", "GH_CONFIG_DIR", "glab-cli", "GLAB_CONFIG_DIR");

  /** One folder: its path from the container's home, where the host keeps it, and why. */
  record Folder(Path inHome, Path onHost, String reason) {}

  private final Path root;
  private final List<Path> shared;
  private final String agent;
  private final List<Path> own;
  private final Map<String, Path> variables;

  private PersistentFolders(
      Path root, List<Path> shared, String agent, List<Path> own, Map<String, Path> variables) {
    this.root = root;
    this.shared = shared;
    this.agent = agent;
    this.own = own;
    this.variables = variables;
  }

  /** The default shared folders, kept under {@code root}. The first launch makes them. */
  public static PersistentFolders in(Path root) {
    Path real = RealPaths.asFarAsItExists(root);
    return new PersistentFolders(real, parseAll(DEFAULT_SHARED), "", List.of(), Map.of());
  }

  /** Replaces the shared folders. Each is a path from the home, such as {@code .config/gh}. */
  public PersistentFolders withShared(Collection<String> folders) {
    return new PersistentFolders(root, parseAll(folders), agent, own, variables);
  }

  /**
   * Sets the agent and its folders. They win over any shared folder that they overlap.
   *
   * @param variables names to set inside, each to a path from the home, such as {@code
   *     CLAUDE_CONFIG_DIR} to {@code .claude}
   */
  public PersistentFolders withAgent(
      String id, Collection<String> folders, Map<String, String> variables) {
    if (!AGENT.matcher(id).matches()) {
      throw Remedies.invalid("agent", id, "use up to 64 lower-case letters, digits and . _ -");
    }
    Map<String, Path> paths = new TreeMap<>();
    variables.forEach(
        (name, path) -> {
          if (!VARIABLE.matcher(name).matches()) {
            throw Remedies.invalid("variable", name, "use letters, digits and _");
          }
          paths.put(name, fromHome(path));
        });
    return new PersistentFolders(root, shared, id, parseAll(folders), paths);
  }

  /**
   * Checks one folder's entry, as when a host saves a setting, and returns it as it will be used.
   */
  public static String checkFolder(String entry) {
    String path = fromHome(entry).toString();
    if (TOO_WIDE.contains(path)) {
      throw Remedies.invalid(WHAT, entry, "name one tool's folder, such as .config/gh");
    }
    return path;
  }

  private static Path fromHome(String entry) {
    String text = entry.strip().replaceFirst("^(~|\\$HOME|\\$\\{HOME\\})(/+|$)", "");
    Path path = ContainerPaths.plain(WHAT, entry, text);
    if (path.isAbsolute() || text.contains(":") || text.contains("$")) {
      throw Remedies.invalid(WHAT, entry, "give a path from the home, with no : or $");
    }
    return path;
  }

  /** A folder inside another is kept already, and a launch could swap it for a link. */
  private static List<Path> parseAll(Collection<String> entries) {
    List<Path> all = entries.stream().map(entry -> Path.of(checkFolder(entry))).distinct().toList();
    return all.stream().filter(path -> all.stream().filter(path::startsWith).count() == 1).toList();
  }

  Path root() {
    return root;
  }

  List<Folder> folders() {
    Path base = root.resolve(LAYOUT);
    List<Folder> folders = new ArrayList<>();
    for (Path path : own) {
      Path onHost = base.resolve("agents").resolve(agent).resolve(path);
      folders.add(new Folder(path, onHost, "kept for the agent " + agent));
    }
    for (Path path : shared) {
      if (own.stream().noneMatch(winner -> ContainerPaths.overlap(winner, path))) {
        folders.add(new Folder(path, base.resolve("shared").resolve(path), "kept for all agents"));
      }
    }
    return folders;
  }

  Map<String, String> environment(Path home) {
    Map<String, String> environment = new TreeMap<>();
    for (Folder folder : folders()) {
      String name = TOOL_VARIABLES.get(String.valueOf(folder.inHome().getFileName()));
      if (name != null) {
        environment.putIfAbsent(name, home.resolve(folder.inHome()).toString());
      }
    }
    variables.forEach((name, path) -> environment.put(name, home.resolve(path).toString()));
    return environment;
  }

  Optional<Path> hostPath(Path inHome) {
    for (Folder folder : folders()) {
      if (inHome.startsWith(folder.inHome())) {
        Path path = folder.onHost().resolve(folder.inHome().relativize(inHome));
        // A launch may have left a link there, to a file that only the host can read.
        return Optional.of(RealPaths.asFarAsItExists(path))
            .filter(real -> real.startsWith(folder.onHost()) && !Files.isSymbolicLink(real));
      }
    }
    return Optional.empty();
  }

  /** Makes each folder as the host's user. The engine would make it as root. */
  void create() throws FenceException {
    for (Folder folder : folders()) {
      Path path = folder.onHost();
      try {
        if (!RealPaths.asFarAsItExists(path).equals(path)) {
          throw new IOException("it passes through a symlink");
        }
        if (!Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
          Files.createDirectories(
              path,
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
      } catch (IOException e) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "Cannot use the persistent folder " + Text.quoted(path) + ": " + Text.quoted(e),
            "Remove what is in its way, or keep persistent folders elsewhere.",
            e);
      }
    }
  }
}
