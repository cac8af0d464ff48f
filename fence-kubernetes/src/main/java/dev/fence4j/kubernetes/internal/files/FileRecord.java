package dev.fence4j.kubernetes.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.undo.internal.tree.Names;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.util.stream.Stream;

/**
 * The head of a record between the JVM and {@code pod/files.c}: its kind in one byte, a mode in
 * two, a time in nanoseconds in eight, and a path after its length in two. A file, a link and a
 * failure go on with chunks, each after its length in four bytes, and end with an empty one.
 *
 * @param path absolute, in the form of {@link Names}
 */
record FileRecord(char kind, int mode, long modified, String path) {
  static final char FOLDER = 'd';
  static final char FILE = 'f';
  static final char LINK = 'l';

  /** From the pod. The chunks are the reason, and a mode of 1 means that the limit was reached. */
  static final char FAILED = '!';

  static final char REMOVED = 'x';

  /** From the pod, besides REMOVED: the entry now lies beside its grant. */
  static final char MOVED_OUT = 'm';

  static final char DONE = 'e';

  /** To the pod: a path beneath which it is to look for changes. */
  static final char ROOT = 'r';

  /** All has been sent. The pod answers with DONE. */
  static final char BEGIN = 'b';

  /** Asks for the changes, and then DONE. In place of the time, it has the most bytes to send. */
  static final char COLLECT = 'c';

  /** Those changes need not be sent again. */
  static final char KEEP = 'k';

  static final int MAX_CHUNK = 64 << 10;
  static final int MAX_PATH = 4_095;

  static FileRecord of(char kind) {
    return new FileRecord(kind, 0, 0, "");
  }

  static FileRecord read(DataInputStream in) throws IOException {
    char kind = (char) in.readUnsignedByte();
    int mode = in.readUnsignedShort() & 0777;
    long modified = in.readLong();
    byte[] path = new byte[in.readUnsignedShort()];
    in.readFully(path);
    return new FileRecord(kind, mode, modified, new String(path, ISO_8859_1));
  }

  void write(DataOutputStream out) throws IOException {
    out.writeByte(kind);
    out.writeShort(mode);
    out.writeLong(modified);
    out.writeShort(path.length());
    out.writeBytes(path);
  }

  /** Whether the path is absolute, and names one thing in one way. */
  boolean hasPlainPath() {
    String steps = path + "/";
    return path.startsWith("/")
        && path.length() <= MAX_PATH
        && Stream.of("//", "/./", "/../", "\0").noneMatch(steps::contains);
  }

  /** Copies the chunks that follow, and returns their size. */
  static long readChunks(DataInputStream in, OutputStream to, long most) throws IOException {
    long size = 0;
    for (int length; (length = in.readInt()) != 0; size += length) {
      if (length < 0 || length > MAX_CHUNK || length > most - size) {
        throw new ProtocolException("it sent more than it may");
      }
      byte[] chunk = new byte[length];
      in.readFully(chunk);
      to.write(chunk);
    }
    return size;
  }

  /** A stream that writes chunks. Closing it writes the last. */
  static OutputStream chunks(DataOutputStream out) {
    return new OutputStream() {
      @Override
      public void write(int one) throws IOException {
        write(new byte[] {(byte) one}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int done = 0; done < length; done += MAX_CHUNK) {
          int count = Math.min(length - done, MAX_CHUNK);
          out.writeInt(count);
          out.write(bytes, offset + done, count);
        }
      }

      @Override
      public void close() throws IOException {
        out.writeInt(0);
      }
    };
  }
}
