package dev.fence4j.linux;

import dev.fence4j.FenceException;
import dev.fence4j.Mode;
import dev.fence4j.PathRule;
import dev.fence4j.launcher.CommandScript;
import dev.fence4j.launcher.MountNotes;
import dev.fence4j.launcher.MountTable;
import dev.fence4j.launcher.MountTable.Kind;
import dev.fence4j.launcher.MountTable.Mount;
import dev.fence4j.launcher.StandIns;
import dev.fence4j.launcher.Words;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Guard;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.Region;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Renders one launch as {@code launcher watch -- bwrap -- launcher run}, with a file of options for
 * bwrap and a script for the inner launcher.
 */
final class BubblewrapRenderer {
  /** bwrap takes at most 9,000 arguments, and a mount needs three. */
  static final int MAX_MOUNTS = 2_900;

  private static final int FIXED_OPTIONS = 100;

  private final WrapRequest request;
  private final Platform installed;
  private final MountTable table;
  private final Words options = new Words();
  private final Wrapper wrapper;
  private final Words script;
  private final int hostRoot;
  private final StandIns standIns;
  private final Map<Path, Boolean> writable = new LinkedHashMap<>();

  private BubblewrapRenderer(WrapRequest request) throws FenceException {
    this.request = request;
    installed = Platform.of(request.mechanism());
    table = new MountTable(request, installed.launcher());
    wrapper = new Wrapper(request, installed);
    script = wrapper.script;
    standIns = new StandIns(request);
    hostRoot = wrapper.pass("--refer", MountTable.ROOT);
  }

  static Wrapping render(WrapRequest request) throws FenceException {
    return new BubblewrapRenderer(request).render();
  }

  private Wrapping render() throws FenceException {
    EffectiveAccess access = new MountBoundary(request.files(), table);
    if (request.mode() == Mode.MONITOR) {
      // A namespace would block something, and nothing may be blocked.
      return Wrapper.monitor(request, installed, access);
    }
    addGuards();
    addNamespaces();
    addMounts();
    // Symlinks and scaffolds take arguments too.
    int needed = Math.max(table.mounts().size(), (options.count() - FIXED_OPTIONS) / 3);
    if (needed > MAX_MOUNTS) {
      throw new FenceException(
          FenceException.TOO_LARGE,
          "This policy needs %d mounts, and bubblewrap can make at most %d."
              .formatted(needed, MAX_MOUNTS),
          "Grant or deny a common folder in place of the many paths in it.");
    }
    addPins();
    if (request.proxy().orElse(null) instanceof UnixDomainSocketAddress proxy) {
      int socket = wrapper.pass("--refer", proxy.getPath());
      CommandScript.addRelays(script, request, "/proc/self/fd/" + socket);
    }
    addLandlock();

    Path bwrap = Installation.bwrap(request.mechanism());
    Path optionsFile = request.folder().resolve("bwrap-options");
    List<Object> enclosure = List.of(bwrap, "--args", wrapper.pass("--take", optionsFile), "--");
    Guard guard =
        installed.landlock().scopesUnixSockets() || installed.cannotGuard().isPresent()
            ? Guard.NOTHING
            : Guard.UNIX_SOCKETS;
    Wrapping.Builder wrapping =
        wrapper
            .finish(guard, access, enclosure)
            .file(
                GeneratedFile.of(
                    optionsFile, options.toBytes(request.charset()), options::toString))
            .diagnosis(output -> Remedies.forFailure(output, bwrap));
    standIns.files().forEach(wrapping::file);
    describe(wrapping);
    return wrapping.build();
  }

  /** The guard reads these from the head of the script. */
  private void addGuards() {
    for (Region region : request.files().regions()) {
      Path path = region.path();
      if (region.access() == Access.WRITE || path.equals(MountTable.ROOT)) {
        continue;
      }
      Kind above = table.above(path).kind();
      if (above == Kind.WRITABLE) {
        script.add("guard", region.access() == Access.NONE ? "hidden" : "read-only", path);
      } else if (above == Kind.READ_ONLY && region.access() == Access.NONE) {
        script.add("guard", "if-present", path);
      }
    }
  }

  private void addNamespaces() {
    // Root can do without a user namespace where they are turned off. bwrap insists for others.
    options.add("--unshare-user-try").add("--unshare-pid").add("--unshare-ipc");
    options.add("--unshare-uts").add("--unshare-cgroup-try");
    if (!request.openNetwork()) {
      options.add("--unshare-net");
    }
    // The launcher reaps, and ends the namespace when watch goes. --die-with-parent and
    // --new-session would add nothing, and the second would cut the terminal off.
    options.add("--as-pid-1").add("--chdir", MountTable.ROOT).add("--cap-drop", "ALL");
    if (installed.root() || !request.files().pinnedLinks().isEmpty()) {
      // For the launcher's pins. It drops both before the command starts.
      options.add("--cap-add", "CAP_SYS_ADMIN").add("--cap-add", "CAP_SETPCAP");
    }
  }

  private void addMounts() {
    for (Mount mount : table.mounts()) {
      Path path = mount.path();
      switch (mount.kind()) {
        case READ_ONLY, WRITABLE -> addBind(mount);
        case MASK -> addMask(mount);
        case SCAFFOLD -> {
          // bwrap's own root is already an empty folder.
          if (!path.equals(MountTable.ROOT)) {
            options.add("--tmpfs", path);
          }
        }
        case PRIVATE -> addPrivate(path);
      }
    }
    table.emptyFolders().forEach(folder -> options.add("--dir", folder));
    table.links().forEach((link, text) -> options.add("--symlink", text, link));
    table.mounts().stream()
        .filter(mount -> mount.kind() == Kind.SCAFFOLD && !isSealedByLandlock(mount.path()))
        .forEach(mount -> options.add("--remount-ro", mount.path()));
  }

  private void addMask(Mount mask) {
    Path path = mask.path();
    if (mask.isFolder() && isSealedByLandlock(path)) {
      // A third of the cost of a bind, for which bwrap reads the whole mount table again.
      options.add("--perms", "0000").add("--tmpfs", path);
    } else {
      options.add("--ro-bind", standIns.of(path).orElse(request.mask(mask.isFolder())), path);
    }
  }

  /** A remount is as slow as a bind, and a tmpfs holds nothing of the host's. */
  private boolean isSealedByLandlock(Path tmpfs) {
    for (Path at = tmpfs; at != null; at = at.getParent()) {
      if (writable.containsKey(at)) {
        return false;
      }
    }
    return installed.landlock().isUsable();
  }

  private void addBind(Mount mount) {
    Path path = mount.path();
    boolean canWrite = mount.kind() == Kind.WRITABLE;
    if (MountTable.DEVICES.contains(path)) {
      // The private /dev has these already, and --ro-bind would disable them.
      return;
    }
    String bind =
        !canWrite ? "--ro-bind" : path.startsWith(MountTable.DEV) ? "--dev-bind" : "--bind";
    options.add(bind, path, path);
    if (!path.equals(MountTable.ROOT)) {
      script.add("expect-mount", hostRoot, path);
    }
    if (canWrite && !request.files().pins().contains(path)) {
      writable.put(path, mount.isFolder());
    }
  }

  private void addPrivate(Path path) {
    writable.put(path, true);
    if (path.equals(MountTable.TMP)) {
      options.add("--perms", "1777").add("--tmpfs", path);
    } else if (path.equals(MountTable.DEV)) {
      options.add("--dev", path);
    } else {
      options.add("--proc", path);
    }
  }

  private void addPins() {
    script.add("close", hostRoot);
    for (Path link : request.files().pinnedLinks()) {
      if (table.above(link).kind() == Kind.WRITABLE) {
        script.add("pin-link", link);
      }
    }
    if (installed.root()) {
      // Root needs no capability to write the kernel's settings, or to chmod /dev/null for
      // everyone.
      script.add("read-only", MountTable.PROC);
      MountTable.DEVICES.stream()
          .filter(device -> request.files().access(device) != Access.NONE)
          .forEach(device -> script.add("read-only", device));
    }
  }

  /**
   * A read-only mount does not stop a write to a FIFO, a connection to a socket, or an inherited
   * file being opened again through /proc; and a file system that the host mounts later is
   * writable.
   */
  private void addLandlock() {
    LandlockAbi abi = installed.landlock();
    if (abi.isUsable()) {
      script.add("landlock", abi.toWrite(true) | abi.toReachSockets(), 0, abi.scopes());
      writable.forEach((path, folder) -> script.add("allow", path, abi.toWrite(folder)));
      script.add("allow-streams", 0, abi.toWrite(false));
    }
  }

  private void describe(Wrapping.Builder wrapping) {
    for (Mount mount : table.mounts()) {
      if (mount.kind() == Kind.PRIVATE) {
        wrapping.backendRule(MountNotes.privateFolder(mount.path()));
      }
    }
    wrapping.backendRule(
        PathRule.of(PathRule.Kind.ALLOW_READ, installed.launcher(), "the launcher"));
    LandlockAbi landlock = installed.landlock();
    if (!landlock.scopesUnixSockets() && installed.cannotGuard().isPresent()) {
      wrapping.warning(
          "All Unix sockets are refused, the child's own too, so JVM attach will fail: this kernel"
              + " cannot tell them from the host's (Landlock ABI "
              + landlock.version()
              + ", needs 9). "
              + Remedies.needsSupervisor(installed.cannotGuard().get()));
    }
    if (!landlock.isUsable()) {
      wrapping.warning(MountNotes.NO_LANDLOCK);
    }
    for (PathRule rule : request.files().rules()) {
      if (rule.kind() == PathRule.Kind.DENY_READ && table.cannotMask(rule.path())) {
        wrapping.warning(
            rule.path() + " does not exist. If the host creates it, it is hidden a moment later.");
      }
    }
    if (request.directory().equals(MountTable.TMP) && table.isPrivate(MountTable.TMP)) {
      wrapping.warning(MountNotes.STARTS_IN_PRIVATE_TMP);
    }
  }
}
