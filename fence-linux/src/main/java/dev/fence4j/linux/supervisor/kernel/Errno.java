package dev.fence4j.linux.supervisor.kernel;

/** A system call's failure: of the supervisor's own call, or the error to give the child. */
public final class Errno extends Exception {
  private static final long serialVersionUID = 1;

  public final int number;

  public Errno(int number) {
    // Such a failure is routine, and a stack trace would cost more than the call.
    super(null, null, false, false);
    this.number = number;
  }

  @Override
  public String getMessage() {
    return "error " + number;
  }
}
