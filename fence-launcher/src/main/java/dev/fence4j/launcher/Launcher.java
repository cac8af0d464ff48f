package dev.fence4j.launcher;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.Objects.requireNonNull;

import dev.fence4j.FenceException;
import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.spi.CheckRequest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.zip.CRC32;

/** The static Linux program that this jar carries. */
public final class Launcher {
  private static final Set<PosixFilePermission> MODE = PosixFilePermissions.fromString("r-x------");

  private Launcher() {}

  /** Extracts and admits the launcher for a backend's check, and returns its path. */
  public static Path install(CheckRequest request) throws FenceException {
    try {
      return request.admit(extractTo(request.programFolder()));
    } catch (FenceException e) {
      throw e;
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BACKEND_FAILED,
          "Cannot extract Fence's launcher: " + e.getMessage(),
          "Check that Fence's state folder has room.",
          e);
    }
  }

  /** Whether the jar has the program for that processor, as a C compiler names it. */
  public static boolean isBundled(String processor) {
    return Launcher.class.getResource("fence-launcher-" + processor) != null;
  }

  public static void checkBundled(String processor) throws FenceException {
    if (!isBundled(processor)) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "This build of Fence has no launcher for " + processor + ".",
          "Build Fence on Linux for this processor. Or build it again with FENCE_LAUNCHERS set to"
              + " a folder made on Linux with \"sh fence-launcher/src/main/c/bundle.sh FOLDER"
              + " x86_64 aarch64\", or with FENCE_CC set to a cross compiler for Linux.");
    }
  }

  public static byte[] bundled(String processor) throws IOException {
    checkBundled(processor);
    try (InputStream in =
        requireNonNull(Launcher.class.getResourceAsStream("fence-launcher-" + processor))) {
      return in.readAllBytes();
    }
  }

  /**
   * Puts the program in {@code folder}, which must be private, and returns its path. A copy that is
   * there already is used only if every byte and its mode are right.
   */
  public static Path extractTo(Path folder) throws IOException {
    byte[] program = bundled(Architecture.processor());
    // The checksum only keeps releases apart. isIntact does the verifying.
    CRC32 checksum = new CRC32();
    checksum.update(program);
    Path file =
        folder.resolve("fence-launcher-" + HexFormat.of().toHexDigits((int) checksum.getValue()));
    if (isIntact(file, program)) {
      return file;
    }
    // Written under another name first, so that another JVM never runs half of it.
    Path aside = folder.resolve(Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".new");
    try {
      Files.write(aside, program);
      Files.setPosixFilePermissions(aside, MODE);
      Files.move(aside, file, ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(aside);
    }
    if (!isIntact(file, program)) {
      throw new IOException(file + " does not hold what was written to it");
    }
    return file;
  }

  private static boolean isIntact(Path file, byte[] program) throws IOException {
    return Files.isRegularFile(file, NOFOLLOW_LINKS)
        && Files.getPosixFilePermissions(file).equals(MODE)
        && Files.size(file) == program.length
        && Arrays.equals(Files.readAllBytes(file), program);
  }
}
