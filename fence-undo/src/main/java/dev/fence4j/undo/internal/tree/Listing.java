package dev.fence4j.undo.internal.tree;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The stored form of a folder's entries, in the order of their names. As in git, a folder's entry
 * names its listing by hash, so checkpoints share the folders that did not change.
 */
public final class Listing {
  /** A listing is held in memory whole. */
  public static final int MAX_ENTRIES = 100_000;

  private static final int BYTES_BESIDE_NAME =
      2 + 2 * Short.BYTES + 2 * Integer.BYTES + 4 * Long.BYTES + Hash.BYTES;
  private static final List<Type> TYPES = List.of(Type.values());

  private Listing() {}

  public static byte[] encode(List<Entry> entries) {
    int size = entries.stream().mapToInt(entry -> BYTES_BESIDE_NAME + entry.name().length()).sum();
    ByteBuffer out = ByteBuffer.allocate(size);
    for (Entry entry : entries) {
      Stat stat = entry.stat();
      out.putShort((short) entry.name().length()).put(entry.name().getBytes(ISO_8859_1));
      out.put((byte) TYPES.indexOf(entry.type()));
      out.putShort((short) stat.mode()).putInt(stat.uid()).putInt(stat.gid());
      out.putLong(stat.size()).putLong(stat.modified());
      out.putLong(stat.changed()).putLong(stat.inode());
      entry.content().write(out.put((byte) (entry.settled() ? 1 : 0)));
    }
    return out.array();
  }

  /** Takes bytes that have been checked against their hash. */
  public static List<Entry> decode(byte[] bytes) {
    List<Entry> entries = new ArrayList<>();
    ByteBuffer in = ByteBuffer.wrap(bytes);
    while (in.hasRemaining()) {
      int length = in.getShort();
      String name = new String(bytes, in.position(), length, ISO_8859_1);
      Type type = TYPES.get(in.position(in.position() + length).get());
      Stat stat =
          new Stat(
              in.getShort(),
              in.getInt(),
              in.getInt(),
              in.getLong(),
              in.getLong(),
              in.getLong(),
              in.getLong());
      entries.add(new Entry(name, type, stat, in.get() == 1, Hash.read(in)));
    }
    return entries;
  }
}
