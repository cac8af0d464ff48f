package dev.fence4j.internal.boundary;

import dev.fence4j.internal.host.GitLocations;
import dev.fence4j.internal.util.Recent;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a boundary works out for one command and keeps for the next. Bounded and thread-safe. */
public final class CommandCaches {
  static final int MAX_VARIABLE_SETS = 32;

  /** Past this many, the files of git's settings that have gone unused for longest are removed. */
  static final int MAX_GIT_FILES = 256;

  /**
   * What a command's inherited variables depend on. A link to its program can make a place
   * reachable.
   */
  record View(boolean ownHome, boolean sharesHostFiles, Set<Path> links) {}

  final Recent<View, Map<String, String>> inherited = new Recent<>(MAX_VARIABLE_SETS);

  final Recent<GitLocations, Boolean> needsGitFiles = new Recent<>(MAX_GIT_FILES);

  /** How the files of each name looked when they were written. */
  final Recent<String, List<Object>> gitFiles = new Recent<>(MAX_GIT_FILES);

  /** Held while those files are checked and written. */
  final Object gitFilesLock = new Object();

  /**
   * The roots that each variable's clients had, by the directory and the variables that decide it.
   */
  final Recent<List<Object>, Map<String, List<String>>> formerRoots =
      new Recent<>(MAX_VARIABLE_SETS);

  /** The roots that belong in each file which a command's variables name. */
  final Recent<Path, List<String>> rootsByFile = new Recent<>(MAX_GIT_FILES);

  /** How each such file looked when it was written. */
  final Recent<Path, Map<String, Object>> rootFiles = new Recent<>(MAX_GIT_FILES);

  final Object rootFilesLock = new Object();

  CommandCaches() {}
}
