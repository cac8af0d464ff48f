package dev.fence4j.docker;

import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.docker.internal.settings.ContainerPaths;
import dev.fence4j.docker.internal.settings.PersistentMounts;
import dev.fence4j.docker.internal.settings.PersistentMounts.Folder;
import dev.fence4j.internal.host.RealPaths;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Folders of a container's home that outlive it: an agent's own, and those that all agents share.
 * Immutable. They are kept under a root that the host chooses, start empty, and are never the
 * user's real ones. A malformed value throws {@link IllegalArgumentException}.
 */
public final class PersistentFolders {
  /** Shared unless {@link #withShared} says otherwise, so that one login serves every agent. */
  public static final List<String> DEFAULT_SHARED = List.of(".config/gh", ".config/glab-cli");

  private static final String WHAT = "persistent folder";
  private static final String LAYOUT = "v1";
  private static final Pattern AGENT = Pattern.compile("[a-z0-9][a-z0-9._-]{0,63}");
  private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_]\\w*");

  /** Each of these would hold many tools' logins, and hide what an image keeps there. */
  private static final Set<String> TOO_WIDE = Set.of("", ".config", ".local", ".local/share");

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

  /** Checks one entry, as when a host saves a setting, and returns it as it will be used. */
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

  /**
   * Drops a folder that is inside another: it persists anyway, and a launch could replace it with a
   * symlink.
   */
  private static List<Path> parseAll(Collection<String> entries) {
    return RealPaths.outermost(entries.stream().map(entry -> Path.of(checkFolder(entry))).toList());
  }

  PersistentMounts mounts() {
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
    return new PersistentMounts(root, folders, variables);
  }
}
