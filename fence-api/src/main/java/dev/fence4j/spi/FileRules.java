package dev.fence4j.spi;

import dev.fence4j.PathRule;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A policy's file rules, resolved to real paths for one launch. Precedence, workspaces, credential
 * stores and Fence's own folders are already applied, so a backend has nothing to interpret.
 */
public interface FileRules {
  /** The verdict on a real path. */
  Access access(Path path);

  /** The same verdicts as the fewest regions, parents first, starting with the root. */
  List<Region> regions();

  /**
   * Writable paths that must not be renamed, removed or replaced, because a deny lies beneath them.
   * The roots of writable regions are left out.
   */
  Set<Path> pins();

  /** Symlinks in writable folders that a deny passes through. They must stay as they are. */
  Set<Path> pinnedLinks();

  /** The symlinks, with their text, that lead to a grant, the program or the working directory. */
  Map<Path, Path> links();

  /** The rules behind the verdicts, with their reasons. */
  List<PathRule> rules();

  /**
   * Every deny, also those that change no verdict, such as an absent credential store where reads
   * are confined. A backend that grants something of its own must keep it clear of these.
   */
  List<PathRule> denies();

  /** The links and files that stand on the way to a denied path, in a writable folder or not. */
  Set<Path> waypoints();

  /**
   * The paths that a deny would come to name if the host replaced one of its {@link #waypoints},
   * with the access that they would have. Only a backend that keeps {@code lasting-deny} needs
   * them.
   */
  Map<Path, Access> deniedIfReplaced();
}
