package dev.fence4j.linux.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.PathRule;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.spi.FileRules;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds out whether a path that the policy hides holds a compiled program. A script is no concern,
 * since its interpreter must open it.
 */
final class HiddenPrograms {
  /** Past this many files, the answer is yes. */
  private static final int MAX_FILES = 10_000;

  private static final byte[] ELF = {0x7f, 'E', 'L', 'F'};

  private final Set<Path> hiddenByPolicy = new HashSet<>();
  private int files;

  HiddenPrograms(FileRules rules) {
    // Credential stores are left out. They can be large, and their secrets are not programs.
    for (PathRule deny : rules.denies()) {
      if (deny.kind() == PathRule.Kind.DENY_READ
          && (deny.origin() == PathRule.Origin.GIVEN || HomeRules.hidesHome(deny))) {
        hiddenByPolicy.add(deny.path());
      }
    }
  }

  boolean mayBeIn(Path hidden) {
    if (!hiddenByPolicy.contains(hidden) || Files.notExists(hidden, NOFOLLOW_LINKS)) {
      return false;
    }
    try (Stream<Path> programs =
        Files.find(
            hidden,
            Integer.MAX_VALUE,
            (path, file) -> ++files > MAX_FILES || (file.isRegularFile() && isProgram(path)))) {
      return programs.findAny().isPresent();
    } catch (IOException | UncheckedIOException cannotTell) {
      return true;
    }
  }

  /** Only an executable file is opened, since closing a file drops the host's locks on it. */
  private static boolean isProgram(Path file) {
    if (!Files.isExecutable(file)) {
      return false;
    }
    try (InputStream in = Files.newInputStream(file, NOFOLLOW_LINKS)) {
      return Arrays.equals(in.readNBytes(ELF.length), ELF);
    } catch (IOException cannotTell) {
      return true;
    }
  }
}
