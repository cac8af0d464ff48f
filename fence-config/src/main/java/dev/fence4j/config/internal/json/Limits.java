package dev.fence4j.config.internal.json;

/**
 * The most that is read of a file before it is refused, since a child may have written it.
 *
 * @param held how many of the values may be in memory at once: all but a record's events
 */
public record Limits(int mebibytes, int values, int held) {
  static final int DEPTH = 8;
  static final int LONGEST_TEXT = 1 << 20;

  /** Room for the largest policy, with a reason on each path. */
  public static final Limits SETTINGS = new Limits(4, 50_000, 50_000);

  public static final Limits RECORD = new Limits(64, 2_000_000, 250_000);

  public int bytes() {
    return mebibytes << 20;
  }
}
