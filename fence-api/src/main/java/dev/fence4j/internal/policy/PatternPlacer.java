package dev.fence4j.internal.policy;

import dev.fence4j.DenyPattern;
import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.host.PatternRule;
import dev.fence4j.internal.host.PatternRule.Placed;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.host.ToolGrants;
import dev.fence4j.internal.util.Glob;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Places each glob of a policy at the folders where it starts: its grants, or the one it names. */
final class PatternPlacer {
  /** The broker tries each placed glob on each call. */
  private static final int MAX_PLACED = 10_000;

  private static final Path GIT = Path.of(".git");

  /** The real paths of the user's own grants. */
  final Set<Path> grantedFolders = new TreeSet<>();

  final Set<Path> grantedFiles = new TreeSet<>();

  /** The real folders at which a glob has been placed. */
  final Set<Path> starts = new TreeSet<>();

  private final RuleTable table;

  /** The real path of each grant and each glob's folder, by the policy's spelling of it. */
  private final Map<Path, Path> spellings = new HashMap<>();

  private int placed;

  PatternPlacer(RuleTable table, Policy policy) throws FenceException {
    this.table = table;
    for (Path workspace : policy.workspaces()) {
      addGrant(workspace);
    }
    for (PathRule grant : ToolGrants.othersIn(policy)) {
      if (!isInGitFolder(grant.path())) {
        addGrant(grant.path());
      }
    }
  }

  private static boolean isInGitFolder(Path path) {
    for (Path name : path) {
      if (name.equals(GIT)) {
        return true;
      }
    }
    return false;
  }

  private void addGrant(Path path) throws FenceException {
    Resolved grant = table.paths.resolve(path);
    if (grant.exists()) {
      (grant.found() == Found.FOLDER ? grantedFolders : grantedFiles).add(grant.real());
      spellings.put(path, grant.real());
    }
  }

  PatternRule place(DenyPattern pattern) throws FenceException {
    List<Placed> globs = new ArrayList<>();
    for (Glob glob : parse(pattern.glob())) {
      for (Path folder : foldersOf(glob, grantedFolders)) {
        // Like any deny, it covers both a symlink on its way and that link's target.
        Resolved resolved = table.paths.resolve(folder);
        Path real = resolved.found() == Found.FOLDER ? resolved.real() : folder;
        if (resolved.found() == Found.FOLDER || resolved.found() == Found.UNSEARCHABLE) {
          starts.add(resolved.real());
        }
        spellings.put(folder, real);
        for (Path each : new LinkedHashSet<>(List.of(folder, real))) {
          add(globs, each, glob, pattern);
        }
      }
    }
    List<Placed> exceptions = new ArrayList<>();
    for (String exception : pattern.exceptions()) {
      for (Glob glob : parse(exception)) {
        for (Path folder : foldersOf(glob, grantedFolders)) {
          for (Path each : withRealSpellings(folder)) {
            add(exceptions, each, glob, pattern);
          }
        }
      }
    }
    exceptProvidedFolders(globs, exceptions);
    return new PatternRule(pattern, List.copyOf(globs), List.copyOf(exceptions));
  }

  /** A granted file is matched as if its folder were the grant. */
  boolean matchesGrantedFile(PatternRule rule, Path file) throws FenceException {
    List<Path> folder = List.of(file.resolveSibling(""));
    List<Placed> globs = new ArrayList<>();
    List<Placed> exceptions = new ArrayList<>(rule.exceptions());
    placeAsSpelt(rule.pattern().glob(), folder, globs);
    for (String exception : rule.pattern().exceptions()) {
      placeAsSpelt(exception, folder, exceptions);
    }
    return new PatternRule(rule.pattern(), globs, exceptions).matches(file);
  }

  private static void placeAsSpelt(String text, List<Path> grants, List<Placed> into)
      throws FenceException {
    for (Glob glob : parse(text)) {
      foldersOf(glob, grants).forEach(folder -> into.add(new Placed(folder, glob)));
    }
  }

  private static List<Glob> parse(String text) throws FenceException {
    // It could match no name that this JVM cannot spell.
    var unused = FileNames.path(text, "The pattern");
    return Glob.parse(text);
  }

  private static List<Path> foldersOf(Glob glob, Collection<Path> grants) {
    Path folder = Path.of(glob.folder());
    return folder.isAbsolute()
        ? List.of(folder)
        : grants.stream().map(grant -> grant.resolve(folder)).toList();
  }

  /** An exception follows no link of its own, since an earlier launch may have planted that. */
  private Set<Path> withRealSpellings(Path folder) {
    Set<Path> all = new LinkedHashSet<>(List.of(folder));
    for (Path above = folder; above != null; above = above.getParent()) {
      Path real = spellings.get(above);
      if (real != null) {
        all.add(real.resolve(above.relativize(folder)));
      }
    }
    return all;
  }

  /**
   * The temporary folder and a run's caches lie in hidden folders, which may be in a wide grant.
   * They are no part of that grant.
   */
  private void exceptProvidedFolders(List<Placed> globs, List<Placed> exceptions) {
    for (PathRule rule : table.rules) {
      Path path = rule.path();
      if (rule.kind().isGrant()
          && path.getParent() != null
          && !grantedFiles.contains(path)
          && globs.stream().anyMatch(glob -> path.startsWith(glob.folder()))
          && table.precedence.access(path.resolveSibling("")) == Access.NONE
          && grantedFolders.stream().noneMatch(grant -> grant.startsWith(path))
          && starts.stream().noneMatch(start -> start.startsWith(path))) {
        exceptions.add(new Placed(path, Glob.parse("**").get(0)));
      }
    }
  }

  private void add(List<Placed> list, Path folder, Glob glob, DenyPattern pattern)
      throws FenceException {
    if (++placed > MAX_PLACED) {
      throw new FenceException(
          FenceException.TOO_LARGE,
          "With %s, the policy's globs and their choices, times its granted folders, pass %d."
              .formatted(Text.quoted(pattern.glob()), MAX_PLACED),
          "Grant a common folder in place of many, or give absolute globs.");
    }
    list.add(new Placed(folder, glob));
  }
}
