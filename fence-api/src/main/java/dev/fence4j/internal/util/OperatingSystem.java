package dev.fence4j.internal.util;

/** The systems that Fence tells apart. */
public enum OperatingSystem {
  LINUX,
  MACOS,
  OTHER;

  public static OperatingSystem current() {
    String name = currentName();
    return name.equals("Linux") ? LINUX : name.startsWith("Mac") ? MACOS : OTHER;
  }

  /** As the JVM spells it, for a message. */
  public static String currentName() {
    return System.getProperty("os.name", "");
  }

  public boolean isCurrent() {
    return this == current();
  }
}
