package dev.fence4j.kubernetes.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.spi.GitJudge;
import dev.fence4j.internal.util.Text;
import dev.fence4j.kubernetes.internal.files.Download.Change;
import dev.fence4j.undo.internal.tree.Hash;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Stat;
import dev.fence4j.undo.internal.tree.Type;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Writes a pod's changes on the host, where the rules allow. An entry is replaced or removed only
 * if it is still what the pod started from. Otherwise both versions are kept.
 */
final class ChangeWriter {
  private static final int MAX_NAME = 200;
  private static final int MAX_JUDGED_BYTES = 1 << 20;

  private final ReturnRules rules;
  private final Inventory inventory;
  private final HostFolders host;
  private final Optional<GitJudge> git;

  /** What the host has of each file that was judged by content, and so differs from the pod's. */
  private final Map<String, Version> judged = new HashMap<>();

  /** The pod's folders that have another name on the host, because something else has theirs. */
  private final Map<Path, Path> renamed = new HashMap<>();

  /** {@code owner} has the user and group for new entries. */
  ChangeWriter(ReturnRules rules, Inventory inventory, Stat owner, Optional<GitJudge> git) {
    this.rules = rules;
    this.inventory = inventory;
    this.git = git;
    host = new HostFolders(rules, owner);
  }

  private interface Step {
    void run() throws IOException;
  }

  /**
   * A move arrives as a removal and a new file. So removals come last, unless they make room, and
   * none takes the only copy of a content. Returns false if the changes should be sent again.
   */
  boolean write(Download download, Report report) throws IOException {
    Set<String> needed = new HashSet<>();
    Set<Hash> refused = new HashSet<>();
    for (Change change : download.changes.values()) {
      needed.add(ReturnRules.fold(Names.toPath(change.path())));
      if (change.size() > 0 && !mayPut(change, onHost(change.path()))) {
        refused.add(change.version().hash());
      }
    }
    Map<Boolean, List<String>> makesRoom =
        removals(download, report).stream()
            .collect(
                Collectors.partitioningBy(
                    name ->
                        RealPaths.upFrom(Names.toPath(name))
                            .map(ReturnRules::fold)
                            .anyMatch(needed::contains)));
    try (host) {
      boolean isWhole = true;
      for (String name : makesRoom.getOrDefault(true, List.of())) {
        isWhole &= succeeds(name, report, () -> remove(name, refused, report));
      }
      for (Change change : download.changes.values()) {
        isWhole &= succeeds(change.path(), report, () -> put(change, download, report));
      }
      for (String name : isWhole ? makesRoom.getOrDefault(false, List.of()) : List.<String>of()) {
        isWhole &= succeeds(name, report, () -> remove(name, refused, report));
      }
      return isWhole;
    }
  }

  /** In a pod a whole grant can be moved away, or a part moved out. The host keeps its copy. */
  private List<String> removals(Download download, Report report) {
    List<String> gone =
        download.removals.stream()
            .filter(
                name ->
                    download.movedOut.contains(name)
                        || (rules.isRoot(Names.toPath(name))
                            && !rules.mayReplace(Names.toPath(name))))
            .toList();
    gone.forEach(name -> report.refused(Names.toPath(name)));
    return download.removals.stream()
        .filter(name -> gone.stream().noneMatch(root -> Names.isWithin(name, root)))
        .toList();
  }

  private static boolean succeeds(String name, Report report, Step step) {
    try {
      step.run();
      return true;
    } catch (IOException e) {
      report.failed(
          Text.quoted(Names.toPath(name))
              + " could not be written here: "
              + Text.printable(e.toString())
              + ".");
      return false;
    }
  }

  private Path onHost(String name) {
    Path path = Names.toPath(name);
    for (Path above = path; above != null && !renamed.isEmpty(); above = above.getParent()) {
      Path other = renamed.get(above);
      if (other != null) {
        return other.resolve(above.relativize(path));
      }
    }
    return path;
  }

  private @Nullable Version base(String name) {
    return judged.containsKey(name) ? judged.get(name) : inventory.get(name);
  }

  private void remove(String name, Set<Hash> refused, Report report) throws IOException {
    Path path = onHost(name);
    if (!rules.mayReplace(path)) {
      report.refused(path);
      return;
    }
    Version now = host.openAbove(path, false).isPresent() ? null : host.versionAt(path);
    if (now != null && !now.hasContentOf(base(name))) {
      report.conflict(
          path, "The command removed %s, which was changed here meanwhile, so it stays.");
    } else if (now != null && refused.contains(now.hash())) {
      report.conflict(path, "The command moved %s to a path that it may not write, so it stays.");
    } else if (now != null) {
      // A folder stays if it holds something that the pod did not have.
      host.delete(path, now.isFolder());
    }
    inventory.remove(name);
    judged.remove(name);
  }

  private boolean mayPut(Change change, Path path) {
    Type type = change.version().type();
    Version before = inventory.get(change.path());
    if (type == Type.FILE && rules.isJudgedByContent(path)) {
      return change.size() <= MAX_JUDGED_BYTES;
    } else if (type == Type.LINK) {
      return rules.mayReplace(path) && !rules.isInNewGitFolder(path);
    } else if (before != null && before.type() != type) {
      return rules.mayReplace(path);
    }
    return type == Type.FILE ? rules.mayHoldContent(path) : rules.mayWrite(path);
  }

  private void put(Change change, Download download, Report report) throws IOException {
    String name = change.path();
    Path path = onHost(name);
    // Each folder must be announced, or one path could stand for thousands that no limit counts.
    Version parent = inventory.get(name.substring(0, name.lastIndexOf('/')));
    if (!mayPut(change, path) || !(rules.isRoot(path) || (parent != null && parent.isFolder()))) {
      report.refused(path);
      return;
    }
    Optional<Path> obstacle = host.openAbove(path, true);
    if (obstacle.isPresent()) {
      path = openBeside(name, obstacle.get(), report);
    }
    if (change.version().type() == Type.FILE && rules.isJudgedByContent(path)) {
      putJudged(change, path, download, report);
    } else {
      putAt(path, change, download, report);
    }
    inventory.put(name, change.version());
  }

  private void putAt(Path path, Change change, Download download, Report report)
      throws IOException {
    Version wanted = change.version();
    Version before = inventory.get(change.path());
    Version now = host.versionAt(path);
    if (now != null && now.isFolder() && wanted.isFolder()) {
      if (before != null && before.mode() != wanted.mode()) {
        host.setMode(path, wanted.mode());
      }
    } else if (now == null ? before == null : now.hasContentOf(before)) {
      // A rename cannot put a folder in a file's place, or the reverse.
      boolean hasRoom =
          now == null || now.isFolder() == wanted.isFolder() || host.delete(path, now.isFolder());
      boolean keepsMode =
          now != null
              && before != null
              && before.type() == wanted.type()
              && before.mode() == wanted.mode();
      make(
          hasRoom ? path : conflictAt(path, report),
          change,
          now != null && keepsMode ? now.mode() : wanted.mode(),
          download);
    } else if (wanted.hasContentOf(now) || wanted.hasContentOf(before)) {
      // The host's file stays: both made the same edit, or the pod changed only a mode or a time.
    } else if (now == null) {
      make(path, change, wanted.mode(), download);
      report.conflict(
          path, "The command changed %s, which was removed here meanwhile, so it is back.");
    } else {
      Path other = conflictAt(path, report);
      make(other, change, rules.mayWrite(other) ? wanted.mode() : wanted.mode() & 0666, download);
    }
  }

  private void putJudged(Change change, Path path, Download download, Report report)
      throws IOException {
    Version now = host.versionAt(path);
    if (path.toString().endsWith(".sample")) {
      // git init copies these from its template, and never runs them.
    } else if (now != null && !now.hasContentOf(base(change.path()))) {
      make(conflictAt(path, report), change, change.version().mode() & 0666, download);
    } else {
      git.orElseThrow().write(path, download.bytesOf(change), report::event);
      Optional.ofNullable(host.versionAt(path))
          .ifPresent(written -> judged.put(change.path(), written));
    }
  }

  private void make(Path path, Change change, int mode, Download download) throws IOException {
    if (change.version().type() == Type.FILE) {
      host.putFile(path, mode, change.modified(), out -> download.copy(change, out));
    } else if (change.version().type() == Type.LINK) {
      host.putLink(path, change.modified(), new String(download.bytesOf(change), ISO_8859_1));
    } else {
      host.makeFolder(path, mode);
      if (!path.equals(onHost(change.path()))) {
        renamed.put(Names.toPath(change.path()), path);
      }
    }
  }

  /** Finds a free name for the pod's version, beside the host's. */
  private Path conflictAt(Path path, Report report) throws IOException {
    String name = Names.of(path.getFileName());
    String stem = name.substring(0, Math.min(name.length(), MAX_NAME)) + ".fence-conflict-";
    Path other;
    int number = 0;
    do {
      other = path.resolveSibling(Names.toPath(stem + ++number));
    } while (Files.exists(other, NOFOLLOW_LINKS));
    // Beside a granted file nothing else may be written, but the command's work must not be lost.
    if (!rules.mayHoldContent(other) && !(rules.isRoot(path) && rules.mayWrite(path))) {
      throw new IOException("it was changed here too, and the policy allows no second name for it");
    }
    report.conflict(
        path,
        "%s was changed here while the command changed it too. The command's version is %s.",
        other.getFileName());
    return other;
  }

  /**
   * The host has put a file or a link where the pod has a folder above this path. Returns the
   * path's new place.
   */
  private Path openBeside(String name, Path obstacle, Report report) throws IOException {
    if (!rules.mayReplace(obstacle)) {
      throw new IOException(Text.quoted(obstacle) + " is no folder here");
    }
    Path inPod = Names.toPath(name);
    renamed.put(
        inPod.getRoot().resolve(inPod.subpath(0, obstacle.getNameCount())),
        conflictAt(obstacle, report));
    Path path = onHost(name);
    if (!rules.mayWrite(path) || host.openAbove(path, true).isPresent()) {
      throw new IOException("it has no place here");
    }
    return path;
  }
}
