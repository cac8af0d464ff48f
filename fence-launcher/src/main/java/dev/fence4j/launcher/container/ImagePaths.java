package dev.fence4j.launcher.container;

import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.List;

/** The places in a container that belong to the image, the kernel or Fence. */
public final class ImagePaths {
  /** The home where the host's path for it cannot be used. */
  public static final Path HOME = Path.of("/home/agent");

  /** The folder for Fence's own mounts. */
  public static final Path OWN = Path.of("/.fence");

  private static final List<Path> KERNEL = paths("/dev /proc /sys");

  private static final List<Path> SYSTEM =
      paths("/bin /boot /etc /lib /lib32 /lib64 /libx32 /run /sbin /usr /var/lib /var/run /.fence");

  /** A mount on one of these would hide what the image needs. Mounts beneath them are allowed. */
  private static final List<Path> IMAGE_ROOTS =
      paths("/ /var /usr/bin /usr/lib /usr/lib64 /usr/sbin");

  private ImagePaths() {}

  public static List<Path> paths(String names) {
    return Text.words(names).stream().map(Path::of).toList();
  }

  /** Returns the name that a builder was given, or throws {@link IllegalArgumentException}. */
  public static String checkedImageName(String name) {
    if (!name.matches("[A-Za-z0-9][A-Za-z0-9_.:/@-]{0,511}")) {
      throw new IllegalArgumentException(
          "Invalid image " + Text.quoted(name) + ": write NAME, NAME:TAG or NAME@DIGEST");
    }
    return name;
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
}
