package dev.fence4j.launcher.container;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The ids of a container's user. */
public record User(long uid, long gid) {
  /** From a file that this JVM made. A rootless engine gives that user the ids of root. */
  public static User owning(Path ownFile, boolean rootless) throws IOException {
    return rootless ? new User(0, 0) : new User(id(ownFile, "uid"), id(ownFile, "gid"));
  }

  private static long id(Path file, String name) throws IOException {
    return Integer.toUnsignedLong((Integer) Files.getAttribute(file, "unix:" + name));
  }

  /** Without an entry, whoami and ssh fail, and a JVM finds no home. */
  public String passwd(String name, Path home) {
    String own = ":x:" + uid + ":" + gid + "::" + home + ":/bin/sh\n";
    return uid == 0 ? "root" + own : name + own + "root:x:0:0::/root:/bin/sh\n";
  }

  public String group(String name) {
    return (gid == 0 ? "" : name + ":x:" + gid + ":\n") + "root:x:0:\n";
  }
}
