package dev.fence4j.undo.internal.store;

/** A set of evenly spread numbers, in a quarter of the memory that a {@code HashSet} takes. */
final class LongSet {
  /** Zero marks a free slot, so each number is stored with its lowest bit set. */
  private long[] slots = new long[16];

  private int size;

  boolean contains(long number) {
    return slots[slotOf(number | 1)] != 0;
  }

  /** Returns whether it was new. */
  boolean add(long number) {
    if (contains(number)) {
      return false;
    }
    if (++size > slots.length / 4 * 3) {
      long[] old = slots;
      slots = new long[2 * old.length];
      for (long each : old) {
        if (each != 0) {
          slots[slotOf(each)] = each;
        }
      }
    }
    slots[slotOf(number | 1)] = number | 1;
    return true;
  }

  private int slotOf(long stored) {
    int slot = (int) (stored >>> 32) & (slots.length - 1);
    while (slots[slot] != 0 && slots[slot] != stored) {
      slot = (slot + 1) & (slots.length - 1);
    }
    return slot;
  }
}
