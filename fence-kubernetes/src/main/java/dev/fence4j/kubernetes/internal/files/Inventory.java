package dev.fence4j.kubernetes.internal.files;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the pod has at each path, as far as the host has been told. Its size is bounded. */
final class Inventory {
  static final int MAX_ENTRIES = 500_000;
  private static final int MAX_NAME_BYTES = 64 << 20;

  private final Map<String, Version> versions = new HashMap<>();
  private long nameBytes;

  @Nullable Version get(String path) {
    return versions.get(path);
  }

  void put(String path, Version version) {
    nameBytes += versions.put(path, version) == null ? path.length() : 0;
  }

  void remove(String path) {
    nameBytes -= versions.remove(path) == null ? 0 : path.length();
  }

  /** Whether it could also hold so many more entries, with paths of that length together. */
  boolean hasRoomFor(int entries, long bytes) {
    return versions.size() + entries <= MAX_ENTRIES && nameBytes + bytes <= MAX_NAME_BYTES;
  }
}
