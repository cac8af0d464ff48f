package dev.fence4j.kubernetes.internal.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.PathRule;
import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.host.PatternRules;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides which of a pod's changes the host takes. It is all that enforces a write rule here. */
final class ReturnRules {
  private static final Set<String> SETTINGS = Set.of("config", "config.worktree", "commondir");

  private final CopiedPaths paths;
  private final FileRules rules;

  /** The folders above a deny, and what else is on the way to one. A link there would lift it. */
  private final Set<Path> fixed = new HashSet<>();

  /**
   * The denied and the fixed paths, by their names as a file system that ignores case sees them.
   */
  private final Map<String, Path> byFoldedName = new HashMap<>();

  /**
   * What the policy denies only because hooks or settings could be put there, which are judged
   * instead.
   */
  private final Set<Path> checked;

  /**
   * Those of them that are absent and may become folders, as {@code .git} does in an empty
   * workspace.
   */
  private final Set<Path> newGitFolders;

  ReturnRules(CopiedPaths paths, boolean judgesGit) {
    this.paths = paths;
    rules = paths.rules();
    checked = judgesGit ? GitRules.of(rules).checked() : Set.of();
    newGitFolders =
        checked.stream()
            .filter(path -> !isObeyed(path) && Files.notExists(path, NOFOLLOW_LINKS))
            .collect(Collectors.toSet());
    Set<Path> denied = new HashSet<>(paths.readOnly());
    rules.denies().stream().map(PathRule::path).forEach(denied::add);
    denied.addAll(rules.deniedIfReplaced().keySet());
    Stream.of(rules.pins(), rules.pinnedLinks(), rules.waypoints()).forEach(fixed::addAll);
    for (Path path : denied) {
      RealPaths.upFrom(path.getParent())
          .filter(above -> above.getNameCount() > 0)
          .forEach(fixed::add);
    }
    Stream.concat(denied.stream(), fixed.stream())
        .forEach(path -> byFoldedName.put(fold(path), path));
  }

  static String fold(Path path) {
    return Normalizer.normalize(path.toString(), Normalizer.Form.NFKC)
        .toUpperCase(Locale.ROOT)
        .toLowerCase(Locale.ROOT);
  }

  /** Whether git would obey or run a file of that name in a git folder. */
  private static boolean isObeyed(Path path) {
    return SETTINGS.contains(fold(path.getFileName()))
        || fold(path.resolveSibling("")).endsWith("/hooks");
  }

  boolean isInNewGitFolder(Path path) {
    return newGitFolders.stream().anyMatch(path::startsWith);
  }

  /** Whether a file at this path may come back only as far as its content is allowed. */
  boolean isJudgedByContent(Path path) {
    if (checked.contains(path)) {
      return true;
    }
    // A branch may have any name.
    return newGitFolders.stream()
        .filter(path::startsWith)
        .anyMatch(
            top ->
                isObeyed(path)
                    && !top.relativize(path).startsWith("refs")
                    && !top.relativize(path).startsWith("logs"));
  }

  private Access access(Path path) {
    return isInNewGitFolder(path)
        ? PatternRules.of(rules).limit(path, Access.WRITE)
        : rules.access(path);
  }

  /** Whether something may be put at this path, which passes through no link. */
  boolean mayWrite(Path path) {
    return access(path) == Access.WRITE
        && paths.roots().stream().anyMatch(path::startsWith)
        && paths.readOnly().stream().noneMatch(path::startsWith)
        && !rules.pinnedLinks().contains(path)
        && !isAnotherSpelling(path);
  }

  boolean isRoot(Path path) {
    return paths.roots().contains(path);
  }

  /** Whether the entry may also be removed, or become something of another type. */
  boolean mayReplace(Path path) {
    return mayWrite(path) && !fixed.contains(path) && !top(path).equals(path);
  }

  /** Whether a file or a link may be made where there is nothing, or put in place of one. */
  boolean mayHoldContent(Path path) {
    return mayWrite(path) && !fixed.contains(path);
  }

  /** A pod tells {@code .GIT} from {@code .git}, and the host's disk may not. */
  private boolean isAnotherSpelling(Path path) {
    Path top = top(path);
    for (Path at = path; at != null && !at.equals(top); at = at.getParent()) {
      Path known = byFoldedName.get(fold(at));
      if (known != null && !known.equals(at) && !fixed.contains(at)) {
        return true;
      }
    }
    PatternRules patterns = PatternRules.of(rules);
    return !patterns.all().isEmpty()
        && FileNames.canSpell(path)
        && patterns.denyOn(top.resolve(fold(top.relativize(path)))).isPresent();
  }

  /**
   * The write grant that a writable path lies in: the highest folder with no other rule between.
   */
  Path top(Path path) {
    Path top = path;
    for (Path above = path.getParent();
        above != null && access(above) == Access.WRITE;
        above = above.getParent()) {
      top = above;
    }
    return top;
  }
}
