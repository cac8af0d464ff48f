package dev.fence4j.linux;

import dev.fence4j.launcher.Words;
import java.nio.file.Path;
import java.util.Map;

/**
 * What Landlock adds inside the mounts, at one ABI. A read-only mount does not stop a write to a
 * FIFO, a connection to a socket, or an inherited file being opened again through {@code /proc};
 * and a file system that the host mounts later arrives writable.
 */
record Landlock(int abi) {
  /** Below this, any rule set forbids every move between folders. */
  private static final int MOVES = 2;

  private static final int TRUNCATION = 3;
  private static final int SCOPES = 6;
  static final int UNIX_SOCKETS = 9;

  private static final long WRITE_FILE = 1L << 1;

  /** REMOVE_DIR and REMOVE_FILE, then the seven MAKE rights. */
  private static final long CHANGE_ENTRIES = 0x1ffL << 4;

  private static final long REFER = 1L << 13;
  private static final long TRUNCATE = 1L << 14;
  private static final long RESOLVE_UNIX = 1L << 16;
  private static final long SCOPE_ABSTRACT_SOCKETS = 1L << 0;
  private static final long SCOPE_SIGNALS = 1L << 1;

  boolean isUsable() {
    return abi >= MOVES;
  }

  boolean scopesSignals() {
    return abi >= SCOPES;
  }

  /** Whether the kernel can tell the child's own Unix sockets from the host's. */
  boolean scopesUnixSockets() {
    return abi >= UNIX_SOCKETS;
  }

  /** Writes the rules, given each writable path and whether it is a folder. */
  void write(Words script, Map<Path, Boolean> writable) {
    if (!isUsable()) {
      return;
    }
    long onFiles = WRITE_FILE | (abi >= TRUNCATION ? TRUNCATE : 0);
    long onFolders = onFiles | CHANGE_ENTRIES | REFER;
    // No rule grants RESOLVE_UNIX: the kernel exempts servers that the child itself started.
    script.add(
        "landlock",
        onFolders | (scopesUnixSockets() ? RESOLVE_UNIX : 0),
        0,
        scopesSignals() ? SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS : 0);
    writable.forEach((path, folder) -> script.add("allow", path, folder ? onFolders : onFiles));
    script.add("allow-streams", 0, onFiles);
  }
}
