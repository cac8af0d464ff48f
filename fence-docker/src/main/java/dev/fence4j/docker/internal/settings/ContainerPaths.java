package dev.fence4j.docker.internal.settings;

import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.List;

/** The places in a container that belong to the image, the kernel or Fence. */
public final class ContainerPaths {
  /** The home that holds persistent folders, unless the image's own home is used. */
  public static final Path HOME = Path.of("/home/agent");

  /** The folder for Fence's own mounts. */
  public static final Path OWN = Path.of("/.fence");

  private static final List<Path> KERNEL = paths("/dev /proc /sys");

  private static final List<Path> SYSTEM =
      paths("/bin /boot /etc /lib /lib32 /lib64 /libx32 /run /sbin /usr /var/lib /var/run /.fence");

  /** A mount on one of these would hide what the image needs. Mounts beneath them are allowed. */
  private static final List<Path> IMAGE_ROOTS =
      paths("/ /var /usr/bin /usr/lib /usr/lib64 /usr/sbin");

  private ContainerPaths() {}

  static List<Path> paths(String names) {
    return Text.words(names).stream().map(Path::of).toList();
  }

  public static boolean isKernel(Path path) {
    return KERNEL.stream().anyMatch(path::startsWith);
  }

  public static boolean isSystem(Path path) {
    return isImageRoot(path) || isKernel(path) || SYSTEM.stream().anyMatch(path::startsWith);
  }

  /** Whether the image supplies this whole folder, so that the host's cannot take its place. */
  public static boolean isImageRoot(Path path) {
    return IMAGE_ROOTS.contains(path) || SYSTEM.contains(path);
  }

  public static boolean overlap(Path one, Path other) {
    return one.startsWith(other) || other.startsWith(one);
  }

  /** Parses an absolute container path that the user gave as part of {@code entry}. */
  public static Path parse(String what, String entry, String text) {
    Path path = plain(what, entry, text);
    if (!path.isAbsolute() || text.contains(":")) {
      throw Remedies.invalid(what, entry, "the container's path must start with / and hold no :");
    }
    return path;
  }

  /** A path with no {@code ..} and no control character. */
  public static Path plain(String what, String entry, String text) {
    if (text.chars().anyMatch(Character::isISOControl)) {
      throw Remedies.invalid(what, entry, "remove the control character");
    }
    if (List.of(text.split("/", -1)).contains("..")) {
      throw Remedies.invalid(what, entry, "write the path without ..");
    }
    return Path.of(text).normalize();
  }
}
