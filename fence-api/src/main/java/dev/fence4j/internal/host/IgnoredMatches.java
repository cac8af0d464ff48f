package dev.fence4j.internal.host;

import dev.fence4j.internal.host.PatternRule.Placed;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;

/**
 * Lines for the child's git to ignore what read patterns hide. {@code git add -A} would otherwise
 * fail on a file that it cannot read.
 */
public final class IgnoredMatches {
  private IgnoredMatches() {}

  /** Empty if no read pattern applies in a workspace. */
  public static String of(FileRules files) {
    PatternRules patterns = PatternRules.of(files);
    GitRules git = GitRules.of(files);
    StringBuilder text = new StringBuilder();
    for (PatternRule rule : patterns.all()) {
      if (rule.leaves() == Access.NONE) {
        Set<String> lines = new LinkedHashSet<>();
        rule.globs().forEach(glob -> line(glob, git).ifPresent(lines::add));
        for (Placed exception : rule.exceptions()) {
          line(exception, git).ifPresent(line -> lines.add("!" + line + "\n!" + line + "/**"));
        }
        lines.forEach(line -> text.append(line).append('\n'));
      }
    }
    // git reads a few globs differently, and one pattern's exception may be another's match.
    for (Path match : patterns.hidden()) {
      inTree(match.resolveSibling(""), git)
          .ifPresent(folder -> text.append(folder + escaped(match.getFileName()) + "\n"));
    }
    return text.toString();
  }

  private static Optional<String> line(Placed placed, GitRules git) {
    String rest = placed.glob().rest().replaceAll("[\r\n]", "?");
    return inTree(Path.of(placed.folder()), git).map(folder -> folder + rest);
  }

  /** The folder as git names it from the top of its working tree, between slashes. */
  private static Optional<String> inTree(Path folder, GitRules git) {
    Optional<Path> root = git.roots().stream().filter(folder::startsWith).findFirst();
    if (root.isEmpty()) {
      return Optional.empty();
    }
    Path tree =
        RealPaths.upFrom(folder)
            .filter(above -> Files.exists(above.resolve(".git")))
            .findFirst()
            .orElse(root.get());
    return Optional.of(tree.equals(folder) ? "/" : "/" + escaped(tree.relativize(folder)) + "/");
  }

  /** A name as a line of git's ignore files gives it. */
  public static String escaped(Object name) {
    return name.toString().replaceAll("[\\\\*?\\[ ]", "\\\\$0").replaceAll("[\r\n]", "?");
  }
}
