package dev.fence4j.undo.internal.diff;

import java.util.regex.Pattern;

/** How git writes paths in a patch, and which it refuses there. */
final class GitNames {
  /** {@code git apply} refuses a whole patch for a name that some file system takes for .git. */
  private static final Pattern REFUSED =
      Pattern.compile("(?i)(^|[/\\\\])(\\.git|git~1)[. ]*(\\z|[/\\\\:])");

  private static final Pattern REFUSED_FOR_A_LINK =
      Pattern.compile("(?i)(^|[/\\\\])(\\.gitmodules|gitmod~[1-4])[. ]*(\\z|[/:])");

  private static final Pattern PLAIN = Pattern.compile("[!-~&&[^\"\\\\]]*");

  private GitNames() {}

  static boolean isInGitFolder(String path) {
    return ("/" + path + "/").contains("/.git/");
  }

  static boolean isRefused(String path, boolean isLink) {
    return REFUSED.matcher(path).find() || (isLink && REFUSED_FOR_A_LINK.matcher(path).find());
  }

  /** The path in printable ASCII, so that no name can start a line of the patch. */
  static String quoted(String path) {
    if (PLAIN.matcher(path).matches()) {
      return path;
    }
    StringBuilder out = new StringBuilder("\"");
    for (int i = 0; i < path.length(); i++) {
      char next = path.charAt(i);
      if (next < ' ' || next > '~') {
        out.append("\\%03o".formatted((int) next));
      } else {
        out.append(next == '"' || next == '\\' ? "\\" : "").append(next);
      }
    }
    return out.append('"').toString();
  }
}
