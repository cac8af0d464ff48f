package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.EINVAL;
import static dev.fence4j.launcher.kernel.Abi.ELOOP;
import static dev.fence4j.launcher.kernel.Abi.ENOENT;
import static dev.fence4j.launcher.kernel.Abi.O_DIRECTORY;
import static dev.fence4j.launcher.kernel.Abi.O_PATH;
import static dev.fence4j.launcher.kernel.Abi.RESOLVE_NO_SYMLINKS;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Finds where a path leads among the host's files, where a hidden one shows. The child waits
 * meanwhile, so folders are remembered for a moment: an answer is good for a report, and for
 * nothing that is not checked again.
 */
final class Lookups {
  private static final int MAX_LINKS = 40;
  private static final int MAX_FOLDERS = 256;
  private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  /** A real path, in a folder that exists. */
  record Found(String path, boolean exists) {}

  private final Map<String, String> realFolders = new HashMap<>();
  private long since;

  /** For when the child removes or renames something, after which a name may lead elsewhere. */
  void forget() {
    realFolders.clear();
    since = System.nanoTime();
  }

  Found find(String absolute, boolean follows) throws Errno {
    if (realFolders.size() >= MAX_FOLDERS || System.nanoTime() - since > FRESH_NANOS) {
      forget();
    }
    String path = absolute;
    for (int links = 0; links < MAX_LINKS; links++) {
      int end = path.length();
      while (end > 1 && path.charAt(end - 1) == '/') {
        end--;
      }
      int slash = path.lastIndexOf('/', end - 1);
      String folder = realFolder(path.substring(0, Math.max(1, slash)));
      String entry = Names.normal(folder.concat(path.substring(slash, end)));
      try {
        String text = Kernel.readLink(entry);
        if (!follows && end == path.length()) {
          return new Found(entry, true);
        }
        path = text.startsWith("/") ? text : folder + "/" + text;
      } catch (Errno e) {
        if (e.number != EINVAL && e.number != ENOENT) {
          throw e;
        }
        return new Found(entry, e.number == EINVAL);
      }
    }
    throw new Errno(ELOOP);
  }

  private String realFolder(String folder) throws Errno {
    String real = realFolders.get(folder);
    if (real == null) {
      real = resolve(folder);
      realFolders.put(folder, real);
    }
    return real;
  }

  private static String resolve(String folder) throws Errno {
    // Most paths hold no symlink, and asking the kernel for a name costs as much as the lookup.
    try (Descriptor plain =
        Kernel.open(AT_FDCWD, folder, O_PATH | O_DIRECTORY, RESOLVE_NO_SYMLINKS)) {
      return Names.normal(folder);
    } catch (Errno e) {
      if (e.number != ELOOP) {
        throw e;
      }
    }
    try (Descriptor opened = Kernel.open(folder, O_PATH | O_DIRECTORY)) {
      String name = Kernel.readLink(opened.link());
      // A link to /proc/self has led to the JVM's own entry.
      if (!name.startsWith("/") || name.startsWith("/proc/")) {
        throw new Errno(ELOOP);
      }
      return name;
    }
  }
}
