package dev.fence4j.internal.git;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.GitRules;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * git-lfs adds its hooks by itself when it first runs in a repository. Without them a push would
 * leave the large files behind, so they are allowed where they do nothing but call git-lfs.
 */
final class LfsHooks {
  private static final int MAX_LENGTH = 1_000;

  /** Releases word the message differently. It can hold nothing that a shell would expand. */
  private static final Pattern TEXT =
      Pattern.compile(
          "#!/bin/sh\n"
              + "(?:command -v git-lfs >/dev/null 2>&1 \\|\\| \\{ (?:echo >&2|printf >&2 \"\\\\n"
              + "%s\\\\n"
              + "\\\\n"
              + "\") \"(?:[\\w .,'/()-]++|\\\\n"
              + ")*+\"; exit 2; }\n"
              + ")?git lfs ([a-z-]+) \"\\$@\"\n"
              + "?");

  private LfsHooks() {}

  static boolean isOne(Path file, String text) {
    Matcher hook = TEXT.matcher(text);
    return text.length() <= MAX_LENGTH
        && hook.matches()
        && GitRules.LFS_HOOKS.contains(hook.group(1))
        && file.endsWith("hooks/" + hook.group(1));
  }

  static boolean isAt(Path file) {
    return Files.isRegularFile(file, NOFOLLOW_LINKS) && isOne(file, GitLayout.read(file));
  }
}
