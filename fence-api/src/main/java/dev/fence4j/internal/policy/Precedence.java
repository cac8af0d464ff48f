package dev.fence4j.internal.policy;

import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Decides the access to a real path. This is the only place that says which rule wins. */
final class Precedence {
  /** A rule, as precedence sees it. */
  enum Mark {
    ALLOW_WRITE,
    DENY_WRITE,
    ALLOW_READ,
    DENY_READ,
    /** A read deny that gives way to a grant on the very same path. */
    CREDENTIALS,
    /** The launch's own temporary folder or home, which no rule above it takes away. */
    OWN,
    /** Hides what a private home replaces. It gives way to a grant on the same path or deeper. */
    HOME,
    /** Lifts {@link #HOME} for reading, and lifts nothing else. */
    TOOL
  }

  private final Map<Path, Set<Mark>> marks = new HashMap<>();
  private final boolean readsOpen;
  private boolean hidesHome;

  Precedence(boolean readsOpen) {
    this.readsOpen = readsOpen;
  }

  void add(Path path, Mark mark) {
    marks.computeIfAbsent(path, key -> EnumSet.noneOf(Mark.class)).add(mark);
    hidesHome |= mark == Mark.HOME;
  }

  Set<Path> paths() {
    return marks.keySet();
  }

  /** Whether a rule of this kind stands at or above the path. */
  boolean covers(Path path, Mark mark) {
    for (Path at = path; at != null; at = at.getParent()) {
      if (marks.getOrDefault(at, Set.of()).contains(mark)) {
        return true;
      }
    }
    return false;
  }

  /** The lesser of two verdicts, so that a private home can never open anything. */
  Access access(Path path) {
    Access usual = accessWithRealHome(path);
    Access limit = hidesHome ? limitInHome(path) : Access.WRITE;
    return usual.compareTo(limit) <= 0 ? usual : limit;
  }

  private Access limitInHome(Path path) {
    boolean shown = false;
    for (Path at = path; at != null; at = at.getParent()) {
      Set<Mark> here = marks.getOrDefault(at, Set.of());
      if (here.contains(Mark.OWN) || here.contains(Mark.ALLOW_WRITE)) {
        break;
      }
      shown |= here.contains(Mark.ALLOW_READ) || here.contains(Mark.TOOL);
      if (here.contains(Mark.HOME)) {
        return shown ? Access.READ : Access.NONE;
      }
    }
    return Access.WRITE;
  }

  /** Whether the path is in a hidden home and in none of the grants there. It may be a tool's. */
  boolean isInHiddenHome(Path path) {
    for (Path at = path; hidesHome && at != null; at = at.getParent()) {
      Set<Mark> here = marks.getOrDefault(at, Set.of());
      if (here.contains(Mark.OWN)
          || here.contains(Mark.ALLOW_WRITE)
          || here.contains(Mark.ALLOW_READ)) {
        return false;
      }
      if (here.contains(Mark.HOME)) {
        return true;
      }
    }
    return false;
  }

  /** The access that the same policy would give without a private home. */
  Access accessWithRealHome(Path path) {
    boolean readGranted = false;
    for (Path at = path; at != null; at = at.getParent()) {
      Set<Mark> here = marks.get(at);
      if (here == null) {
        continue;
      }
      if (here.contains(Mark.OWN)) {
        return Access.WRITE;
      }
      if (here.contains(Mark.DENY_READ)) {
        // A read grant inside a read deny restores reading only, whatever is granted above.
        return readGranted ? Access.READ : Access.NONE;
      }
      if (here.contains(Mark.ALLOW_WRITE)) {
        return covers(path, Mark.DENY_WRITE) ? Access.READ : Access.WRITE;
      }
      readGranted |= here.contains(Mark.ALLOW_READ);
      if (here.contains(Mark.CREDENTIALS)) {
        return readGranted ? Access.READ : Access.NONE;
      }
    }
    return readGranted || readsOpen ? Access.READ : Access.NONE;
  }
}
