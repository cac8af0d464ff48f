package dev.fence4j.docker;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The places in a container that belong to the image, the kernel or Fence. */
final class ContainerPaths {
  /** Where persistent folders lie, unless the image's own home is used. */
  static final Path HOME = Path.of("/home/agent");

  /** Fence's own mounts. */
  static final Path OWN = Path.of("/.fence");

  private static final List<Path> KERNEL = paths("/dev /proc /sys");

  private static final List<Path> SYSTEM =
      paths("/bin /boot /etc /lib /lib32 /lib64 /libx32 /run /sbin /usr /var/lib /var/run /.fence");

  /** A mount on one of these would hide what the image needs. One deeper down need not. */
  private static final List<Path> SKELETON = paths("/ /var /usr/bin /usr/lib /usr/lib64 /usr/sbin");

  private ContainerPaths() {}

  private static List<Path> paths(String names) {
    return Stream.of(names.split(" ", -1)).map(Path::of).toList();
  }

  static boolean isKernel(Path path) {
    return KERNEL.stream().anyMatch(path::startsWith);
  }

  static boolean isSystem(Path path) {
    return isImageRoot(path) || isKernel(path) || SYSTEM.stream().anyMatch(path::startsWith);
  }

  /** Whether the image supplies this whole folder, so that the host's cannot take its place. */
  static boolean isImageRoot(Path path) {
    return SKELETON.contains(path) || SYSTEM.contains(path);
  }

  static boolean overlap(Path one, Path other) {
    return one.startsWith(other) || other.startsWith(one);
  }

  /** An absolute path that was typed as part of {@code entry}. */
  static Path parse(String what, String entry, String text) {
    Path path = plain(what, entry, text);
    if (!path.isAbsolute() || text.contains(":")) {
      throw Remedies.invalid(what, entry, "the container's path must start with / and hold no :");
    }
    return path;
  }

  /** A path with no {@code ..} and no control character. */
  static Path plain(String what, String entry, String text) {
    if (text.chars().anyMatch(Character::isISOControl)) {
      throw Remedies.invalid(what, entry, "remove the control character");
    }
    if (List.of(text.split("/", -1)).contains("..")) {
      throw Remedies.invalid(what, entry, "write the path without ..");
    }
    return Path.of(text).normalize();
  }
}
