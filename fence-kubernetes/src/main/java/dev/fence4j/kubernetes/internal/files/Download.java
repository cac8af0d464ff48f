package dev.fence4j.kubernetes.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.util.Text;
import dev.fence4j.undo.internal.folder.FolderWriter.Content;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Type;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * One collection of a pod's changes. It is read whole before any is written, since a rename arrives
 * as a removal and a new file, and a lost connection must not leave only the first.
 */
final class Download implements Closeable {
  private static final int MAX_REASON = 200;
  private static final int MAX_FAILURES = 1_000;

  /** The content lies in the spool. */
  record Change(String path, Version version, long modified, long offset, long size) {}

  /** Parents first. */
  final SortedMap<String, Change> changes = new TreeMap<>();

  /** Parents last. */
  final SortedSet<String> removals = new TreeSet<>(Comparator.reverseOrder());

  final Set<String> movedOut = new HashSet<>();

  /** What the pod could not send, with the reason. */
  final Map<String, String> failures = new LinkedHashMap<>();

  boolean reachedLimit;
  private final Path spoolPath;
  private @Nullable FileChannel spool;
  private long bytes;
  private long nameBytes;

  Download(Path spoolPath) {
    this.spoolPath = spoolPath;
  }

  void read(DataInputStream in, Inventory inventory, long limit) throws IOException {
    for (FileRecord record = FileRecord.read(in);
        record.kind() != FileRecord.DONE;
        record = FileRecord.read(in)) {
      if (record.kind() == FileRecord.FAILED) {
        readFailure(in, record);
      } else if (!record.hasPlainPath()) {
        throw new ProtocolException("it sent the path " + Text.quoted(record.path()));
      } else if (record.kind() != FileRecord.REMOVED && record.kind() != FileRecord.MOVED_OUT) {
        readChange(in, record, inventory, limit);
      } else if (inventory.get(record.path()) != null) {
        (record.kind() == FileRecord.REMOVED ? removals : movedOut).add(record.path());
      }
    }
    // What could not be read may be where a removed file has gone.
    removals.removeIf(
        path ->
            reachedLimit
                || failures.keySet().stream().anyMatch(failed -> Names.isWithin(path, failed)));
    changes.keySet().removeAll(failures.keySet());
  }

  private void readFailure(DataInputStream in, FileRecord record) throws IOException {
    ByteArrayOutputStream reason = new ByteArrayOutputStream();
    FileRecord.readChunks(in, reason, MAX_REASON);
    reachedLimit |= record.mode() == 1 || failures.size() == MAX_FAILURES;
    if (failures.size() < MAX_FAILURES) {
      failures.put(
          record.path().substring(0, Math.min(record.path().length(), FileRecord.MAX_PATH)),
          reason.toString(UTF_8));
    }
  }

  private void readChange(DataInputStream in, FileRecord record, Inventory inventory, long limit)
      throws IOException {
    long offset = bytes;
    Version version;
    if (record.kind() == FileRecord.FOLDER) {
      version = Version.folder(record.mode());
    } else if (record.kind() == FileRecord.FILE || record.kind() == FileRecord.LINK) {
      Type type = record.kind() == FileRecord.FILE ? Type.FILE : Type.LINK;
      long most = Math.min(limit - bytes, type == Type.LINK ? FileRecord.MAX_PATH : limit);
      Content content = out -> bytes += FileRecord.readChunks(in, out, most);
      version =
          Version.of(
              type,
              record.mode(),
              record.modified(),
              record.path(),
              content,
              Channels.newOutputStream(spool()));
    } else {
      throw new ProtocolException("it sent an unknown record");
    }
    if (!version.equals(inventory.get(record.path()))) {
      changes.put(
          record.path(),
          new Change(record.path(), version, record.modified(), offset, bytes - offset));
      nameBytes += record.path().length();
    }
    if (!inventory.hasRoomFor(changes.size(), nameBytes)) {
      throw new ProtocolException(
          "it has more than " + Inventory.MAX_ENTRIES + " files, or too many long names");
    }
  }

  private FileChannel spool() throws IOException {
    if (spool == null) {
      spool =
          FileChannel.open(
              spoolPath,
              StandardOpenOption.CREATE_NEW,
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE);
    }
    return spool;
  }

  void copy(Change change, OutputStream out) throws IOException {
    WritableByteChannel target = Channels.newChannel(out);
    for (long done = 0; done < change.size(); ) {
      done += spool().transferTo(change.offset() + done, change.size() - done, target);
    }
  }

  byte[] bytesOf(Change change) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    copy(change, bytes);
    return bytes.toByteArray();
  }

  @Override
  public void close() throws IOException {
    if (spool != null) {
      spool.close();
    }
  }
}
