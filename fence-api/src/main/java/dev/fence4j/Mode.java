package dev.fence4j;

/** What happens to an access that a policy does not allow. No mode turns the fence off. */
public enum Mode {
  /** It is refused. */
  ENFORCE,
  /** It goes ahead, and is reported as one that the policy would have refused. */
  MONITOR
}
