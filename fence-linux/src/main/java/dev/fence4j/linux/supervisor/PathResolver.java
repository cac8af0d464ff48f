package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.AT_SYMLINK_NOFOLLOW;
import static dev.fence4j.launcher.kernel.Abi.EINVAL;
import static dev.fence4j.launcher.kernel.Abi.ELOOP;
import static dev.fence4j.launcher.kernel.Abi.ENOENT;
import static dev.fence4j.launcher.kernel.Abi.O_DIRECTORY;
import static dev.fence4j.launcher.kernel.Abi.O_PATH;
import static dev.fence4j.launcher.kernel.Abi.RESOLVE_NO_SYMLINKS;

import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.FileCalls.Operand;
import dev.fence4j.linux.supervisor.kernel.FileCalls.Use;
import dev.fence4j.linux.supervisor.kernel.Kernel;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import dev.fence4j.linux.supervisor.kernel.Status;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Resolves a call's paths in the host's view, where hidden files are visible. The child waits
 * meanwhile, so folders are cached briefly. A result may be stale: it is good enough for a report,
 * and any other use must check it again.
 */
final class PathResolver {
  /** The mode of a descriptor's link in /proc says what it is open for. */
  private static final int OPEN_TO_READ = 0400;

  private static final int OPEN_TO_WRITE = 0200;

  private static final int MAX_LINKS = 40;
  private static final int MAX_FOLDERS = 256;
  private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  /** A real path in a folder that exists, and what the call does with it. */
  record Found(String path, boolean exists, Use use) {
    static Found of(String path, boolean exists, Use use) {
      return new Found(path, exists, use != Use.READ_OR_MAKE ? use : exists ? Use.READ : Use.MAKE);
    }
  }

  private final Map<String, String> realFolders = new HashMap<>();
  private long since;

  private void forget() {
    realFolders.clear();
    since = System.nanoTime();
  }

  /** Returns where the operand leads, or null if the policy has no say in the call. */
  @Nullable Found find(Call call, Operand operand) throws Errno {
    String spelt = call.spell(operand.place());
    if (!spelt.startsWith("/") || isOwnProcess(spelt) || needsNoRule(call, operand, spelt)) {
      return null;
    }
    Found found = follow(spelt, operand);
    if (found.use() == Use.REMOVE) {
      // After a removal or a rename, a name may lead elsewhere.
      forget();
    }
    return found.exists() || found.use().mayMake() ? found : null;
  }

  /** Whether it is a memfd, or a standard stream that is reopened with access it already has. */
  private static boolean needsNoRule(Call call, Operand operand, String spelt) throws Errno {
    boolean held = call.holds(operand.place());
    if (held && spelt.startsWith("/memfd:")) {
      return true;
    } else if (!(held || spelt.startsWith("/dev/pts/"))
        || !(SupervisorConfig.OPENS.contains(call.syscall) || call.syscall == Syscall.CREAT)) {
      return false;
    }
    int needed = operand.use() == Use.READ ? OPEN_TO_READ : OPEN_TO_WRITE;
    for (int stream = 0; stream <= 2; stream++) {
      String link = call.proc("fd/" + stream);
      if (ProcessTree.text(link).equals(spelt)
          && (Status.of(AT_FDCWD, link, AT_SYMLINK_NOFOLLOW).mode() & needed) != 0) {
        return true;
      }
    }
    return false;
  }

  private static boolean isOwnProcess(String path) {
    return path.startsWith("/proc/self/") || path.startsWith("/proc/thread-self/");
  }

  private Found follow(String absolute, Operand operand) throws Errno {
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
        if (!operand.follows() && end == path.length()) {
          return Found.of(entry, true, operand.use());
        }
        path = text.startsWith("/") ? text : folder + "/" + text;
      } catch (Errno e) {
        if (e.number != EINVAL && e.number != ENOENT) {
          throw e;
        }
        return Found.of(entry, e.number == EINVAL, operand.use());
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
        Descriptor.open(AT_FDCWD, folder, O_PATH | O_DIRECTORY, RESOLVE_NO_SYMLINKS)) {
      return Names.normal(folder);
    } catch (Errno e) {
      if (e.number != ELOOP) {
        throw e;
      }
    }
    try (Descriptor opened = Descriptor.open(folder, O_PATH | O_DIRECTORY)) {
      String name = Kernel.readLink(opened.link());
      // A link to /proc/self has led to the JVM's own entry.
      if (!name.startsWith("/") || name.startsWith("/proc/")) {
        throw new Errno(ELOOP);
      }
      return name;
    }
  }
}
