package dev.fence4j.docker.internal.settings;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.engine.ClientConfig;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.container.ImagePaths;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A host path mounted at a container path of the user's choice: {@code HOST:CONTAINER}, writable
 * unless {@code :ro} follows. Make one with {@link #parse}.
 *
 * <p>The host's path may use {@code ~}, {@code $HOME} and {@code $WORKSPACE}, the launch's working
 * directory. Each launch checks it again, against the real files and its policy.
 */
public record ExtraMount(String source, Path target, boolean writable) {
  private static final String WHAT = "mount";
  private static final Pattern VARIABLE = Pattern.compile("^~(?=/|$)|\\$\\{([^}]*)\\}|\\$(\\w*)");

  /** A mount on one of these would hide what a launch needs. Mounts beneath them are allowed. */
  private static final List<Path> PARENTS = ImagePaths.paths("/home /opt /root /tmp");

  private static final Path ANY_WORKSPACE = Path.of("/workspace");

  /**
   * Checks one entry, as far as that can be done with no launch.
   *
   * @throws IllegalArgumentException naming the entry and the remedy
   */
  public static ExtraMount parse(String entry) {
    return parse(entry, System.getenv());
  }

  public static ExtraMount parse(String entry, Map<String, String> hostEnvironment) {
    String[] parts = entry.strip().split(":", -1);
    String mode = parts.length == 3 ? parts[2] : "rw";
    if (parts.length < 2 || parts.length > 3 || !List.of("ro", "rw").contains(mode)) {
      throw Remedies.invalid(WHAT, entry, "write HOST:CONTAINER, or HOST:CONTAINER:ro");
    }
    ContainerPaths.plain(WHAT, entry, parts[0]);
    if (VARIABLE.matcher(parts[1]).find()) {
      throw Remedies.invalid(WHAT, entry, "write the container's path in full, with no variable");
    }
    Path target = ContainerPaths.parse(WHAT, entry, parts[1]);
    if (ImagePaths.isSystem(target) || PARENTS.contains(target)) {
      throw Remedies.invalid(WHAT, entry, "that is a system folder; use one such as /data");
    }
    ExtraMount mount = new ExtraMount(parts[0], target, mode.equals("rw"));
    Path home = Path.of(hostEnvironment.getOrDefault("HOME", System.getProperty("user.home", "/")));
    Path source = mount.source(home, ANY_WORKSPACE);
    if (!source.isAbsolute()) {
      throw Remedies.invalid(WHAT, entry, "start the host's path with /, ~, $HOME or $WORKSPACE");
    }
    List<Path> stores;
    try {
      stores = new CredentialStores(hostEnvironment).paths();
    } catch (FenceException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
    Optional<String> danger =
        danger(source, new ClientConfig(hostEnvironment, Optional.empty()).sockets(), stores);
    if (danger.isPresent()) {
      throw Remedies.invalid(WHAT, entry, danger.get() + "; mount a folder of its own");
    }
    return mount;
  }

  /** Why a host path must not be mounted, if it must not. */
  public static Optional<String> danger(Path source, List<Path> sockets, List<Path> stores) {
    if (source.endsWith("docker.sock") || sockets.stream().anyMatch(s -> s.startsWith(source))) {
      return Optional.of("it would expose the engine's socket");
    }
    if (ImagePaths.isKernel(source)) {
      return Optional.of("it would expose the host's kernel");
    }
    return stores.stream()
        .filter(store -> ContainerPaths.overlap(store, source))
        .findFirst()
        .map(store -> "it would expose the credential store " + Text.quoted(store));
  }

  public Path source(Path home, Path workspace) {
    Matcher variables = VARIABLE.matcher(source);
    return Path.of(variables.replaceAll(found -> expand(found, home, workspace))).normalize();
  }

  private String expand(MatchResult variable, Path home, Path workspace) {
    String name = variable.group(1) != null ? variable.group(1) : variable.group(2);
    return switch (Objects.requireNonNullElse(name, "HOME")) {
      case "HOME" -> Matcher.quoteReplacement(home.toString());
      case "WORKSPACE" -> Matcher.quoteReplacement(workspace.toString());
      default -> throw Remedies.invalid(WHAT, this, "only $HOME and $WORKSPACE are expanded");
    };
  }

  public void checkApartFrom(ExtraMount other) {
    if (ContainerPaths.overlap(target, other.target)) {
      String remedy = "it collides with " + Text.quoted(other) + "; give it another container path";
      throw Remedies.invalid(WHAT, this, remedy);
    }
  }

  /** The entry, with its variables not expanded. */
  @Override
  public String toString() {
    return source + ":" + target + (writable ? "" : ":ro");
  }
}
