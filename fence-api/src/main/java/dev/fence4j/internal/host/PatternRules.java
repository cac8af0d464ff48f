package dev.fence4j.internal.host;

import dev.fence4j.PathRule;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * A policy's patterns, for the paths that come to match after the launch has begun. Each match at
 * its start has a path rule.
 *
 * @param hidden the real paths that read patterns hid at the start
 * @param isHidden whether the path rules hide a path. They then decide on the grants inside it too
 */
public record PatternRules(List<PatternRule> all, Set<Path> hidden, Predicate<Path> isHidden) {
  public static final PatternRules NONE = new PatternRules(List.of(), Set.of(), path -> false);

  /** The warning for a backend with no broker. */
  public static final String LISTED_ONLY =
      "This backend applies patterns only to the matches that the plan lists, and to no later"
          + " file.";

  /** File rules that know of patterns. */
  public interface Holder {
    PatternRules patterns();
  }

  public static PatternRules of(FileRules files) {
    return files instanceof Holder holder ? holder.patterns() : NONE;
  }

  /** Whether a read pattern matches this very path. */
  public boolean hides(Path path) {
    return all.stream().anyMatch(rule -> rule.leaves() == Access.NONE && rule.matches(path));
  }

  /** The strictest deny that a pattern puts on a real path, or on a folder above it. */
  public Optional<PathRule> denyOn(Path path) {
    Optional<PathRule> found = Optional.empty();
    for (Path at = path; at != null && !all.isEmpty(); at = at.getParent()) {
      for (PatternRule rule : all) {
        if (rule.matches(at) && !isHidden.test(at)) {
          found = Optional.of(rule.denyOf(at));
          if (rule.leaves() == Access.NONE) {
            return found;
          }
        }
      }
    }
    return found;
  }

  /** What the patterns leave of the access that the path rules give. */
  public Access limit(Path path, Access granted) {
    if (all.isEmpty() || granted == Access.NONE) {
      return granted;
    }
    return denyOn(path)
        .map(deny -> deny.kind() == PathRule.Kind.DENY_READ ? Access.NONE : Access.READ)
        .orElse(granted);
  }
}
