package dev.fence4j.proxy.internal.rules;

import dev.fence4j.internal.net.BoundaryKey;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The values that one proxy's keys have had, since a host may echo an earlier one. Not thread-safe.
 */
public final class KnownValues {
  /**
   * The most that are kept of each key, since a supplier may make a new value for every request.
   */
  static final int MAX_VALUES = 256;

  private final Map<BoundaryKey, Set<String>> values = new LinkedHashMap<>();
  private @Nullable Scrubber scrubber;

  public KnownValues(List<BoundaryKey> keys) {
    keys.forEach(key -> add(key, key.firstValue));
  }

  public void add(BoundaryKey key, String value) {
    Set<String> known = values.computeIfAbsent(key, absent -> new LinkedHashSet<>());
    if (known.add(value)) {
      scrubber = null;
      if (known.size() > MAX_VALUES) {
        known.remove(known.iterator().next());
      }
    }
  }

  /** For all of those values. There must be a key. */
  public Scrubber scrubber() {
    if (scrubber == null) {
      Map<String, String> standIns = new HashMap<>();
      values.forEach(
          (key, known) -> known.forEach(value -> standIns.putIfAbsent(value, key.standIn)));
      scrubber = new Scrubber(standIns);
    }
    return scrubber;
  }
}
