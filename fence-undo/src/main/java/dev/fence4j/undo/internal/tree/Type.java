package dev.fence4j.undo.internal.tree;

/** What an entry is, or why its content was not kept. Listings store the position in this list. */
public enum Type {
  FILE(""),
  FOLDER(""),
  LINK(""),
  EXCLUDED("excluded"),
  OWN("Fence's own folder"),
  SPECIAL("a socket, FIFO or device"),
  UNREADABLE("unreadable"),
  TOO_LARGE("too large to keep"),

  /** Stands, under the empty name, for the entries of an overfull folder that were not read. */
  UNLISTED("too full to keep its new entries");

  private final String reason;

  Type(String reason) {
    this.reason = reason;
  }

  public boolean isKept() {
    return reason.isEmpty();
  }

  public String reason() {
    return reason;
  }
}
