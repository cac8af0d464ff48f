package dev.fence4j.config;

/** How much of a file is read before it is refused. A child may have written it. */
record Limits(int mebibytes, int values) {
  static final int DEPTH = 8;

  /** Room for the largest policy, with a reason on each path. */
  static final Limits SETTINGS = new Limits(4, 50_000);

  static final Limits RECORD = new Limits(64, 2_000_000);

  int bytes() {
    return mebibytes << 20;
  }
}
