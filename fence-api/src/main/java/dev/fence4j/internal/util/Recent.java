package dev.fence4j.internal.util;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** A map that keeps only the entries that were used last. Thread-safe. */
public final class Recent<K, V> {
  private final Map<K, V> entries = new LinkedHashMap<>(16, 0.75f, true);
  private final int limit;

  public Recent(int limit) {
    this.limit = limit;
  }

  public synchronized Optional<V> get(K key) {
    return Optional.ofNullable(entries.get(key));
  }

  /** Two threads may both compute a missing value, since neither waits for the other. */
  public V get(K key, Supplier<V> compute) {
    return get(key)
        .orElseGet(
            () -> {
              V value = compute.get();
              put(key, value);
              return value;
            });
  }

  public synchronized Optional<V> remove(K key) {
    return Optional.ofNullable(entries.remove(key));
  }

  /** Returns the key that was dropped to make room, if any. */
  public synchronized Optional<K> put(K key, V value) {
    entries.put(key, value);
    if (entries.size() <= limit) {
      return Optional.empty();
    }
    K oldest = entries.keySet().iterator().next();
    entries.remove(oldest);
    return Optional.of(oldest);
  }
}
