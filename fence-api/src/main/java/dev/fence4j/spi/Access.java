package dev.fence4j.spi;

/** What a launch may do with a path. */
public enum Access {
  NONE,
  READ,
  /** Reading too. */
  WRITE
}
