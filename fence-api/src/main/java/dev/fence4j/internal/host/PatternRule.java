package dev.fence4j.internal.host;

import dev.fence4j.DenyPattern;
import dev.fence4j.PathRule;
import dev.fence4j.internal.util.Glob;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;

/**
 * A deny pattern, with its globs placed at real folders. {@code patterns.c} comes to the same
 * verdicts.
 */
public record PatternRule(DenyPattern pattern, List<Placed> globs, List<Placed> exceptions) {
  private static final String GIT = ".git/";

  /**
   * The rest of a glob, beneath a folder.
   *
   * @param folder ends in a slash
   */
  public record Placed(String folder, Glob glob) {
    public Placed(Path folder, Glob glob) {
      this(withSlash(folder), glob);
    }

    private boolean matches(String path) {
      return path.length() > folder.length()
          && path.startsWith(folder)
          && glob.matches(path.substring(folder.length()));
    }

    private boolean leadsInto(String other) {
      return folder.startsWith(other)
          || (other.startsWith(folder) && glob.mayMatchAfter(other.substring(folder.length())));
    }

    private boolean matchesAllIn(String other) {
      return other.startsWith(folder) && glob.matchesAllAfter(other.substring(folder.length()));
    }

    /** No wildcard enters git's own folder, where a lock file or a branch could match. */
    private boolean stopsBefore(String path) {
      return path.indexOf("/" + GIT, folder.length() - 1) >= 0 && !glob.rest().contains(GIT);
    }
  }

  private static String withSlash(Path folder) {
    return folder.getParent() == null ? "/" : folder + "/";
  }

  /** The most that a match still allows. */
  public Access leaves() {
    return pattern.deniesReading() ? Access.NONE : Access.READ;
  }

  /** The deny on one of its matches. */
  public PathRule denyOf(Path match) {
    return denyOf(match, "matches " + Text.quoted(pattern.glob()));
  }

  public PathRule denyOf(Path path, String reason) {
    PathRule.Kind kind =
        pattern.deniesReading() ? PathRule.Kind.DENY_READ : PathRule.Kind.DENY_WRITE;
    return PathRule.of(kind, path, reason);
  }

  /** Whether this very path is a match. The folders above it are not tried. */
  public boolean matches(Path path) {
    String text = path.toString();
    for (Placed each : globs) {
      if (each.matches(text)
          && !each.stopsBefore(text)
          && !(each.glob.isOpenEnded() && leadsToException(path))) {
        return !isExcepted(path);
      }
    }
    return false;
  }

  /** Such a folder can stay open, since each of its entries matches by itself. */
  private boolean leadsToException(Path path) {
    return exceptions.stream().anyMatch(each -> each.leadsInto(withSlash(path)))
        && Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS);
  }

  /** Whether an exception matches the path, or a folder above it. */
  public boolean isExcepted(Path path) {
    String text = path.toString();
    for (Placed each : exceptions) {
      int end = text.contains(each.glob.textInName()) ? text.length() : 0;
      for (; end > each.folder.length(); end = text.lastIndexOf('/', end - 1)) {
        if (each.matches(text.substring(0, end))) {
          return true;
        }
      }
    }
    return false;
  }

  /** Whether there could be a match beneath the folder. */
  public boolean reaches(Path folder) {
    String text = withSlash(folder);
    return globs.stream().anyMatch(each -> each.leadsInto(text) && !each.stopsBefore(text))
        && exceptions.stream().noneMatch(each -> each.matchesAllIn(text))
        && !isExcepted(folder);
  }
}
