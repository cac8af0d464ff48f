package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.ELOOP;
import static dev.fence4j.launcher.kernel.Abi.ENOENT;
import static dev.fence4j.launcher.kernel.Abi.O_NOFOLLOW;
import static dev.fence4j.launcher.kernel.Abi.O_PATH;
import static dev.fence4j.launcher.kernel.Abi.RESOLVE_NO_SYMLINKS;

import dev.fence4j.Event;
import dev.fence4j.linux.supervisor.FileCalls.Operand;
import dev.fence4j.linux.supervisor.FileCalls.Use;
import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Infers from the policy what becomes of a file call, and reports it. It decides nothing: the child
 * can change a path after it was read. It looks at the host's files, where a hidden one shows.
 */
final class FileWatcher {
  private static final int MAX_DANGLING_LINKS = 8;

  /** Every JVM tries these, and does without. */
  private static final List<String> NOISE =
      List.of("/tmp/hsperfdata_", "/tmp/.java_pid", "/tmp/.attach_pid");

  /** A real path. If it does not exist, its folder may not either. */
  record Found(String path, boolean exists) {}

  private final Boundary boundary;
  private final Names names;
  private final Reporter reporter;

  FileWatcher(Boundary boundary, Names names, Reporter reporter) {
    this.boundary = boundary;
    this.names = names;
    this.reporter = reporter;
  }

  /** Returns where the operand leads, or null if the call fails whatever the policy is. */
  @Nullable Found watch(Call call, Operand operand) throws Errno {
    String spelt = call.spell(operand.place());
    if (!spelt.startsWith("/") || isOwnProcess(spelt)) {
      return null;
    }
    Use use = operand.use();
    boolean mayMake = use == Use.MAKE || use == Use.CHANGE_OR_MAKE || use == Use.REPLACE;
    Found found = find(spelt, operand.follows(), mayMake, MAX_DANGLING_LINKS);
    if (found == null || isNoise(found.path())) {
      return found;
    }
    Path path = names.path(found.path());
    if (mayMake) {
      boundary.creating(path);
    }
    if (use == Use.MAKE && found.exists()) {
      return null;
    }
    String operation = use == Use.READ ? Event.READ : Event.WRITE;
    reporter.report(call, operation, found.path(), allows(path, use));
    return found;
  }

  private static boolean isOwnProcess(String path) {
    return path.startsWith("/proc/self/") || path.startsWith("/proc/thread-self/");
  }

  private static boolean isNoise(String path) {
    return path.startsWith("/tmp/") && NOISE.stream().anyMatch(path::startsWith);
  }

  private boolean allows(Path path, Use use) {
    Access access = boundary.access(path);
    Path folder = path.getParent();
    return switch (use) {
      case READ -> access != Access.NONE;
      case CHANGE, CHANGE_OR_MAKE, MAKE -> access == Access.WRITE;
      case REMOVE, REPLACE ->
          access == Access.WRITE
              && folder != null
              && boundary.access(folder) == Access.WRITE
              && !boundary.pins(path);
    };
  }

  private static @Nullable Found find(String path, boolean follows, boolean mayMake, int links) {
    try {
      return new Found(real(path, follows), true);
    } catch (Errno e) {
      return e.number == ENOENT && mayMake ? findMissing(path, follows, links) : null;
    }
  }

  private static @Nullable Found findMissing(String path, boolean follows, int links) {
    int end = path.length();
    while (end > 1 && path.charAt(end - 1) == '/') {
      end--;
    }
    int slash = path.lastIndexOf('/', end - 1);
    try {
      String folder = real(path.substring(0, Math.max(1, slash)), true);
      String entry = Names.normal(folder + path.substring(slash, end));
      String text = follows && links > 0 ? Family.text(entry) : "";
      return text.isEmpty()
          ? new Found(entry, false)
          : find(text.startsWith("/") ? text : folder + "/" + text, true, true, links - 1);
    } catch (Errno folderIsMissingToo) {
      return null;
    }
  }

  private static String real(String path, boolean follows) throws Errno {
    int flags = O_PATH | (follows ? 0 : O_NOFOLLOW);
    // Most paths hold no symlink, and asking the kernel for a name costs as much as the lookup.
    try (Descriptor plain = Kernel.open(AT_FDCWD, path, flags, RESOLVE_NO_SYMLINKS)) {
      return Names.normal(path);
    } catch (Errno e) {
      if (e.number != ELOOP) {
        throw e;
      }
    }
    try (Descriptor file = Kernel.open(path, flags)) {
      String name = Kernel.readLink(file.link());
      // Any other name is a pipe's, or that of the JVM's own entry in /proc.
      if (!name.startsWith("/") || name.startsWith("/proc/")) {
        throw new Errno(ELOOP);
      }
      return name;
    }
  }
}
