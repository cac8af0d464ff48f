package dev.fence4j.tool.internal;

/** A call that cannot be carried out. Its message tells the model what to do instead. */
final class BadCall extends Exception {
  private static final long serialVersionUID = 1L;

  BadCall(String message) {
    super(message);
  }
}
