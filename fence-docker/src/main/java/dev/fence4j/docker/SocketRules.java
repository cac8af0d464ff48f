package dev.fence4j.docker;

import dev.fence4j.launcher.Launcher;
import dev.fence4j.launcher.Words;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;

/**
 * Closes the host's Unix sockets, which accept connections even through a read-only mount, on top
 * of the engine's own seccomp profile.
 *
 * @param landlockAbi of the engine's kernel, as a container may use it
 * @param yama whether that kernel keeps a process from tracing its ancestors
 */
record SocketRules(int landlockAbi, boolean yama) {
  static final int UNIX_SOCKETS = 9;

  private static final int MOVES = 2;
  private static final int TRUNCATION = 3;
  private static final int SCOPES = 6;

  private static final long WRITE_FILE = 1L << 1;
  private static final long REFER = 1L << 13;
  private static final long TRUNCATE = 1L << 14;
  private static final long RESOLVE_UNIX = 1L << 16;
  private static final long SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 3;

  private static final int LOAD = 0x20;
  private static final int AND = 0x54;
  private static final int IF_EQUAL = 0x15;
  private static final int IF_AT_LEAST = 0x35;
  private static final int RETURN = 0x06;
  private static final int ALLOW = 0x7fff0000;
  private static final int KILL = 0x80000000;
  private static final int EPERM = 0x00050001;
  private static final int ENOSYS = 0x00050026;

  /** Whether the kernel can tell the child's own Unix sockets from the host's. */
  boolean sparesOwnSockets() {
    return landlockAbi >= UNIX_SOCKETS;
  }

  /** The container's init has no such rules, so the child must not be able to take it over. */
  boolean hold() {
    return landlockAbi >= MOVES || yama;
  }

  void write(Words script) {
    if (landlockAbi >= MOVES) {
      // Writes pass under the container's root. A file that was given as input lies outside it,
      // and could otherwise be opened again, for writing, through /proc.
      long writes = WRITE_FILE | (landlockAbi >= TRUNCATION ? TRUNCATE : 0);
      script.add(
          "landlock",
          writes | REFER | (sparesOwnSockets() ? RESOLVE_UNIX : 0),
          0,
          landlockAbi >= SCOPES ? SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS : 0);
      script.add("allow", "/", writes | REFER).add("allow-streams", 0, writes);
    }
    if (!sparesOwnSockets()) {
      script.addHidden("seccomp", HexFormat.of().formatHex(noUnixSockets()), "(no-unix-sockets)");
    }
  }

  /** Leaves only connected pairs. Each row is an operation, two jumps and an operand. */
  private static byte[] noUnixSockets() {
    boolean arm = Launcher.architecture().equals("aarch64");
    int[][] program = {
      // The 32-bit and x32 tables give the same calls other numbers.
      {LOAD, 0, 0, 4},
      {IF_EQUAL, 1, 0, arm ? 0xc00000b7 : 0xc000003e},
      {RETURN, 0, 0, KILL},
      {LOAD, 0, 0, 0},
      {IF_AT_LEAST, 1, 0, 0x40000000},
      // io_uring_setup: a ring makes sockets where no filter sees it.
      {IF_EQUAL, 0, 1, 425},
      {RETURN, 0, 0, ENOSYS},
      // socket, with AF_UNIX.
      {IF_EQUAL, 0, 2, arm ? 198 : 41},
      {LOAD, 0, 0, 16},
      {IF_EQUAL, 5, 6, 1},
      // socketpair, but for SOCK_STREAM and SOCK_SEQPACKET: a datagram pair can send to any path.
      {IF_EQUAL, 0, 5, arm ? 199 : 53},
      {LOAD, 0, 0, 24},
      {AND, 0, 0, 0xf},
      {IF_EQUAL, 2, 0, 1},
      {IF_EQUAL, 1, 0, 5},
      {RETURN, 0, 0, EPERM},
      {RETURN, 0, 0, ALLOW}
    };
    ByteBuffer bytes = ByteBuffer.allocate(program.length * 8).order(ByteOrder.LITTLE_ENDIAN);
    for (int[] row : program) {
      bytes.putShort((short) row[0]).put((byte) row[1]).put((byte) row[2]).putInt(row[3]);
    }
    return bytes.array();
  }
}
