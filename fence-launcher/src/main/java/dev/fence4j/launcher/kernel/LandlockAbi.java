package dev.fence4j.launcher.kernel;

/** What one version of Landlock can do, and its rights as bit masks. */
public record LandlockAbi(int version) {
  /** Below this, any rule set forbids every move between folders. */
  private static final int MOVES = 2;

  private static final int TRUNCATION = 3;
  private static final int TCP = 4;
  private static final int DEVICE_CONTROL = 5;
  private static final int SCOPES = 6;
  public static final int UNIX_SOCKETS = 9;

  private static final long READ_FILE = 1L << 2;
  private static final long READ_DIR = 1L << 3;
  private static final long WRITE_FILE = 1L << 1;

  /** REMOVE_DIR and REMOVE_FILE, then the seven MAKE rights. */
  private static final long CHANGE_ENTRIES = 0x1ffL << 4;

  private static final long REFER = 1L << 13;
  private static final long TRUNCATE = 1L << 14;
  private static final long IOCTL_DEV = 1L << 15;
  private static final long RESOLVE_UNIX = 1L << 16;
  private static final long BIND_AND_CONNECT_TCP = 3;
  private static final long SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 3;

  public boolean isUsable() {
    return version >= MOVES;
  }

  public boolean coversTruncation() {
    return version >= TRUNCATION;
  }

  public boolean scopesSignals() {
    return version >= SCOPES;
  }

  /** Whether the kernel can tell the child's own Unix sockets from the host's. */
  public boolean scopesUnixSockets() {
    return version >= UNIX_SOCKETS;
  }

  public long toRead(boolean folder) {
    return READ_FILE | (folder ? READ_DIR : 0);
  }

  public long toWrite(boolean folder) {
    return WRITE_FILE | (coversTruncation() ? TRUNCATE : 0) | (folder ? CHANGE_ENTRIES | REFER : 0);
  }

  /** For when mounts protect the folders. Every rule set forbids moves unless it allows them. */
  public long toWriteFilesAndMove() {
    return toWrite(false) | REFER;
  }

  /** Most ioctls that change a device work even if it is open only for reading. */
  public long toControlDevices() {
    return version >= DEVICE_CONTROL ? IOCTL_DEV : 0;
  }

  /** No rule grants this: the kernel exempts servers that the child itself started. */
  public long toReachSockets() {
    return scopesUnixSockets() ? RESOLVE_UNIX : 0;
  }

  public long tcp() {
    return version >= TCP ? BIND_AND_CONNECT_TCP : 0;
  }

  public long scopes() {
    return scopesSignals() ? SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS : 0;
  }
}
