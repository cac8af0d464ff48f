package dev.fence4j.linux.supervisor.enforce;

import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.EACCES;
import static dev.fence4j.launcher.kernel.Abi.O_ACCMODE;
import static dev.fence4j.launcher.kernel.Abi.O_DIRECTORY;
import static dev.fence4j.launcher.kernel.Abi.O_NOCTTY;
import static dev.fence4j.launcher.kernel.Abi.O_NONBLOCK;
import static dev.fence4j.launcher.kernel.Abi.O_PATH;
import static dev.fence4j.launcher.kernel.Abi.RESOLVE_NO_SYMLINKS;

import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.FileCalls;
import dev.fence4j.linux.supervisor.kernel.Identity;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import dev.fence4j.linux.supervisor.kernel.Status;
import dev.fence4j.spi.Access;
import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Opens files for the child that the policy allows but no Landlock rule can: a rule covers
 * everything beneath its path, and only a path that existed at the start. Landlock decides on every
 * other open.
 */
public record OpenOnBehalf(EffectiveAccess access, Names names, ProcessTree tree) {
  private static final Pattern TERMINAL = Pattern.compile("/dev/pts/(\\d{1,9})");
  private static final int READ = 4;
  private static final int SEARCH = 1;

  /** A terminal's number, and the entry in /proc that shows who holds its master. */
  private record Master(String info, int index) {}

  /**
   * Gives the child a stand-in, a folder above a deny, or a file in such a folder, which the host
   * may have replaced since the start. Returns whether it has answered the call.
   */
  public boolean openedToRead(Call call, String real) throws Errno {
    Path path = names.path(real);
    Optional<Path> standIn = access.standIn(path);
    if (standIn.isPresent()) {
      try (Descriptor file = Descriptor.open(names.bytes(standIn.get()), 0)) {
        call.give(file, FileCalls.openFlags(call));
      }
      return true;
    }
    Path folder = path.getParent();
    boolean split = access.isSplit(path);
    if (!split
        && (folder == null || !access.isSplit(folder) || access.access(path) != Access.READ)) {
      return false;
    }
    if (!split && !isListedAs(path.toFile())) {
      return false;
    }
    int flags = FileCalls.openFlags(call);
    try (Descriptor named = Descriptor.open(AT_FDCWD, real, O_PATH, RESOLVE_NO_SYMLINKS)) {
      Status status = named.status();
      boolean lends = Identity.OWN.isRoot() && needsCapability(real, status);
      if (lends || !(split ? status.isFolder() : status.isRegular() && status.links() == 1)) {
        return false;
      }
      try (Descriptor file = Descriptor.open(named.link(), flags & (O_DIRECTORY | O_NONBLOCK))) {
        call.give(file, flags);
      }
    }
    return true;
  }

  /** Root's JVM can enter and open what another user has closed, and its child cannot. */
  private static boolean needsCapability(String real, Status file) throws Errno {
    for (String at = Names.parent(real); !at.isEmpty(); at = Names.parent(at)) {
      if (!letsRoot(Status.of(AT_FDCWD, at, 0), SEARCH)) {
        return true;
      }
    }
    return !letsRoot(file, READ);
  }

  private static boolean letsRoot(Status file, int permission) {
    return (file.mode() & (file.owner() == 0 ? permission << 6 : permission)) != 0;
  }

  /** Where a folder ignores case, a denied file also answers to names that no rule has. */
  private static boolean isListedAs(File file) {
    String[] entries = Objects.requireNonNull(file.getParentFile()).list();
    return entries != null && Arrays.asList(entries).contains(file.getName());
  }

  /**
   * Gives the child the other end of a pseudo-terminal that the launch made, but never the user's
   * terminals. Returns whether it has answered the call.
   */
  public boolean openedTerminal(Call call, String path) throws Errno {
    Optional<Master> master = masterOf(path);
    if (master.isPresent()) {
      giveTerminal(call, master.get().info(), master.get().index(), FileCalls.openFlags(call));
    }
    return master.isPresent();
  }

  public boolean isOwnTerminal(String path) {
    return masterOf(path).isPresent();
  }

  private Optional<Master> masterOf(String path) {
    Matcher name = TERMINAL.matcher(path);
    if (!name.matches()) {
      return Optional.empty();
    }
    int index = Integer.parseInt(name.group(1));
    for (Map.Entry<String, String> held : tree.descriptors().entrySet()) {
      String info = held.getKey().replace("/fd/", "/fdinfo/");
      if (held.getValue().endsWith("/ptmx") && indexIn(info) == index) {
        return Optional.of(new Master(info, index));
      }
    }
    return Optional.empty();
  }

  public void givePeerTerminal(Call call) throws Errno {
    String info = call.proc("fdinfo/" + call.number(0));
    giveTerminal(call, info, indexIn(info), call.number(2));
  }

  private static void giveTerminal(Call call, String info, int index, int flags) throws Errno {
    try (Descriptor end =
        Descriptor.open("/dev/pts/" + index, (flags & (O_ACCMODE | O_NONBLOCK)) | O_NOCTTY)) {
      // The child may have closed the master meanwhile, and another terminal taken its number.
      if (indexIn(info) != index) {
        throw new Errno(EACCES);
      }
      call.give(end, flags);
    }
  }

  private static int indexIn(String info) {
    try {
      return ProcessTree.field(info, "tty-index");
    } catch (Errno noMaster) {
      return -1;
    }
  }
}
