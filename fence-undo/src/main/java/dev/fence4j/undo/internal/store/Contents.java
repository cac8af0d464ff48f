package dev.fence4j.undo.internal.store;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Hash;
import dev.fence4j.undo.internal.tree.Listing;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps each content once, in a file that is named for its hash. Every read is checked. */
public final class Contents {
  private static final int BUFFER_BYTES = 1 << 16;

  final Path folder;
  private final Path temporary;
  private final Path damageMark;

  Contents(Path store) {
    folder = store.resolve("contents");
    temporary = folder.resolve("new");
    damageMark = store.resolve("damaged");
  }

  void create() throws IOException {
    Files.createDirectories(temporary);
  }

  /** Changes whenever damage is found, so that no later checkpoint relies on an earlier one. */
  String lastDamage() throws IOException {
    return Files.exists(damageMark) ? Files.readString(damageMark) : "";
  }

  /** A name for a file that is being written. Pruning removes those that a crash left. */
  public Path newTemporary() {
    return temporary.resolve(StateFiles.randomName(16));
  }

  private Path fileOf(Hash hash) {
    String hex = hash.toString();
    return folder.resolve(hex.substring(0, 2) + "/" + hex.substring(2));
  }

  /** Whether a copy of this size exists. It is not read, so it may still be damaged. */
  public boolean has(Hash hash, long size) {
    try {
      return Files.size(fileOf(hash)) == size;
    } catch (IOException missing) {
      return false;
    }
  }

  /** Returns whether it was new. */
  public boolean put(Hash hash, byte[] content) throws IOException {
    Path file = fileOf(hash);
    // Skipping the rename is safe: a file that a crash cut short fails the check below.
    try (OutputStream out = Files.newOutputStream(file, CREATE_NEW)) {
      out.write(content);
      return true;
    } catch (FileAlreadyExistsException | NoSuchFileException presentOrFirstInItsFolder) {
      return !reuse(hash) && adopt(hash, Files.write(newTemporary(), content));
    }
  }

  /** Takes over a temporary file that has this hash, and returns whether it was new. */
  public boolean adopt(Hash hash, Path written) throws IOException {
    if (reuse(hash)) {
      Files.delete(written);
      return false;
    }
    Files.createDirectories(fileOf(hash).resolveSibling(""));
    Files.move(written, fileOf(hash), ATOMIC_MOVE);
    return true;
  }

  /** Whether a sound copy exists. It gets a new time, or a cleaner of old files would take it. */
  private boolean reuse(Hash hash) throws IOException {
    if (!copyIfSound(hash, OutputStream.nullOutputStream())) {
      return false;
    }
    Files.setLastModifiedTime(fileOf(hash), FileTime.from(Instant.now()));
    return true;
  }

  /** The entries of a folder; none for anything else. */
  public List<Entry> entries(@Nullable Entry entry) throws IOException {
    return entry != null && Entry.isFolder(entry)
        ? Listing.decode(read(entry.content()))
        : List.of();
  }

  public byte[] read(Hash hash) throws IOException {
    byte[] content;
    try {
      content = Files.readAllBytes(fileOf(hash));
    } catch (NoSuchFileException e) {
      throw damaged(hash);
    }
    if (!Hash.of(content).equals(hash)) {
      throw damaged(hash);
    }
    return content;
  }

  /** If this throws, what it has written must be discarded. */
  public void copy(Hash hash, OutputStream out) throws IOException {
    if (!copyIfSound(hash, out)) {
      throw damaged(hash);
    }
  }

  private boolean copyIfSound(Hash hash, OutputStream out) throws IOException {
    try (InputStream in = Files.newInputStream(fileOf(hash))) {
      return copyAndHash(in, Files.size(fileOf(hash)), out).equals(hash);
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  /** Stops after {@code size} bytes, since a running child could make a file endless. */
  public static Hash copyAndHash(InputStream in, long size, OutputStream out) throws IOException {
    MessageDigest digest = Hash.newDigest();
    byte[] buffer = new byte[(int) Math.min(size, BUFFER_BYTES)];
    for (long left = size; left > 0; ) {
      int count = in.read(buffer, 0, (int) Math.min(left, buffer.length));
      if (count < 0) {
        break;
      }
      digest.update(buffer, 0, count);
      out.write(buffer, 0, count);
      left -= count;
    }
    return Hash.of(digest);
  }

  /** Writes a small file of the store so that a reader sees all of it or none. */
  void replace(Path file, String text) throws IOException {
    Path written = newTemporary();
    try {
      Files.move(Files.writeString(written, text), file, ATOMIC_MOVE);
    } catch (IOException e) {
      throw Trees.discard(written, e);
    }
  }

  private FenceException damaged(Hash hash) throws IOException {
    replace(damageMark, StateFiles.randomName(12));
    return new FenceException(
        FenceException.STATE_FOLDER,
        "The stored copy " + Text.quoted(fileOf(hash)) + " is damaged or missing.",
        "Use another checkpoint. The next one that is taken stores every file again.");
  }
}
