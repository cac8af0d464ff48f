package dev.fence4j.undo.internal.store;

import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.undo.internal.tree.Hash;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Puts one checkpoint's contents in the store, within the room on its disk. Thread-safe. */
public final class Intake {
  /** A smaller file is copied faster than {@code cp} starts. */
  private static final int WORTH_A_CLONE = 1 << 20;

  /**
   * Left free for listings and records, so that a restore can start on a disk that is nearly full.
   */
  private static final long RESERVE_BYTES = 8 << 20;

  private static final Duration FOR_A_CLONE = Duration.ofSeconds(30);

  /** What was stored. The size is less than was asked for if the file has shrunk meanwhile. */
  public record Stored(Hash hash, long size) {}

  /** Opens a file, following no link. */
  public interface Source {
    InputStream open() throws IOException;
  }

  private final Contents contents;
  private final long room;
  private final AtomicLong added = new AtomicLong();
  private volatile boolean mayClone = true;

  public Intake(Store store) {
    contents = store.contents;
    room = store.folder.toFile().getUsableSpace() - RESERVE_BYTES;
  }

  /** The bytes by which the store has grown. */
  public long added() {
    return added.get();
  }

  /** Stores a listing or a link's target. */
  public Hash put(byte[] content) throws IOException {
    Hash hash = Hash.of(content);
    if (contents.put(hash, content)) {
      added.addAndGet(Pruner.onDisk(content.length));
    }
    return hash;
  }

  /** Stores the first {@code size} bytes of the file at {@code path}. */
  public Stored put(Source source, long size, Path path) throws IOException {
    if (size < WORTH_A_CLONE) {
      checkRoom(size);
      byte[] content = new byte[(int) size];
      try (InputStream in = source.open()) {
        int count = in.readNBytes(content, 0, content.length);
        return new Stored(put(count == size ? content : Arrays.copyOf(content, count)), count);
      }
    }
    Path copy = contents.newTemporary();
    try {
      Hash hash = clone(path, copy) ? hashOf(() -> Files.newInputStream(copy), size) : Hash.NONE;
      // cp goes by the path, which a running child could have led to a file that it may not read.
      if (hash.equals(Hash.NONE)
          || Files.size(copy) != size
          || !hash.equals(hashOf(source, size))) {
        hash = copy(source, size, copy);
      }
      Stored stored = new Stored(hash, Files.size(copy));
      if (contents.adopt(hash, copy)) {
        added.addAndGet(Pruner.onDisk(stored.size()));
      }
      return stored;
    } finally {
      Files.deleteIfExists(copy);
    }
  }

  private void checkRoom(long size) throws IOException {
    if (size > room - added.get()) {
      throw new IOException("No space left on device for " + size + " more bytes");
    }
  }

  public static Hash hashOf(Source source, long size) throws IOException {
    try (InputStream in = source.open()) {
      return Contents.copyAndHash(in, size, OutputStream.nullOutputStream());
    }
  }

  private Hash copy(Source source, long size, Path copy) throws IOException {
    checkRoom(size);
    Files.deleteIfExists(copy);
    try (InputStream in = source.open();
        OutputStream out = Files.newOutputStream(copy)) {
      return Contents.copyAndHash(in, size, out);
    }
  }

  /** Java 17 cannot clone a file, so the system's {@code cp} does. One failure ends the tries. */
  private boolean clone(Path file, Path copy) {
    if (!mayClone || !FileNames.canSpell(file)) {
      return false;
    }
    String option = OperatingSystem.MACOS.isCurrent() ? "-c" : "--reflink=always";
    List<String> argv = List.of("/bin/cp", option, file.toString(), copy.toString());
    try {
      if (new Subprocess(argv, FOR_A_CLONE).runUninterruptibly().status() == 0) {
        // The clone has the file's mode, which may not let its new owner read it.
        Files.setPosixFilePermissions(copy, Trees.OWNER_ONLY);
        return true;
      }
    } catch (IOException e) {
      Log.debug("cannot clone", file, e);
    }
    mayClone = false;
    return false;
  }
}
