package dev.fence4j.spi;

/** What a launch may do with a path. */
public enum Access {
  /** Neither reading nor writing. */
  NONE,
  /** Reading, listing and running. */
  READ,
  /** Reading too. */
  WRITE
}
