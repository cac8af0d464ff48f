package dev.fence4j.internal.home;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.util.FileStart;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a child is to see of a hidden home. Every path goes in through here, so this is the one
 * place that keeps out planted links, denied paths and the folders that all programs share.
 */
public final class HomeView {
  /** What the policy says of a real path. */
  public interface Rules {
    /** Whether it is in a hidden home, outside the grants. */
    boolean isHidden(Path path);

    /** Whether it would be unreadable without a private home too. */
    boolean isDenied(Path path);

    /** Whether an earlier launch under this policy could have put it there. */
    boolean isInWriteGrant(Path path);
  }

  /** Many programs keep their data side by side in each of these. */
  private static final List<String> SHARED =
      List.of(".config", ".cache", ".local/share", ".local/state", "Library/Application Support");

  private static final List<String> SHARED_VARIABLES =
      List.of("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME");

  private static final int MAX_ENTRIES = 5_000;

  final Rules rules;
  final Set<Path> homes;
  final Map<String, String> host;

  private final RealPaths paths;
  private final CredentialStores credentials;
  private final Set<Path> shared = new HashSet<>();
  private final Set<Path> shown = new HashSet<>();
  private final Map<Path, BuiltInDeny> withheld = new HashMap<>();
  private final Map<Path, Path> links = new HashMap<>();
  private final Map<String, String> variables = new HashMap<>();
  private final Map<Path, String> versionFiles = new HashMap<>();
  private final Set<String> warnings = new LinkedHashSet<>();

  public HomeView(Rules rules, RealPaths paths, CredentialStores credentials)
      throws FenceException {
    this.rules = rules;
    this.paths = paths;
    this.credentials = credentials;
    homes = credentials.homes();
    host = credentials.hostEnvironment();
    Stream.concat(
            homes.stream()
                .flatMap(
                    home -> Stream.concat(Stream.of(home), SHARED.stream().map(home::resolve))),
            SHARED_VARIABLES.stream().flatMap(name -> variable(name).stream()))
        .flatMap(folder -> resolve(folder).stream())
        .forEach(folder -> shared.add(folder.real()));
  }

  /** The real paths to show, with all beneath them. */
  public Set<Path> shown() {
    return shown;
  }

  /** The real paths to hide though they may lie in one of those, or to show as blank. */
  public Map<Path, BuiltInDeny> withheld() {
    return withheld;
  }

  /** The symlinks on the way to the tools, with their text. */
  public Map<Path, Path> links() {
    return links;
  }

  public Map<String, String> variables() {
    return variables;
  }

  public Map<Path, String> versionFiles() {
    return versionFiles;
  }

  public Set<String> warnings() {
    return warnings;
  }

  Optional<Path> variable(String name) {
    return absolute(host.getOrDefault(name, ""));
  }

  static Optional<Path> absolute(String text) {
    try {
      return text.startsWith("/") ? Optional.of(Path.of(text)) : Optional.empty();
    } catch (InvalidPathException unspeltInThisLocale) {
      return Optional.empty();
    }
  }

  private Optional<Resolved> resolve(Path path) {
    try {
      return Optional.of(paths.resolve(path));
    } catch (FenceException | InvalidPathException unusable) {
      // One odd name among a person's programs must not refuse every launch.
      return Optional.empty();
    }
  }

  /** Where a path leads. Empty if it is missing or denied, or a launch could have chosen that. */
  Optional<Resolved> follow(Path path) {
    Optional<Resolved> found =
        resolve(path).filter(Resolved::exists).filter(each -> !rules.isDenied(each.real()));
    Optional<Path> planted =
        found.flatMap(
            each -> each.links().keySet().stream().filter(rules::isInWriteGrant).findFirst());
    return planted.isEmpty() ? found : Optional.empty();
  }

  /** Tells the person of a tool that {@link #follow} passed over because of a link. */
  void warnIfPlanted(Path path) {
    for (Resolved found : resolve(path).filter(Resolved::exists).stream().toList()) {
      Path real = found.real();
      if (rules.isHidden(real) && !isShown(real) && !rules.isDenied(real)) {
        found.links().keySet().stream()
            .filter(rules::isInWriteGrant)
            .findFirst()
            .ifPresent(
                link ->
                    warnings.add(
                        "%s stays hidden: a launch may have planted the symlink %s that leads to it."
                            .formatted(Text.quoted(real), Text.quoted(link))));
      }
    }
  }

  /** Whether this real folder is or holds a home, or a folder that all programs share. */
  boolean isShared(Path folder) {
    return shared.stream().anyMatch(each -> each.startsWith(folder));
  }

  boolean isShown(Path real) {
    for (Path at = real; at != null && !withheld.containsKey(at); at = at.getParent()) {
      if (shown.contains(at)) {
        return true;
      }
    }
    return false;
  }

  /** Shows what {@link #follow} found, unless it is shared. */
  void show(Resolved found) {
    if (!isShared(found.real())) {
      keepLinks(found);
      if (rules.isHidden(found.real())) {
        shown.add(found.real());
      }
    }
  }

  /** A backend that mounts must make these again, even if they lead out of the home. */
  void keepLinks(Resolved found) {
    if (rules.isHidden(found.real()) || found.links().keySet().stream().anyMatch(rules::isHidden)) {
      links.putAll(found.links());
    }
  }

  /** Keeps a file or folder hidden, if it is there. */
  void withhold(Path path, String reason) {
    inHiddenHome(path)
        .ifPresent(
            found -> {
              Path real = found.real();
              boolean isFolder = found.found() == Found.FOLDER;
              withheld.put(
                  real,
                  isFolder ? BuiltInDeny.folder(real, reason) : BuiltInDeny.file(real, reason));
            });
  }

  /** Shows {@code blank} in place of a file whose tool would fail if it could not read it. */
  void blank(Path file, String blank, String reason) {
    inHiddenHome(file)
        .filter(found -> found.found() == Found.FILE)
        .map(Resolved::real)
        .ifPresent(real -> withheld.put(real, new BuiltInDeny(real, reason, blank, true)));
  }

  private Optional<Resolved> inHiddenHome(Path path) {
    return resolve(path).filter(found -> found.exists() && rules.isHidden(found.real()));
  }

  /** The start of a plain file that no launch could have written, or else nothing. */
  String read(Path file, int maxBytes) {
    Optional<Path> real = follow(file).map(Resolved::real).filter(Files::isRegularFile);
    if (real.isEmpty() || rules.isInWriteGrant(real.get())) {
      return "";
    }
    try {
      return new String(FileStart.read(real.get(), maxBytes, NOFOLLOW_LINKS), UTF_8);
    } catch (IOException unreadable) {
      return "";
    }
  }

  static List<Path> entriesOf(Path folder) {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.limit(MAX_ENTRIES).toList();
    } catch (IOException | UncheckedIOException unlistable) {
      return List.of();
    }
  }

  List<Path> linksIn(Path folder) {
    try {
      return credentials.links.in(folder, 1, Set.of());
    } catch (FenceException unlistable) {
      return List.of();
    }
  }
}
