package dev.fence4j.internal.host;

import dev.fence4j.PathRule;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.util.FileStart;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The name, address and ignore list that the host's git uses in one directory, for a child that
 * cannot read the person's settings. The rest of a hidden file stays hidden: it can hold tokens.
 */
public final class GitIdentity {
  /** An include may name a FIFO that an earlier launch left, and git would wait on it for ever. */
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private static final int MAX_BYTES = 4 << 20;
  private static final String IGNORE = "core.excludesfile";

  private static final Pattern IDENTITY =
      Pattern.compile("(?i)(user|author|committer)\\.(name|email)|user\\.useconfigonly");
  private static final List<String> VARIABLES =
      Text.words("GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL EMAIL");

  /**
   * @param personal whether it is a global or a system setting, as against a repository's
   * @param origin its file, unless git names that by a relative path
   */
  private record Setting(boolean personal, Optional<Path> origin, String key, String value) {
    boolean isIdentity() {
      return IDENTITY.matcher(key).matches();
    }
  }

  private final GitLocations locations;
  private final List<Setting> settings = new ArrayList<>();
  private Predicate<Path> mayUse = file -> true;

  private GitIdentity(GitLocations locations) {
    this.locations = locations;
  }

  /** Passes on the host's variables that set a name or an address. */
  public static void inherit(Map<String, String> host, Map<String, String> child) {
    VARIABLES.stream().filter(host::containsKey).forEach(name -> child.put(name, host.get(name)));
    String count = host.getOrDefault(GitVariables.COUNT, "");
    if (!count.matches("\\d{1,4}") || child.containsKey(GitVariables.COUNT)) {
      return;
    }
    for (int i = 0; i < Integer.parseInt(count); i++) {
      String key = host.getOrDefault("GIT_CONFIG_KEY_" + i, "");
      if (IDENTITY.matcher(key).matches()) {
        GitVariables.add(child, key, host.getOrDefault("GIT_CONFIG_VALUE_" + i, ""));
      }
    }
  }

  /** Asks in the directory, since a conditional include can give each project its own identity. */
  public static Optional<GitIdentity> ask(Path git, Path directory, GitLocations locations) {
    List<String> argv =
        List.of(git.toString(), "config", "--list", "--null", "--show-scope", "--show-origin");
    Subprocess query =
        new Subprocess(argv, TIMEOUT).directory(directory).environment(locations.variables());
    String[] fields;
    try {
      fields = query.maxOutput(MAX_BYTES).runUninterruptibly().output().split("\0", -1);
    } catch (IOException cannotAsk) {
      return Optional.empty();
    }
    GitIdentity identity = new GitIdentity(locations);
    for (int i = 0; i + 3 < fields.length; i += 3) {
      String[] pair = fields[i + 2].split("\n", 2);
      identity.settings.add(
          new Setting(
              !fields[i].equals("local") && !fields[i].equals("worktree"),
              locations.expand(fields[i + 1].replaceFirst("^file:", "")).filter(Path::isAbsolute),
              pair[0],
              pair.length == 2 ? pair[1] : "true"));
    }
    return Optional.of(identity);
  }

  /** Forgets whatever does not come from a file whose real path passes the test. */
  public void keepOnlyFrom(Predicate<Path> files) {
    mayUse = files;
    settings.removeIf(each -> each.origin.map(RealPaths::asFarAsItExists).filter(files).isEmpty());
  }

  /** Whether there is a name and an address, in the settings or in the child's variables. */
  public boolean isComplete(Map<String, String> child) {
    return (has("user.name") || has("author.name") || child.containsKey("GIT_AUTHOR_NAME"))
        && (has("user.email")
            || has("author.email")
            || child.containsKey("GIT_AUTHOR_EMAIL")
            || child.containsKey("EMAIL"));
  }

  private boolean has(String key) {
    return settings.stream().anyMatch(each -> each.key.equals(key) && !each.value.isBlank());
  }

  /** Whether there is nothing to pass on. */
  public boolean isEmpty() {
    return sources().isEmpty() && settings.stream().noneMatch(Setting::isIdentity);
  }

  /** The files that the name, the address and the ignore list come from. */
  public List<Path> sources() {
    return Stream.concat(
            settings.stream()
                .filter(setting -> setting.isIdentity() || setting.key.equals(IGNORE))
                .flatMap(setting -> setting.origin.stream()),
            ignoreFile().filter(Files::isRegularFile).stream())
        .toList();
  }

  private Optional<Setting> ignoreSetting() {
    return settings.stream()
        .filter(setting -> setting.personal && setting.key.equals(IGNORE))
        .reduce((earlier, later) -> later);
  }

  private Optional<Path> ignoreFile() {
    Optional<Setting> named = ignoreSetting();
    return named.isEmpty()
        ? Optional.of(locations.folder().resolve("ignore"))
        : locations.expand(named.get().value).filter(Path::isAbsolute);
  }

  /** What the child's git should ignore: the matches of read patterns, and the person's list. */
  public Optional<byte[]> ignoreList(FileRules files) {
    byte[] matches = IgnoredMatches.of(files).getBytes(FileNames.charset());
    Optional<byte[]> own = ownIgnoreList(files);
    if (matches.length == 0) {
      return own;
    }
    ByteArrayOutputStream both = new ByteArrayOutputStream();
    both.writeBytes(matches);
    own.ifPresent(both::writeBytes);
    return Optional.of(both.toByteArray());
  }

  /** Empty if a launch could have made its name lead to a secret. */
  private Optional<byte[]> ownIgnoreList(FileRules files) {
    if (ignoreFile().isEmpty()) {
      return Optional.empty();
    }
    try {
      RealPaths paths = new RealPaths();
      Resolved list = paths.resolve(ignoreFile().get());
      List<Path> onTheWay = new ArrayList<>(list.links().keySet());
      for (Path origin : ignoreSetting().flatMap(Setting::origin).stream().toList()) {
        Resolved naming = paths.resolve(origin);
        onTheWay.addAll(naming.links().keySet());
        onTheWay.add(naming.real());
      }
      boolean planted = onTheWay.stream().anyMatch(path -> files.access(path) == Access.WRITE);
      boolean hidden = files.access(list.real()) == Access.NONE;
      if (list.found() != Found.FILE
          || !Files.isRegularFile(list.real())
          || planted
          || !mayUse.test(list.real())
          || (hidden && isDeniedOnPurpose(list.real(), files))) {
        return Optional.empty();
      }
      return Optional.of(FileStart.read(list.real(), MAX_BYTES, LinkOption.NOFOLLOW_LINKS));
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }

  /** Any other deny than one on all of the home or of git's folder, as on a credential store. */
  private boolean isDeniedOnPurpose(Path real, FileRules files) {
    Path home = RealPaths.asFarAsItExists(locations.home());
    Path folder = RealPaths.asFarAsItExists(locations.folder().resolveSibling("")).resolve("git");
    return files.denies().stream()
        .filter(deny -> deny.kind() == PathRule.Kind.DENY_READ)
        .map(PathRule::path)
        .anyMatch(
            deny -> real.startsWith(deny) && !home.startsWith(deny) && !folder.startsWith(deny));
  }

  /**
   * A global configuration file for the child, with no includes.
   *
   * @param isOpen whether the child may have all the settings of the file at this real path
   * @param ignoreList where the child finds its copy of that list
   */
  public String config(Predicate<Path> isOpen, Optional<Path> ignoreList) {
    StringBuilder text = new StringBuilder();
    for (Setting setting : settings) {
      boolean open = setting.origin.map(RealPaths::asFarAsItExists).filter(isOpen).isPresent();
      boolean wanted =
          setting.key.equals(IGNORE) || (open && !setting.key.matches("include(if)?\\..*"));
      if (setting.isIdentity() || (setting.personal && wanted)) {
        text.append(line(setting.key, setting.value));
      }
    }
    ignoreList.ifPresent(copy -> text.append(line(IGNORE, copy.toString())));
    return text.toString();
  }

  private static String line(String key, String value) {
    int first = key.indexOf('.');
    int last = key.lastIndexOf('.');
    String subsection = first == last ? "" : " " + quoted(key.substring(first + 1, last));
    return "[%s%s]\n\t%s = %s\n"
        .formatted(
            key.substring(0, Math.max(first, 0)),
            subsection,
            key.substring(last + 1),
            quoted(value));
  }

  private static String quoted(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
  }
}
