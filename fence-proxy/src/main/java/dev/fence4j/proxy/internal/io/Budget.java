package dev.fence4j.proxy.internal.io;

import dev.fence4j.internal.util.Quota;

/**
 * One proxy's share of the JVM's memory and descriptors. As it fills, the proxy first reads less at
 * a time, then rejects new clients, and finally ends connections whose heads are large and growing.
 * Used only on the loop.
 */
public final class Budget {
  /** Beyond this many buffered bytes, reads are small whatever the heap. */
  public static final int MAX_BUFFERED = 16 * 1024 * 1024;

  public static final int MAX_READ = 256 * 1024;
  static final int SMALL_READ = 4 * 1024;

  /**
   * Ordinary heads, of a request and its response together, take less than this, and never end a
   * connection.
   */
  static final int SMALL_HEADS = 8 * 1024;

  /** A connection's objects, and a small read that is stalled in each direction. */
  private static final int CONNECTION_BYTES = 4 * 1024 + 2 * SMALL_READ;

  private static final int CONNECTION_DESCRIPTORS = 2;

  private final Quota.Share memory = Quota.MEMORY.newShare();
  private final Quota.Share descriptors = Quota.DESCRIPTORS.newShare();
  private long buffered;

  boolean hasRoomToServe() {
    return memory.hasRoom() && descriptors.hasRoom();
  }

  /** Whether a client may wait for its 503 without using what is reserved for other launches. */
  boolean hasRoomToAnswer() {
    return memory.leftForAll() > 0 && descriptors.leftForAll() > 0;
  }

  /** New clients are rejected well before this is true, so that existing ones can continue. */
  boolean isExceeded() {
    return memory.roomAbove(memory.held() / 2) < 0;
  }

  /** Buffers count threefold here, so that stalled streams leave room for new clients. */
  int readSize() {
    long room = buffered < MAX_BUFFERED ? memory.roomAbove(memory.held() + 2 * buffered) / 4 : 0;
    return (int) Math.max(SMALL_READ, Math.min(room, MAX_READ));
  }

  void addConnections(int count) {
    memory.add((long) count * CONNECTION_BYTES);
    descriptors.add((long) count * CONNECTION_DESCRIPTORS);
  }

  void addBuffered(int bytes) {
    buffered += bytes;
    memory.add(bytes);
  }

  void addParsed(int bytes) {
    memory.add(bytes);
  }

  public long buffered() {
    return buffered;
  }

  public long memory() {
    return memory.held();
  }
}
