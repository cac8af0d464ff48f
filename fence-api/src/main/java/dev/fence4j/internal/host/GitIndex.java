package dev.fence4j.internal.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.shaded.guava.hash.HashFunction;
import dev.fence4j.shaded.guava.hash.Hashing;
import java.io.ByteArrayOutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A git index (gitformat-index(5)). A child may have written it, so nothing in it is trusted. Names
 * have one byte in each character. Not thread-safe.
 */
public final class GitIndex {
  public static final int MAX_BYTES = 128 << 20;
  public static final int SHA1_BYTES = 20;
  public static final int SHA256_BYTES = 32;

  /** An entry takes 64 bytes or more, and a path at most 4,096. */
  private static final int MAX_EXPANSION = 64;

  private static final int SIGNATURE = 0x44495243;
  private static final int STAT_BYTES = 40;
  private static final int MODE_OFFSET = 24;
  private static final int ASSUME_UNCHANGED = 0x8000;
  private static final int EXTENDED = 0x4000;
  private static final int SKIP_WORKTREE = 0x4000;
  private static final int NAME_LENGTH = 0xFFF;
  private static final int MAX_NAME = 1 << 15;

  /** These extensions hold offsets into the file. git does without them. */
  private static final Set<String> POSITIONAL = Set.of("EOIE", "IEOT");

  /** One file at one stage. */
  public final class Entry {
    public final String name;
    private final int start;
    private int flags;
    private int extendedFlags;

    private Entry(String name, int start, int flags, int extendedFlags) {
      this.name = name;
      this.start = start;
      this.flags = flags;
      this.extendedFlags = extendedFlags;
    }

    public String objectId() {
      int at = start + STAT_BYTES;
      return HexFormat.of().formatHex(bytes, at, at + hashBytes);
    }

    public boolean isExecutable() {
      return (ByteBuffer.wrap(bytes).getInt(start + MODE_OFFSET) & 0100) != 0;
    }

    public boolean isConflicted() {
      return (flags & 0x3000) != 0;
    }

    public boolean isAssumedUnchanged() {
      return (flags & ASSUME_UNCHANGED) != 0;
    }

    /** The recorded status, as {@link #stampOf} gives a file's. */
    public String stamp() {
      return stampIn(ByteBuffer.wrap(bytes, start, STAT_BYTES).slice());
    }

    public boolean skipsWorktree() {
      return (extendedFlags & SKIP_WORKTREE) != 0;
    }

    public void skipWorktree(boolean skip) {
      extendedFlags = skip ? extendedFlags | SKIP_WORKTREE : extendedFlags & ~SKIP_WORKTREE;
    }

    /** Records the file's times, inode and size, by which git takes it for unchanged. */
    public void setStatus(Map<String, Object> unix) {
      putStatus(unix, ByteBuffer.wrap(bytes).position(start));
    }
  }

  private final byte[] bytes;
  private final int hashBytes;
  private final List<Entry> entries = new ArrayList<>();
  private final ByteArrayOutputStream extensions = new ByteArrayOutputStream();
  private boolean split;

  private GitIndex(byte[] bytes, int hashBytes) {
    this.bytes = bytes;
    this.hashBytes = hashBytes;
  }

  /** The file does not say which hash it uses. Empty if it does not parse with this one. */
  public static Optional<GitIndex> parse(byte[] bytes, int hashBytes) {
    GitIndex index = new GitIndex(bytes, hashBytes);
    try {
      return index.read() ? Optional.of(index) : Optional.empty();
    } catch (BufferUnderflowException | IllegalArgumentException | IndexOutOfBoundsException cut) {
      return Optional.empty();
    }
  }

  private static void putStatus(Map<String, Object> unix, ByteBuffer fields) {
    for (String field :
        List.of("ctime", "lastModifiedTime", "dev", "ino", "", "uid", "gid", "size")) {
      if (unix.get(field) instanceof FileTime time) {
        Instant at = time.toInstant();
        fields.putInt((int) at.getEpochSecond()).putInt(at.getNano());
      } else if (unix.get(field) instanceof Number number) {
        fields.putInt(number.intValue());
      } else {
        // The mode is the tracked one, and stays.
        fields.getInt();
      }
    }
  }

  /** The parts of a file's status by which git takes it for unchanged. */
  public static String stampOf(Map<String, Object> unix) {
    ByteBuffer fields = ByteBuffer.allocate(STAT_BYTES);
    putStatus(unix, fields);
    return stampIn(fields);
  }

  /** The two times, the inode and the size. */
  private static String stampIn(ByteBuffer fields) {
    return fields.getLong(0)
        + "/"
        + fields.getLong(8)
        + "/"
        + fields.getInt(20)
        + "/"
        + fields.getInt(36);
  }

  /** Whether the name is that of an index, or of the shared part of a split one. */
  public static boolean isIndex(Path file) {
    String name = String.valueOf(file.getFileName());
    return name.equals("index") || name.startsWith("sharedindex.");
  }

  private boolean read() {
    ByteBuffer in = ByteBuffer.wrap(bytes, 0, bytes.length - hashBytes);
    int version = in.getInt() == SIGNATURE ? in.getInt() : 0;
    String name = "";
    // In version 4, a short file can stand for very many long names.
    long room = Math.min(2L * MAX_BYTES, (long) MAX_EXPANSION * bytes.length);
    for (long left = Integer.toUnsignedLong(in.getInt()); left > 0; left--) {
      int start = in.position();
      int flags = in.position(start + STAT_BYTES + hashBytes).getChar();
      int extendedFlags = (flags & EXTENDED) == 0 ? 0 : in.getChar();
      // Version 4 says how much of the previous name to drop, and has no padding.
      String kept = version == 4 ? name.substring(0, name.length() - varint(in)) : "";
      int from = in.position();
      while (in.get() != 0) {
        // The name ends at a zero byte.
      }
      name = kept + new String(bytes, from, in.position() - from - 1, ISO_8859_1);
      room -= name.length();
      if (Math.min(name.length(), NAME_LENGTH) != (flags & NAME_LENGTH)
          || name.length() > MAX_NAME
          || room < 0) {
        return false;
      }
      in.position(version == 4 ? in.position() : start + ((in.position() - start + 7) & ~7));
      entries.add(new Entry(name, start, flags, extendedFlags));
    }
    while (in.hasRemaining()) {
      int start = in.position();
      String kind = new String(bytes, start, 4, ISO_8859_1);
      in.position(start + 8 + Math.abs(in.getInt(start + 4)));
      split |= kind.equals("link");
      extensions.write(bytes, start, POSITIONAL.contains(kind) ? 0 : in.position() - start);
    }
    return version >= 2 && version <= 4;
  }

  /** Reads at most three bytes, which is enough for the length of any name. */
  private static int varint(ByteBuffer in) {
    int next = in.get();
    int value = next & 0x7F;
    for (int i = 0; i < 2 && next < 0; i++) {
      next = in.get();
      value = ((value + 1) << 7) + (next & 0x7F);
    }
    return next < 0 ? Integer.MAX_VALUE : value;
  }

  public List<Entry> entries() {
    return entries;
  }

  /** Also drops the extensions, which are caches that would still list it. */
  public void remove(Entry entry) {
    entries.remove(entry);
    extensions.reset();
  }

  /** Whether most entries are in a second file, and have no name in this one. */
  public boolean isSplit() {
    return split;
  }

  /** The id that this content has as a blob. */
  public String idOfBlob(byte[] content) {
    byte[] header = ("blob " + content.length + "\0").getBytes(ISO_8859_1);
    return hash().newHasher().putBytes(header).putBytes(content).hash().toString();
  }

  @SuppressWarnings("deprecation") // git chooses the hash.
  private HashFunction hash() {
    return hashBytes == SHA1_BYTES ? Hashing.sha1() : Hashing.sha256();
  }

  /** The index with its entries' changes, in version 3. */
  public byte[] toBytes() {
    ByteArrayOutputStream out = new ByteArrayOutputStream(bytes.length);
    out.writeBytes(
        ByteBuffer.allocate(12).putInt(SIGNATURE).putInt(3).putInt(entries.size()).array());
    for (Entry entry : entries) {
      boolean extended = entry.extendedFlags != 0;
      int length = STAT_BYTES + hashBytes + (extended ? 4 : 2) + entry.name.length();
      ByteBuffer fields = ByteBuffer.allocate((length + 8) & ~7);
      fields.put(bytes, entry.start, STAT_BYTES + hashBytes);
      fields.putChar((char) (extended ? entry.flags | EXTENDED : entry.flags & ~EXTENDED));
      if (extended) {
        fields.putChar((char) entry.extendedFlags);
      }
      out.writeBytes(fields.put(entry.name.getBytes(ISO_8859_1)).array());
    }
    out.writeBytes(extensions.toByteArray());
    out.writeBytes(hash().hashBytes(out.toByteArray()).asBytes());
    return out.toByteArray();
  }
}
