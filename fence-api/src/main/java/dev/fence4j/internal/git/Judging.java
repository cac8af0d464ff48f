package dev.fence4j.internal.git;

/** When a launch's changes to git's own files are judged by their content. */
public enum Judging {
  /** They are denied, or else disarmed afterwards. */
  NEVER,

  /** As they come back from another machine. What changed is still found by a snapshot. */
  ON_RETURN,

  /** As the broker makes them, which also lists the folders that it changes. */
  BY_BROKER
}
