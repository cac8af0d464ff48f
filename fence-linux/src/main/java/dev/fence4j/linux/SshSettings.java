package dev.fence4j.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.Wrapping;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The user's own copies of the files of root's that ssh reads. In a user namespace root's files
 * seem to be nobody's, and ssh stops at such a file with "Bad owner or permissions".
 */
final class SshSettings {
  private static final Path SYSTEM = Path.of("/etc/ssh/ssh_config");
  private static final Pattern INCLUDE = Pattern.compile("(?im)^[ \\t]*Include[ \\t=]+(.*)");
  private static final Pattern WORD = Pattern.compile("#.*|\"([^\"]+)\"|(\\S+)");
  private static final int MAX_FILES = 64;
  private static final int MAX_BYTES = 1 << 20;
  private static final int OTHERS_WRITE = 0022;

  /** By the real path of the file that each is mounted over. */
  final Map<Path, GeneratedFile> copies = new LinkedHashMap<>();

  private final Set<Path> seen = new HashSet<>();
  private final Path folder;
  private final Path home;
  private final Predicate<Path> isReadOnly;

  /**
   * @param folder where the copies will be
   * @param isReadOnly whether the command may read a real path, and not write it
   */
  SshSettings(Path folder, Path home, Predicate<Path> isReadOnly) {
    this.folder = folder;
    this.home = home;
    this.isReadOnly = isReadOnly;
    // This is the one file whose owner ssh does not check.
    visit(SYSTEM, SYSTEM.resolveSibling(""), false);
    visit(home.resolve(".ssh/config"), home.resolve(".ssh"), true);
  }

  void addTo(Wrapping.Builder wrapping) {
    for (GeneratedFile copy : copies.values()) {
      wrapping.file(copy);
      wrapping.companion(
          observer -> {
            // Under the umask 002 it would be group-writable, which ssh refuses too.
            Files.setPosixFilePermissions(copy.path(), Set.of(PosixFilePermission.OWNER_READ));
            return () -> {};
          });
    }
  }

  private void visit(Path file, Path base, boolean checked) {
    try {
      if (!Files.isRegularFile(file) || seen.size() == MAX_FILES) {
        return;
      }
      Path real = file.toRealPath();
      if (!seen.add(real) || !isReadOnly.test(real) || Files.size(real) > MAX_BYTES) {
        return;
      }
      byte[] content = Files.readAllBytes(real);
      if (checked && isRootsAlone(real)) {
        Path copy = folder.resolve("ssh-settings-" + copies.size());
        copies.put(real, GeneratedFile.of(copy, content, () -> "A copy of " + real + "\n"));
      }
      for (Matcher line = INCLUDE.matcher(new String(content, UTF_8)); line.find(); ) {
        Matcher word = WORD.matcher(line.group(1));
        while (word.find() && !word.group().startsWith("#")) {
          String name = word.group(word.group(1) == null ? 2 : 1);
          Path pattern =
              name.startsWith("~/") ? home.resolve(name.substring(2)) : base.resolve(name);
          matching(pattern).forEach(included -> visit(included, base, true));
        }
      }
    } catch (IOException | IllegalArgumentException unusable) {
      // ssh says what is wrong with it.
    }
  }

  /** In a folder of the user's, another launch could swap it for a link to a hidden file. */
  private static boolean isRootsAlone(Path real) throws IOException {
    for (Path at = real; at != null; at = at.getParent()) {
      if (!Files.getAttribute(at, "unix:uid").equals(0)) {
        return false;
      }
    }
    return ((Integer) Files.getAttribute(real, "unix:mode") & OTHERS_WRITE) == 0;
  }

  private static List<Path> matching(Path pattern) throws IOException {
    Path parent = pattern.getParent();
    if (parent == null || pattern.toString().chars().noneMatch(c -> "*?[".indexOf(c) >= 0)) {
      return List.of(pattern);
    }
    List<Path> found = new ArrayList<>();
    for (Path above : matching(parent)) {
      if (Files.isDirectory(above)) {
        try (DirectoryStream<Path> entries =
            Files.newDirectoryStream(above, String.valueOf(pattern.getFileName()))) {
          entries.forEach(found::add);
        }
      }
    }
    return found;
  }
}
