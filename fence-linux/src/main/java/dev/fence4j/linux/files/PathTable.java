package dev.fence4j.linux.files;

import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.host.PatternRule;
import dev.fence4j.internal.host.PatternRules;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.script.BrokerDirective;
import dev.fence4j.launcher.script.LandlockRules;
import dev.fence4j.launcher.script.LauncherScript;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Region;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The access to each path as the command sees it, divided between Landlock and the broker.
 *
 * <p>A Landlock rule applies to everything beneath its path. So a writable folder above a deny is
 * brokered: it gets no rule for writing. A readable folder above a hidden path is split: it gets no
 * rule, and each of its other entries gets one. The broker allows what those rules leave out.
 */
public final class PathTable {
  /** The access from one path down to the next row. */
  static final class Row {
    final Access access;
    final boolean isFolder;

    /** A write grant of the policy's, as against a folder that the backend provides. */
    boolean granted;

    /** A mount that the host cannot remove enforces it, so it needs nothing of the rows above. */
    boolean mounted;

    boolean shared;
    boolean masked;
    Optional<String> standIn = Optional.empty();
    private boolean brokered;

    private Row(Access access, boolean isFolder) {
      this.access = access;
      this.isFolder = isFolder;
    }

    private boolean isBrokeredFile() {
      return brokered && !isFolder;
    }
  }

  private static final List<Path> KERNEL_FOLDERS =
      List.of(MountPlan.DEV, MountPlan.PROC, Path.of("/sys"));

  /** The broker holds each hidden row's file and folder open, and looks at all after a change. */
  private static final int MAX_ROWS_OF_MATCHES = 256;

  private final Map<Path, Row> rows = new LinkedHashMap<>();
  private final Set<Path> pinned = new TreeSet<>();

  /** Each split folder, with the entries that get no rule from it. */
  private final Map<Path, Set<Path>> split = new LinkedHashMap<>();

  /** The rows at and above a folder, deepest first. Most rows share a few folders. */
  private final Map<@Nullable Path, List<Row>> rowsFromFolder = new HashMap<>();

  /** Readable folders that get no rule, so that the broker judges each file in them. */
  private final Set<Path> readByBroker = new HashSet<>();

  private PatternRules patterns = PatternRules.NONE;
  private boolean opensAllReads;

  PathTable() {}

  Row put(Path path, Access access, boolean isFolder) {
    Row row = new Row(access, isFolder);
    rows.put(path, row);
    return row;
  }

  Row put(Region region) {
    Row row = put(region.path(), region.access(), region.isFolder());
    row.granted = region.access() == Access.WRITE;
    row.standIn = region.standIn();
    return row;
  }

  boolean has(Path path) {
    return rows.containsKey(path);
  }

  /** Keeps a deny in force if the host replaces a symlink or a file on its way. */
  void putWaypoints(FileRules files, Predicate<Path> isShown) {
    files.waypoints().stream().filter(isShown).forEach(pinned::add);
    files
        .deniedIfReplaced()
        .forEach(
            (path, access) -> {
              if (isShown.test(path) && !has(path)) {
                put(path, access, true);
              }
            });
  }

  void pin(Set<Path> paths) {
    pinned.addAll(paths);
  }

  /** Without a broker, a deny inside a write grant cannot be kept. */
  void dropRowsInGrants() {
    Set<Path> inside = new HashSet<>(rows.keySet());
    inside.removeIf(path -> rowsAbove(path).stream().noneMatch(row -> row.access == Access.WRITE));
    rows.keySet().removeAll(inside);
    rowsFromFolder.clear();
    pinned.clear();
  }

  /** Has the broker open each granted file by its name, so that the host may replace it. */
  void brokerGrantedFiles() {
    rows.forEach(
        (path, row) -> {
          if (row.granted && !row.isFolder && accessAbove(path) != Access.WRITE) {
            row.brokered = isReplaceable(path);
          }
        });
  }

  /** Has the broker make each call on a path that could come to match a pattern. */
  void brokerPatterns(FileRules files) {
    patterns = PatternRules.of(files);
    for (PatternRule rule : patterns.all()) {
      opensAllReads |= rule.leaves() == Access.NONE && !rule.globs().isEmpty();
      rows.forEach(
          (path, row) -> {
            if (row.access == Access.WRITE && row.isFolder && rule.reaches(path)) {
              row.brokered = true;
              brokerAbove(path);
            }
          });
    }
  }

  /** A file with a second name is left to the kernel, because the broker would not write it. */
  static boolean isReplaceable(Path file) {
    try {
      return KERNEL_FOLDERS.stream().noneMatch(file::startsWith)
          && Files.isRegularFile(file)
          && Files.getAttribute(file, "unix:nlink").equals(1);
    } catch (IOException gone) {
      return false;
    }
  }

  /** Decides what is brokered and what is split. Call it once, after the last row. */
  PathTable divide(FileRules files) {
    leaveGitToBroker(GitRules.of(files));
    for (Path path : pinned) {
      if (accessAbove(path) == Access.WRITE) {
        brokerAbove(path);
      }
    }
    HiddenPrograms programs = new HiddenPrograms(files);
    leaveMatchesToPatterns(programs);
    rows.forEach(
        (path, row) -> {
          if (row.access != Access.WRITE && !row.mounted) {
            boolean inGrant = brokerAbove(path);
            if (row.access == Access.NONE && accessAbove(path) != Access.NONE) {
              // A new program cannot run in a split folder, so a grant stays whole and the broker
              // opens every read. Only a split keeps the kernel from running a hidden program.
              opensAllReads |= inGrant;
              if (!inGrant || programs.mayBeIn(path)) {
                splitAbove(path);
              }
            }
          }
        });
    return this;
  }

  /**
   * Has the broker open all that is read in a folder, unless a write grant covers that folder. Call
   * it after {@link #divide}.
   */
  void brokerReads(Path folder) {
    if (access(folder) == Access.READ
        && rowsAbove(folder).stream().noneMatch(row -> row.access == Access.WRITE)) {
      readByBroker.add(folder);
      split.keySet().removeIf(path -> path.startsWith(folder));
      splitAbove(folder);
    }
  }

  /** Of many hidden matches, the deepest get no row. The broker refuses them by their pattern. */
  private void leaveMatchesToPatterns(HiddenPrograms programs) {
    if (patterns.hidden().size() <= MAX_ROWS_OF_MATCHES) {
      return;
    }
    Set<Path> aboveRows = new HashSet<>();
    for (Path path : rows.keySet()) {
      Path above = path.getParent();
      while (above != null && aboveRows.add(above)) {
        above = above.getParent();
      }
    }
    patterns.hidden().stream()
        .sorted(Comparator.comparingInt(Path::getNameCount))
        .skip(MAX_ROWS_OF_MATCHES)
        .filter(
            path -> patterns.hides(path) && !aboveRows.contains(path) && !programs.mayBeIn(path))
        .forEach(
            path ->
                rows.computeIfPresent(
                    path, (key, row) -> row.masked || row.standIn.isPresent() ? row : null));
    rowsFromFolder.clear();
  }

  private void leaveGitToBroker(GitRules git) {
    // A settings file keeps its row, since only the JVM writes it.
    git.checked().stream().filter(path -> path.endsWith(".git")).forEach(rows::remove);
    rows.forEach(
        (path, row) ->
            row.brokered |=
                row.access == Access.WRITE
                    && git.isInRoot(path)
                    && accessAbove(path) == Access.READ);
  }

  /** Returns whether one of the brokered folders is a grant. */
  private boolean brokerAbove(Path path) {
    boolean inGrant = false;
    for (Row above : rowsAbove(path)) {
      above.brokered |= above.access == Access.WRITE;
      inGrant |= above.granted;
    }
    return inGrant;
  }

  private void splitAbove(Path hidden) {
    Path entry = hidden;
    for (Path folder = entry.getParent();
        folder != null && accessAbove(entry) != Access.NONE;
        folder = entry.getParent()) {
      if (!split.computeIfAbsent(folder, key -> new LinkedHashSet<>()).add(entry.getFileName())) {
        return;
      }
      entry = folder;
    }
  }

  private List<Row> rowsAbove(Path path) {
    return rowsFromFolder.computeIfAbsent(path.getParent(), this::rowsFrom);
  }

  private List<Row> rowsFrom(@Nullable Path folder) {
    List<Row> above = new ArrayList<>();
    for (Path at = folder; at != null; at = at.getParent()) {
      Row row = rows.get(at);
      if (row != null) {
        above.add(row);
      }
    }
    return above;
  }

  private Access accessAbove(Path path) {
    List<Row> above = rowsAbove(path);
    return above.isEmpty() ? Access.NONE : above.get(0).access;
  }

  public Access access(@Nullable Path path) {
    for (Path at = path; at != null; at = at.getParent()) {
      Row row = rows.get(at);
      if (row != null) {
        return path == null ? row.access : patterns.limit(path, row.access);
      }
    }
    return Access.NONE;
  }

  public boolean hasBrokeredPath() {
    return rows.values().stream().anyMatch(row -> row.brokered);
  }

  public boolean isBrokered(Path folder) {
    return rows.containsKey(folder) && rows.get(folder).brokered;
  }

  /** The grants in which only a limited number of new programs can be run. */
  public List<Path> splitGrants() {
    return split.keySet().stream()
        .filter(path -> rows.containsKey(path) && rows.get(path).granted)
        .toList();
  }

  /** Adds the rules of the command's Landlock domain. */
  public LandlockRules addCommandRules(LandlockRules rules) {
    rows.forEach(
        (path, row) -> {
          if (row.access == Access.WRITE && !row.brokered) {
            rules.allowWrite(path, row.isFolder, row.granted);
          } else if (row.isBrokeredFile() && !Files.isExecutable(path)) {
            // A rule would stay with the old file. Only a program needs one, to be run.
            return;
          } else if (row.access != Access.NONE
              && !split.containsKey(path)
              && !readByBroker.contains(path)
              && !isReadFromAbove(path)) {
            rules.allowReadIfPresent(path, row.isFolder);
          }
        });
    split.forEach(rules::allowReadOfEntries);
    return rules;
  }

  /** Whether a rule on one of the folders above it covers it. */
  private boolean isReadFromAbove(Path path) {
    Path folder = path.getParent();
    return folder != null && accessAbove(path) != Access.NONE && !split.containsKey(folder);
  }

  /** The rules of the broker's own domain: the grants, without the denies inside them. */
  public LandlockRules brokerRules(LandlockAbi abi, boolean closesTcp) {
    long rights = abi.toRead(false) | abi.toWrite(true) | abi.toControlDevices();
    LandlockRules rules = new LandlockRules(abi, rights, closesTcp, true);
    rows.forEach(
        (path, row) -> {
          if (row.isBrokeredFile()) {
            // With a file's rights only, so the broker can neither make nor remove a name there.
            rules.allowWrite(path.resolveSibling(""), false, true);
          } else if (row.access == Access.WRITE || row.shared) {
            rules.allowWrite(path, row.isFolder, row.granted);
          } else if (row.access == Access.READ && accessAbove(path) == Access.NONE) {
            rules.allowReadIfPresent(path, row.isFolder);
          }
        });
    rules.allowReadIfPresent(MountPlan.PROC, true);
    rules.allowProxy();
    return rules;
  }

  /** Writes the broker's table. */
  public void writeTo(LauncherScript script) {
    if (opensAllReads) {
      script.broker(BrokerDirective.OPEN_ALL_READS);
    }
    rows.forEach(
        (path, row) -> {
          script.broker(directiveOf(row), path);
          row.standIn.ifPresent(text -> script.broker(BrokerDirective.STAND_IN, path, text));
          if (row.masked) {
            script.broker(BrokerDirective.MASKED, path);
          }
          if (row.shared) {
            script.broker(BrokerDirective.SHARED, path);
          }
          boolean lacksRule = split.containsKey(path) || row.access == Access.NONE;
          if ((row.brokered || row.shared) && lacksRule && !path.startsWith(MountPlan.DEV)) {
            script.broker(BrokerDirective.SPARES, path);
          }
        });
    pinned.forEach(path -> script.broker(BrokerDirective.PINNED, path));
    patterns.all().forEach(rule -> write(rule, script));
  }

  private static void write(PatternRule rule, LauncherScript script) {
    script.broker(
        rule.leaves() == Access.NONE
            ? BrokerDirective.READ_PATTERN
            : BrokerDirective.WRITE_PATTERN);
    for (PatternRule.Placed each : rule.globs()) {
      script.broker(
          BrokerDirective.MATCH, each.folder(), each.glob().rest(), each.glob().textInName());
    }
    for (PatternRule.Placed each : rule.exceptions()) {
      script.broker(BrokerDirective.EXCEPT, each.folder(), each.glob().rest());
    }
  }

  private static BrokerDirective directiveOf(Row row) {
    return switch (row.access) {
      case NONE -> BrokerDirective.HIDDEN;
      case READ -> BrokerDirective.READABLE;
      case WRITE -> row.brokered ? BrokerDirective.BROKERED : BrokerDirective.WRITABLE;
    };
  }
}
