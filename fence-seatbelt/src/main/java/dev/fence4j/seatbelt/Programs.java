package dev.fence4j.seatbelt;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Mechanism;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The programs that run outside the fence. All are part of macOS, and no PATH is searched. */
record Programs(Path sandboxExec, Path log, Path perl) {
  static final Path ENV = Path.of("/usr/bin/env");
  static final Path SH = Path.of("/bin/sh");
  static final Programs SYSTEM =
      new Programs(
          Path.of("/usr/bin/sandbox-exec"), Path.of("/usr/bin/log"), Path.of("/usr/bin/perl"));

  List<Path> all() {
    return List.of(sandboxExec, log, perl, ENV, SH);
  }

  Mechanism admit(CheckRequest request) throws FenceException {
    checkSystem();
    for (Path program : all()) {
      if (Files.exists(program)) {
        request.admit(program);
      } else if (!program.equals(log)) {
        throw missing("This system has no " + program + ", which the backend seatbelt needs.");
      }
    }
    // No release has been tested, and every plan says so until one has.
    return Mechanism.ABSENT.withVersion("on macOS " + System.getProperty("os.version"), false);
  }

  void checkSystem() throws FenceException {
    if (equals(SYSTEM) && !OperatingSystem.MACOS.isCurrent()) {
      throw missing(
          "Seatbelt is part of macOS, and this is " + OperatingSystem.currentName() + ".");
    }
  }

  private static FenceException missing(String problem) {
    return new FenceException(FenceException.BACKEND_MISSING, problem, "Choose another backend.");
  }
}
