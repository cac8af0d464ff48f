package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.EACCES;
import static dev.fence4j.launcher.kernel.Abi.O_ACCMODE;
import static dev.fence4j.launcher.kernel.Abi.O_DIRECTORY;
import static dev.fence4j.launcher.kernel.Abi.O_NOCTTY;
import static dev.fence4j.launcher.kernel.Abi.O_NONBLOCK;
import static dev.fence4j.launcher.kernel.Abi.O_PATH;
import static dev.fence4j.launcher.kernel.Abi.RESOLVE_NO_SYMLINKS;

import dev.fence4j.linux.supervisor.config.EffectiveAccess;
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
 * Opens for the child what the policy allows and no Landlock rule can, since a rule holds for all
 * beneath it and only for what existed. Whatever it does not open, Landlock decides.
 */
final class OpenOnBehalf {
  private static final Pattern TERMINAL = Pattern.compile("/dev/pts/(\\d{1,9})");
  private static final int READ = 4;
  private static final int SEARCH = 1;

  /** A terminal's number, and the entry in /proc that shows who holds its master. */
  private record Master(String info, int index) {}

  private final EffectiveAccess access;
  private final Names names;
  private final ProcessTree tree;

  OpenOnBehalf(EffectiveAccess access, Names names, ProcessTree tree) {
    this.access = access;
    this.names = names;
    this.tree = tree;
  }

  /** A stand-in; a folder above a deny; or a file in that, which the host may have saved anew. */
  boolean openedToRead(Call call, String real) throws Errno {
    Path path = names.path(real);
    Optional<Path> standIn = access.standIn(path);
    if (standIn.isPresent()) {
      try (Descriptor file = Kernel.open(names.bytes(standIn.get()), 0)) {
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
    try (Descriptor named = Kernel.open(AT_FDCWD, real, O_PATH, RESOLVE_NO_SYMLINKS)) {
      Status status = named.status();
      boolean lends = Identity.OWN.isRoot() && needsCapability(real, status);
      if (lends || !(split ? status.isFolder() : status.isRegular() && status.links() == 1)) {
        return false;
      }
      try (Descriptor file = Kernel.open(named.link(), flags & (O_DIRECTORY | O_NONBLOCK))) {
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

  /** The other end of a pseudo-terminal that the launch made. The person's own stay closed. */
  boolean openedTerminal(Call call, String path) throws Errno {
    Optional<Master> master = masterOf(path);
    if (master.isPresent()) {
      giveTerminal(call, master.get().info(), master.get().index(), FileCalls.openFlags(call));
    }
    return master.isPresent();
  }

  boolean isOwnTerminal(String path) {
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

  void answerPeerRequest(Call call) throws Errno {
    String info = call.proc("fdinfo/" + call.number(0));
    giveTerminal(call, info, indexIn(info), call.number(2));
  }

  private static void giveTerminal(Call call, String info, int index, int flags) throws Errno {
    try (Descriptor end =
        Kernel.open("/dev/pts/" + index, (flags & (O_ACCMODE | O_NONBLOCK)) | O_NOCTTY)) {
      // Until it was open, the child could have closed its end and the number gone to another.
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
