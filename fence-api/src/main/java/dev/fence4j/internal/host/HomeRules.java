package dev.fence4j.internal.host;

import dev.fence4j.PathRule;
import dev.fence4j.spi.FileRules;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What a private home needs beyond the file rules.
 *
 * @param folder the child's {@code HOME}
 * @param variables those by which tools find their folders in the real home
 * @param versionFiles the text of the files that the folder starts with, by their relative paths
 * @param toolLinks the symlinks that lead only to tools, and to no grant
 */
public record HomeRules(
    Optional<Path> folder,
    Map<String, String> variables,
    Map<Path, String> versionFiles,
    Set<Path> toolLinks) {
  public static final HomeRules NONE =
      new HomeRules(Optional.empty(), Map.of(), Map.of(), Set.of());

  /** The reason for the deny on a real home. */
  public static final String REAL_HOME = "the real home, which a private one replaces";

  /** The reason for each grant that keeps a tool running. */
  public static final String TOOL = "a tool on the PATH";

  /** File rules that know of a private home. */
  public interface Holder {
    HomeRules home();
  }

  public static HomeRules of(FileRules files) {
    return files instanceof Holder holder ? holder.home() : NONE;
  }

  public static boolean hidesHome(PathRule rule) {
    return rule.origin() == PathRule.Origin.BUILT_IN && rule.reason().equals(REAL_HOME);
  }

  public static boolean showsTool(PathRule rule) {
    return rule.origin() == PathRule.Origin.BUILT_IN && rule.reason().equals(TOOL);
  }
}
