package dev.fence4j.config;

/**
 * How much of a file is read before it is refused. A child may have written it.
 *
 * @param held how many of the values may be in memory at once: all but a record's events
 */
record Limits(int mebibytes, int values, int held) {
  static final int DEPTH = 8;
  static final int LONGEST_TEXT = 1 << 20;

  /** Room for the largest policy, with a reason on each path. */
  static final Limits SETTINGS = new Limits(4, 50_000, 50_000);

  static final Limits RECORD = new Limits(64, 2_000_000, 250_000);

  int bytes() {
    return mebibytes << 20;
  }
}
