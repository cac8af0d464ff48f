package dev.fence4j.kubernetes.internal.files;

import dev.fence4j.Event;
import dev.fence4j.internal.spi.GitJudge;
import java.util.concurrent.ThreadLocalRandom;
import java.io.IOException;
import dev.fence4j.internal.host.OpenFolder;
import java.nio.file.Path;
import java.util.ArrayDeque;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import dev.fence4j.undo.internal.folder.FolderWriter;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import java.util.HashMap;
import java.util.Deque;
import dev.fence4j.internal.util.Text;
import java.nio.file.Files;
import java.io.ByteArrayOutputStream;
import java.nio.file.NoSuchFileException;
import java.util.Map;
import java.nio.file.AccessDeniedException;
import java.io.OutputStream;
import java.nio.file.DirectoryNotEmptyException;
import dev.fence4j.kubernetes.internal.files.Download.Change;
import dev.fence4j.undo.internal.folder.FolderWriter.Content;
import dev.fence4j.undo.internal.folder.Found;
import dev.fence4j.undo.internal.tree.Type;
import dev.fence4j.undo.internal.tree.Stat;
import dev.fence4j.undo.internal.tree.Hash;
import dev.fence4j.undo.internal.tree.Names;

/**
 * Writes a pod's changes on the host, where the rules allow and through no link. An entry is
 * replaced or removed only if it is still what the pod started from. Otherwise both are kept.
 */
final class ChangeWriter {
  private static final int MAX_NAME = 200;
  private static final int MAX_JUDGED_BYTES = 1 << 20;

  /** Where the results go. */
  interface Results {
    void refused(Path path);

    void event(Event refusal);

    void conflict(Path path, String text);

    void failed(Path path, IOException cause);
  }

  private final ReturnRules rules;
  private final Inventory inventory;
  private final Stat owner;
  private final Optional<GitJudge> git;
  private final String temporaryName = ".fence-return-" + Long.toHexString(ThreadLocalRandom.current().nextLong());

  /** What the host has of each file that was judged by content, and so differs from the pod's. */
  private final Map<String, Version> judged = new HashMap<>();

  /** The pod's folders that have another name on the host, because something else has theirs. */
  private final Map<Path, Path> renamed = new HashMap<>();

  /** The folders from a grant's top down to the one that was last written in. */
  private final Deque<OpenFolder> open = new ArrayDeque<>();

  /** {@code owner} has the user and group for new entries. */
  ChangeWriter(ReturnRules rules, Inventory inventory, Stat owner, Optional<GitJudge> git) {
    this.rules = rules;
    this.inventory = inventory;
    this.owner = owner;
    this.git = git;
  }

  /** Returns false if some change could not be written, and so should be sent again. */
  boolean write(Download download, Results results) throws IOException {
    boolean isWhole = true;
    try {
      for (String name : download.removals) {
        try {
          remove(onHost(name), name, results);
          inventory.remove(name);
        } catch (IOException e) {
          results.failed(Names.toPath(name), e);
          isWhole = false;
        }
      }
      for (Change change : download.changes.values()) {
        try {
          put(change, download, results);
          inventory.put(change.path(), change.version());
        } catch (IOException e) {
          results.failed(Names.toPath(change.path()), e);
          isWhole = false;
        }
      }
    } finally {
      closeDownTo(Optional.empty());
    }
    return isWhole;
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

  private void remove(Path path, String name, Results results) throws IOException {
    if (!rules.mayReplace(path)) {
      results.refused(path);
      return;
    }
    OpenFolder parent = openParent(path, false);
    Version now = parent == null ? null : versionIn(parent, path);
    if (parent == null || now == null) {
      return;
    } else if (!now.hasContentOf(judged.containsKey(name) ? judged.remove(name) : inventory.get(name))) {
      results.conflict(path, "The command removed %s, which was changed here meanwhile, so it stays.".formatted(Text.quoted(path)));
    } else {
      delete(parent, path, now);
    }
  }

  /** Returns false for a folder that holds something which the pod did not have. */
  private static boolean delete(OpenFolder parent, Path path, Version now) throws IOException {
    try {
      if (now.isFolder()) {
        parent.deleteFolder(path.getFileName());
      } else {
        parent.deleteFile(path.getFileName());
      }
      return true;
    } catch (DirectoryNotEmptyException e) {
      return false;
    }
  }

  private void put(Change change, Download download, Results results) throws IOException {
    Version wanted = change.version();
    Version before = inventory.get(change.path());
    Path path = onHost(change.path());
    boolean changesType = before != null && before.type() != wanted.type();
    boolean isFile = wanted.type() == Type.FILE;
    if (isFile && rules.isJudgedByContent(path)) {
      putJudged(change, path, download, results);
      return;
    } else if (!mayPut(path, wanted.type(), changesType)) {
      results.refused(path);
      return;
    }
    OpenFolder parent = openParent(path, true);
    if (parent == null) {
      parent = openBeside(change.path(), results);
      path = onHost(change.path());
    }
    Version now = versionIn(parent, path);
    if (now != null && now.isFolder() && wanted.isFolder()) {
      if (before != null && before.mode() != wanted.mode()) {
        setMode(parent, path, wanted.mode());
      }
    } else if (now == null ? before == null : now.hasContentOf(before)) {
      // A rename cannot put a folder in a file's place, or the reverse.
      boolean hasRoom = now == null || now.isFolder() == wanted.isFolder() || delete(parent, path, now);
      int mode = now != null && !changesType && before != null && before.mode() == wanted.mode() ? now.mode() : wanted.mode();
      make(parent, hasRoom ? path : conflictAt(path, results), change, mode, download);
    } else if (wanted.hasContentOf(now) || wanted.hasContentOf(before)) {
      // Both made the same edit, or the pod changed only a mode or a time of what the host has edited.
    } else if (now == null) {
      make(parent, path, change, wanted.mode(), download);
      results.conflict(path, "The command changed %s, which was removed here meanwhile, so it is back.".formatted(Text.quoted(path)));
    } else {
      make(parent, conflictAt(path, results), change, wanted.mode(), download);
    }
  }

  private boolean mayPut(Path path, Type type, boolean changesType) {
    if (type == Type.LINK) {
      return rules.mayReplace(path) && !rules.isInNewGitFolder(path);
    }
    return changesType ? rules.mayReplace(path) : type == Type.FILE ? rules.mayHoldContent(path) : rules.mayWrite(path);
  }

  private void putJudged(Change change, Path path, Download download, Results results) throws IOException {
    if (path.toString().endsWith(".sample")) {
      // git init copies these from its template, and never runs them.
      return;
    }
    OpenFolder parent = change.size() > MAX_JUDGED_BYTES ? null : openParent(path, false);
    if (parent == null) {
      results.refused(path);
      return;
    }
    Version now = versionIn(parent, path);
    Version before = judged.containsKey(change.path()) ? judged.get(change.path()) : inventory.get(change.path());
    if (now != null && !now.hasContentOf(before)) {
      make(parent, conflictAt(path, results), change, change.version().mode() & 0666, download);
      return;
    }
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    download.copy(change, content);
    git.orElseThrow().write(path, content.toByteArray(), results::event);
    Optional.ofNullable(versionIn(parent, path)).ifPresent(written -> judged.put(change.path(), written));
  }

  private void make(OpenFolder parent, Path path, Change change, int mode, Download download) throws IOException {
    Path name = path.getFileName();
    Found replaced = Files.exists(path, NOFOLLOW_LINKS) ? Found.at(path) : null;
    Stat stat = stat(replaced == null ? owner : replaced.stat(), mode, change.modified());
    if (change.version().isFolder()) {
      makeFolder(parent, name, mode);
      if (!path.equals(onHost(change.path()))) {
        renamed.put(Names.toPath(change.path()), path);
      }
    } else if (change.version().type() == Type.FILE) {
      writer().file(parent, name, stat, out -> download.copy(change, out));
    } else {
      ByteArrayOutputStream text = new ByteArrayOutputStream();
      download.copy(change, text);
      if (text.size() == 0 || text.toString(ISO_8859_1).contains("\0")) {
        throw new IOException("it is no valid link");
      }
      writer().link(parent, name, stat, text.toString(ISO_8859_1));
    }
  }

  private FolderWriter writer() {
    return new FolderWriter(open.getFirst(), temporaryName);
  }

  private static Stat stat(Stat ids, int mode, long modified) {
    return new Stat(mode, ids.uid(), ids.gid(), 0, modified, 0, 0);
  }

  private void makeFolder(OpenFolder parent, Path name, int mode) throws IOException {
    writer().folder(parent, name, owner);
    setMode(parent, parent.path().resolve(name), mode);
  }

  private static void setMode(OpenFolder parent, Path path, int mode) throws IOException {
    try (OpenFolder folder = parent.open(path.getFileName())) {
      Stat now = Found.at(path).stat();
      FolderWriter.finishFolder(folder, stat(now, now.mode() & ~0777 | mode, 0), now.modified());
    }
  }

  /** Finds a free name for the pod's version, beside the host's. */
  private Path conflictAt(Path path, Results results) throws IOException {
    String name = Names.of(path.getFileName());
    String stem = name.substring(0, Math.min(name.length(), MAX_NAME)) + ".fence-conflict-";
    Path other;
    int number = 0;
    do {
      other = path.resolveSibling(Names.toPath(stem + ++number));
    } while (Files.exists(other, NOFOLLOW_LINKS));
    // Beside a granted file nothing else may be written, but the command's work must not be lost.
    if (!rules.mayHoldContent(other) && !rules.top(path).equals(path)) {
      throw new IOException("it was changed here too, and the policy allows no second name for it");
    }
    results.conflict(
        path,
        "%s was changed here while the command changed it too. The command's version is %s."
            .formatted(Text.quoted(path), Text.quoted(other.getFileName())));
    return other;
  }

  /** The host has put a file or a link where the pod has a folder above this path. */
  private OpenFolder openBeside(String name, Results results) throws IOException {
    Path path = onHost(name);
    OpenFolder last = open.getLast();
    Path blocked = last.path().resolve(path.getName(last.path().getNameCount()));
    if (!rules.mayReplace(blocked)) {
      throw new IOException(Text.quoted(blocked) + " is no folder here");
    }
    Path inPod = Names.toPath(name);
    renamed.put(inPod.getRoot().resolve(inPod.subpath(0, blocked.getNameCount())), conflictAt(blocked, results));
    OpenFolder parent = rules.mayWrite(onHost(name)) ? openParent(onHost(name), true) : null;
    if (parent == null) {
      throw new IOException("it has no place here");
    }
    return parent;
  }

  /** Null if something else stands where a folder is needed, or one is missing and is not to be made. */
  private @Nullable OpenFolder openParent(Path path, boolean makesMissing) throws IOException {
    Path parent = path.resolveSibling("");
    closeDownTo(Optional.of(parent));
    Path top = rules.top(path).equals(path) ? parent : rules.top(path);
    if (open.isEmpty() || !open.getFirst().path().equals(top)) {
      closeDownTo(Optional.empty());
      open.add(OpenFolder.at(top));
    }
    while (!open.getLast().path().equals(parent)) {
      OpenFolder last = open.getLast();
      Path name = parent.getName(last.path().getNameCount());
      Path next = last.path().resolve(name);
      if (makesMissing && Files.notExists(next, NOFOLLOW_LINKS) && rules.mayWrite(next)) {
        makeFolder(last, name, 0755);
      } else if (!Files.isDirectory(next, NOFOLLOW_LINKS)) {
        return null;
      }
      open.add(last.open(name));
    }
    return open.getLast();
  }

  private void closeDownTo(Optional<Path> folder) throws IOException {
    while (!open.isEmpty() && folder.filter(path -> path.startsWith(open.getLast().path())).isEmpty()) {
      open.removeLast().close();
    }
  }

  private static @Nullable Version versionIn(OpenFolder parent, Path path) throws IOException {
    Found found;
    try {
      found = Found.at(path);
    } catch (NoSuchFileException absent) {
      return null;
    }
    Stat stat = found.stat();
    if (found.type() == Type.FOLDER) {
      return Version.folder(stat.mode());
    }
    try {
      Content content = found.type() == Type.SPECIAL ? out -> {} : Version.contentOf(parent, path.getFileName(), found.type());
      return Version.of(found.type(), stat.mode(), stat.modified(), Names.of(path), content, OutputStream.nullOutputStream());
    } catch (AccessDeniedException unreadable) {
      return new Version(Type.UNREADABLE, 0, 0, Hash.NONE);
    }
  }
}
