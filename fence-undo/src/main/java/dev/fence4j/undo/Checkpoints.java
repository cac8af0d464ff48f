package dev.fence4j.undo;

import static java.util.Objects.requireNonNull;

import dev.fence4j.FenceException;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Text;
import dev.fence4j.undo.internal.store.Pruner;
import dev.fence4j.undo.internal.store.Saved;
import dev.fence4j.undo.internal.store.Store;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Scope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Takes and finds checkpoints in this user's store, which lies in Fence's state folder and outlives
 * the JVM. Thread-safe, and several JVMs may share the store. It holds nothing open.
 */
public final class Checkpoints {
  private final Keeper keeper;
  private final Set<String> excluded;

  private Checkpoints(Keeper keeper, Set<String> excluded) {
    this.keeper = keeper;
    this.excluded = excluded;
  }

  /** The store, with the default limits and nothing excluded. */
  public static Checkpoints open() throws FenceException {
    return builder().build();
  }

  /** Starts from what {@link #open} does. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Takes a checkpoint of a folder, or of one file.
   *
   * @throws FenceException if the path cannot be read, is past a limit, or the disk is full
   */
  public Checkpoint take(Path path) throws IOException {
    return new Checkpoint(keeper, keeper.take(scopeOf(path), null));
  }

  /** The checkpoints of exactly this folder or file, newest first. */
  public List<Checkpoint> list(Path path) throws IOException {
    // A launch may have put a link to another project in the place of a path that has checkpoints.
    List<Saved> own = keeper.store.records.of(path.toAbsolutePath());
    List<Saved> found = own.isEmpty() ? keeper.store.records.of(realPath(path)) : own;
    return found.stream().map(saved -> new Checkpoint(keeper, saved)).toList();
  }

  /** The real path of each folder or file that has a checkpoint. */
  public List<Path> paths() throws IOException {
    return keeper.store.records.newestOfEach().stream()
        .map(saved -> saved.scope().path())
        .sorted()
        .toList();
  }

  private Scope scopeOf(Path path) throws IOException {
    Path real = realPath(path);
    if (real.startsWith(keeper.store.folder.resolveSibling(""))) {
      throw new FenceException(
          FenceException.BAD_PATH,
          Text.quoted(path) + " lies in Fence's own folder.",
          "Name a folder that launches can write.");
    } else if (Files.isDirectory(real)) {
      return new Scope(real, "", excluded);
    } else if (Files.isRegularFile(real)) {
      return new Scope(
          real.resolveSibling(""), Names.of(requireNonNull(real.getFileName())), excluded);
    }
    throw new FenceException(
        FenceException.BAD_PATH,
        Text.quoted(path)
            + " does not exist, cannot be reached, or is neither a folder nor a file.",
        "Correct the path, or make the folder first.");
  }

  /** A folder that a launch has removed still has its checkpoints. */
  private static Path realPath(Path path) throws IOException {
    Path absolute = path.toAbsolutePath();
    Path parent = absolute.getParent();
    return parent == null || Files.exists(absolute)
        ? absolute.toRealPath()
        : realPath(parent).resolve(absolute.getFileName()).normalize();
  }

  /** The settings for taking checkpoints. Not thread-safe. */
  public static final class Builder {
    private final Set<String> excluded = new HashSet<>();
    private @Nullable Path stateFolder;
    private String label = "";
    private long maxFolderSize = 8L << 30;
    private long maxSize = 16L << 30;
    private Duration maxAge = Duration.ofDays(14);
    private Progress progress = (step, entries) -> {};

    private Builder() {}

    /**
     * Leaves out every entry with this name, such as {@code node_modules}. With a slash before its
     * end, as in {@code /build} or {@code web/dist}, it is one path from the top of the folder.
     */
    public Builder exclude(String nameOrPath) {
      String text = nameOrPath.replaceFirst("^\\./", "/").replaceFirst("/+\\z", "");
      String path = text.startsWith("/") ? text.substring(1) : text;
      for (String name : path.split("/", -1)) {
        if (name.matches("(?s)\\.{0,2}|.*[*?\0].*")) {
          throw new IllegalArgumentException(
              "Invalid exclusion "
                  + Text.quoted(nameOrPath)
                  + ": give a name such as node_modules, or a path in the folder such as web/dist,"
                  + " with no wildcard");
        }
      }
      excluded.add((text.contains("/") ? "/" : "") + Names.of(Path.of(path)));
      return this;
    }

    /** The text that {@link Checkpoint#label} gives, by which a host can find its own again. */
    public Builder label(String text) {
      label = requireNonNull(text);
      return this;
    }

    /** The most bytes that the files of one folder may hold: 8 GiB unless set. */
    public Builder maxFolderSize(long bytes) {
      maxFolderSize = positive("maxFolderSize", bytes);
      return this;
    }

    /** The size past which the store's oldest checkpoints are pruned: 16 GiB unless set. */
    public Builder maxSize(long bytes) {
      maxSize = positive("maxSize", bytes);
      return this;
    }

    /** The age past which the store's checkpoints are pruned: 14 days unless set. */
    public Builder maxAge(Duration age) {
      if (age.isNegative() || age.isZero()) {
        throw new IllegalArgumentException("Invalid maxAge " + age + ": give a positive time");
      }
      maxAge = age;
      return this;
    }

    /** As {@link Sandbox.Builder#stateFolder}, whose variable and property also apply here. */
    public Builder stateFolder(Path parent) {
      stateFolder = requireNonNull(parent);
      return this;
    }

    /** Hears of long work, about ten times a second, on the thread that asked for it. */
    public Builder progress(Progress listener) {
      progress = requireNonNull(listener);
      return this;
    }

    /**
     * Opens the store, and makes it if there is none.
     *
     * @throws FenceException if the state folder is unusable, or the store is of a later release
     */
    public Checkpoints build() throws FenceException {
      Sandbox.Builder builder = Sandbox.builder();
      if (stateFolder != null) {
        builder.stateFolder(stateFolder);
      }
      Path state;
      // Opening a sandbox checks that the folder is private, and has every other sandbox hide it.
      try (Sandbox sandbox = builder.build()) {
        state = StateFiles.stateFolderBeside(sandbox.foldersRoot());
      }
      try {
        Store store = new Store(state);
        Pruner pruner = new Pruner(store, maxAge, maxSize);
        return new Checkpoints(
            new Keeper(store, pruner, label, maxFolderSize, progress), Set.copyOf(excluded));
      } catch (IOException e) {
        throw StateFiles.unusable(state, e);
      }
    }

    private static long positive(String setting, long bytes) {
      if (bytes <= 0) {
        throw new IllegalArgumentException(
            "Invalid " + setting + " " + bytes + ": give a positive number of bytes");
      }
      return bytes;
    }
  }
}
