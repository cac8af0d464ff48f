package dev.fence4j.internal.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.FileRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The host's mount table, which tells the other paths under which a file can be reached. */
public final class MountInfo {
  private static final Path TABLE = Path.of("/proc/self/mountinfo");
  private static final Path ROOT = Path.of("/");

  /** Stands for any mount that the table leaves out, such as the one above the root. */
  private static final String UNLISTED = "";

  /**
   * A line of the table.
   *
   * @param root the folder of the file system that shows at {@code point}
   */
  private record Mount(
      String id, String parent, String device, Path root, Path point, String type) {}

  /** File rules that know where {@code proc} was mounted when they were resolved. */
  public interface Holder {
    List<Path> procMounts();
  }

  /** Two paths of one file or folder. */
  public record Alias(Path original, Path other) {}

  private final List<Mount> mounts = new ArrayList<>();
  private final Map<Path, List<Mount>> byPoint = new HashMap<>();
  private final Set<String> ids = new HashSet<>();

  /** Only the file systems that are mounted more than once. */
  private final Map<String, List<Mount>> byDevice = new HashMap<>();

  /** Empty on a system that has no such table. */
  public static MountInfo read() throws FenceException {
    try {
      return new MountInfo(Files.exists(TABLE) ? Files.readAllBytes(TABLE) : new byte[0]);
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Cannot read the host's mounts: " + Text.printable(e.toString()),
          "Let the JVM read " + TABLE + ".",
          e);
    }
  }

  public MountInfo(byte[] table) {
    // Not lines(): the kernel leaves a carriage return in a name as it is.
    for (String line : new String(table, ISO_8859_1).split("\n", 0)) {
      String[] fields = line.split(" ", 6);
      if (fields.length == 6) {
        Mount mount =
            new Mount(
                fields[0], fields[1], fields[2], path(fields[3]), path(fields[4]), type(fields[5]));
        mounts.add(mount);
        ids.add(mount.id());
        byPoint.computeIfAbsent(mount.point(), point -> new ArrayList<>()).add(mount);
        byDevice.computeIfAbsent(mount.device(), device -> new ArrayList<>()).add(mount);
      }
    }
    byDevice.values().removeIf(same -> same.size() == 1);
  }

  /** The type follows a dash, which ends the optional fields. */
  private static String type(String rest) {
    int start = rest.indexOf(" - ") + 3;
    int end = rest.indexOf(' ', start);
    return end < 0 ? "" : rest.substring(start, end);
  }

  /** The kernel writes a space, a tab, a line break and a backslash in octal. */
  private static Path path(String field) {
    StringBuilder bytes = new StringBuilder(field.startsWith("/") ? "" : "/");
    boolean plain = true;
    for (int i = 0; i < field.length(); i++) {
      int next = field.charAt(i);
      if (next == '\\') {
        next = Integer.parseInt(field, i + 1, i + 4, 8);
        i += 3;
        plain = false;
      }
      plain &= next < 0x80;
      bytes.append((char) next);
    }
    return plain ? ROOT.resolve(field) : FileNames.ofBytes(bytes.toString());
  }

  /** Every mount point, also those that this JVM cannot spell. */
  public List<Path> points() {
    return mounts.stream().map(Mount::point).toList();
  }

  public List<Path> procMounts() {
    return mounts.stream().filter(mount -> mount.type().equals("proc")).map(Mount::point).toList();
  }

  /** Spares a launch a second reading of the table. */
  public static List<Path> procMountsOf(FileRules files) throws FenceException {
    return files instanceof Holder holder ? holder.procMounts() : read().procMounts();
  }

  /** The other paths at which a real path, or some part of what is beneath it, is mounted. */
  public List<Alias> aliasesOf(Path path) {
    List<Alias> aliases = new ArrayList<>();
    addAliases(path, aliases);
    for (List<Mount> same : byDevice.values()) {
      for (Mount mount : same) {
        if (mount.point().startsWith(path) && !mount.point().equals(path)) {
          addAliases(mount.point(), aliases);
        }
      }
    }
    aliases.removeIf(alias -> alias.other().startsWith(path));
    return aliases;
  }

  private void addAliases(Path path, List<Alias> aliases) {
    Mount own = byDevice.isEmpty() ? null : mountOf(path);
    if (own == null || !byDevice.containsKey(own.device())) {
      return;
    }
    Path file = rebase(path, own.point(), own.root());
    for (Mount other : byDevice.get(own.device())) {
      Alias alias = null;
      if (file.startsWith(other.root())) {
        alias = new Alias(path, rebase(file, other.root(), other.point()));
      } else if (other.root().startsWith(file)) {
        alias = new Alias(rebase(other.root(), file, path), other.point());
      }
      if (alias != null && !other.id().equals(own.id()) && isOn(alias.other(), other)) {
        aliases.add(alias);
      }
    }
  }

  /** Avoids relativize, which works on text and so fails for a name that the JVM cannot encode. */
  private static Path rebase(Path path, Path from, Path to) {
    return path.equals(from)
        ? to
        : to.resolve(path.subpath(from.getNameCount(), path.getNameCount()));
  }

  /** False if another mount lies over that place. */
  private boolean isOn(Path path, Mount mount) {
    Mount found = mountOf(path);
    return found != null && found.id().equals(mount.id());
  }

  /** Finds it as the kernel does: from the root, entering each mount that covers the last. */
  private @Nullable Mount mountOf(Path path) {
    Path parent = path.getParent();
    Mount current = parent == null ? null : mountOf(parent);
    for (Mount over = on(current, path); over != null; over = on(current, path)) {
      current = over;
    }
    return current;
  }

  private @Nullable Mount on(@Nullable Mount below, Path point) {
    for (Mount mount : byPoint.getOrDefault(point, List.of())) {
      // The first mount of a namespace is its own parent.
      boolean listed = ids.contains(mount.parent()) && !mount.parent().equals(mount.id());
      if ((listed ? mount.parent() : UNLISTED).equals(below == null ? UNLISTED : below.id())) {
        return mount;
      }
    }
    return null;
  }
}
