package dev.fence4j.internal;

/** The library's few messages, through the JDK's logging so that a host need configure nothing. */
public final class Log {
  private Log() {}

  public static void warn(String message) {
    System.getLogger("dev.fence4j").log(System.Logger.Level.WARNING, Text.printable(message));
  }
}
