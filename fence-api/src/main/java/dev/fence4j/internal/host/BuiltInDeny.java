package dev.fence4j.internal.host;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A path that Fence denies without being asked.
 *
 * @param blank for a file, content that its tool reads as "no settings"; null for a folder
 * @param standIn whether the child is shown the blank, because its tool fails on an unreadable file
 */
public record BuiltInDeny(Path path, String reason, @Nullable String blank, boolean standIn) {
  /** The reason for the deny on each file of settings that git reads. */
  public static final String GIT_CONFIGURATION = "git configuration";

  /** The same for a repository's own two files, which a broker lets a launch change in part. */
  public static final String REPOSITORY_SETTINGS = "a repository's git configuration";

  /** The reason for the deny on an absent {@code .git}, which a broker lets a launch make. */
  public static final String NO_REPOSITORY = "a new repository could bring hooks";

  public static final String GIT_HOOKS = "git hooks";

  /** The reason for the deny on each file that a hook manager, such as pre-commit, obeys. */
  public static final String HOOK_SETTINGS = "git's hooks run what it says";

  public static BuiltInDeny folder(Path path, String reason) {
    return new BuiltInDeny(path, reason, null, false);
  }

  public static BuiltInDeny file(Path path, String reason) {
    return new BuiltInDeny(path, reason, path.toString().endsWith(".json") ? "{}\n" : "", false);
  }
}
