package dev.fence4j.linux.supervisor;

/** A system call's failure: one of ours, or the one to give the child. */
final class Errno extends Exception {
  private static final long serialVersionUID = 1;

  final int number;

  Errno(int number) {
    // Most lookups of a build fail, and a stack trace would cost more than the call.
    super(null, null, false, false);
    this.number = number;
  }

  @Override
  public String getMessage() {
    return "error " + number;
  }
}
