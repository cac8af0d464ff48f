package dev.fence4j.docker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.internal.Text;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where the host has file systems mounted. Before version 25, the engine leaves one that lies in a
 * read-only bind writable.
 *
 * @param aboveUnnamed for each mount point that this JVM cannot name, the nearest folder that it
 *     can
 */
record HostMounts(List<Path> points, List<Path> aboveUnnamed) {
  private static final Pattern OCTAL = Pattern.compile("\\\\([0-7]{3})");
  private static final int MOUNT_POINT_FIELD = 4;
  private static final String UNDECODED = "\uFFFD";

  static HostMounts read() throws IOException {
    Path table = Path.of("/proc/self/mountinfo");
    return parse(
        Files.exists(table) ? new String(Files.readAllBytes(table), UTF_8) : "",
        Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8")));
  }

  static HostMounts parse(String table, Charset fileNames) {
    List<Path> points = new ArrayList<>();
    List<Path> aboveUnnamed = new ArrayList<>();
    // Not lines(): the kernel leaves a carriage return in a name as it is.
    for (String line : table.isEmpty() ? new String[0] : table.strip().split("\n", -1)) {
      String point = unescape(line.split(" ", -1)[MOUNT_POINT_FIELD]);
      String named = point;
      while (named.contains(UNDECODED) || !fileNames.newEncoder().canEncode(named)) {
        named = named.substring(0, Math.max(1, named.lastIndexOf('/')));
      }
      (named.equals(point) ? points : aboveUnnamed).add(Path.of(named));
    }
    return new HostMounts(List.copyOf(points), List.copyOf(aboveUnnamed));
  }

  private static String unescape(String field) {
    return OCTAL
        .matcher(field)
        .replaceAll(
            code ->
                Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))));
  }

  /** Gives each file system that shows in a read-only bind a read-only bind of its own. */
  void seal(Layout layout) throws FenceException {
    List<Mount> seals = new ArrayList<>();
    for (Mount mount : layout.mounts.values()) {
      if (mount.writable()) {
        continue;
      }
      for (Path folder : aboveUnnamed) {
        if (shownAt(folder, mount, layout).isPresent()) {
          throw Remedies.badPath(
              "A file system is mounted beneath "
                  + Text.quoted(folder)
                  + " under a name that this JVM cannot spell, so it cannot be made read-only.",
              "Run the JVM in a UTF-8 locale, rename that mount point, or leave it out of view.");
        }
      }
      for (Path point : points) {
        shownAt(point, mount, layout)
            .filter(target -> !target.equals(mount.target()))
            .map(target -> Mount.bind(point, target, false, "a file system in a read-only folder"))
            .ifPresent(seals::add);
      }
    }
    seals.forEach(layout::put);
  }

  /** Where this mount shows a path of the host, unless a deeper mount lies over it. */
  private static Optional<Path> shownAt(Path onHost, Mount mount, Layout layout) {
    return mount
        .source()
        .filter(onHost::startsWith)
        .map(source -> mount.target().resolve(source.relativize(onHost)))
        .filter(target -> layout.at(target).orElseThrow().target().equals(mount.target()));
  }
}
