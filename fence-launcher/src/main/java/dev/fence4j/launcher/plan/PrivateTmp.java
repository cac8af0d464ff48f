package dev.fence4j.launcher.plan;

import dev.fence4j.spi.Companion;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Files;
import java.nio.file.Path;

/** The folder that a launch sees as its private /tmp. It is on disk, where a tmpfs is memory. */
public final class PrivateTmp {
  private static final int OPEN_AND_STICKY = 01777;

  private PrivateTmp() {}

  /** It goes with the launch's folder. */
  public static Path of(WrapRequest request) {
    return request.folder().resolve("private-tmp");
  }

  public static Companion maker(WrapRequest request) {
    return observer -> {
      Files.setAttribute(Files.createDirectory(of(request)), "unix:mode", OPEN_AND_STICKY);
      return () -> {};
    };
  }
}
