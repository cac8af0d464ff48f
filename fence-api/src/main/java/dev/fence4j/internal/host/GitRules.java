package dev.fence4j.internal.host;

import dev.fence4j.spi.FileRules;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a policy's workspaces need beyond their denies. All paths are real.
 *
 * @param roots the workspaces, and the git folders of those that are linked worktrees
 * @param checked paths that are denied only because a launch could put hooks or settings there. A
 *     backend that checks such content may let them change
 * @param discarded denied paths where a change should seem to succeed, since tools cannot do
 *     without
 * @param overrides settings that the child's git must have in place of the user's
 */
public record GitRules(
    Set<Path> roots, Set<Path> checked, Set<Path> discarded, Map<String, String> overrides) {
  /** The key of the override that keeps git from signing. */
  public static final String SIGNING = "commit.gpgsign";

  public static final List<String> LFS_HOOKS =
      List.of("pre-push", "post-checkout", "post-commit", "post-merge");

  public static final GitRules NONE = new GitRules(Set.of(), Set.of(), Set.of(), Map.of());

  /** File rules that know of workspaces. */
  public interface Holder {
    GitRules git();
  }

  public static GitRules of(FileRules files) {
    return files instanceof Holder holder ? holder.git() : NONE;
  }

  /** The record of a launch's start, to which the broker adds the folders that it changes. */
  public static Path journalIn(Path launchFolder) {
    return launchFolder.resolve("git-record");
  }

  public boolean isInRoot(Path path) {
    return roots.stream().anyMatch(path::startsWith);
  }
}
