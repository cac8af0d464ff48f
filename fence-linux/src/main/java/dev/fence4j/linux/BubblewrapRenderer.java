package dev.fence4j.linux;

import dev.fence4j.FenceException;
import dev.fence4j.Mode;
import dev.fence4j.PathRule;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.kernel.Sysctl;
import dev.fence4j.launcher.limits.LimitRenderer;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.plan.MountPlan.Kind;
import dev.fence4j.launcher.plan.MountPlan.Mount;
import dev.fence4j.launcher.plan.PrivateTmp;
import dev.fence4j.launcher.plan.SharedMemory;
import dev.fence4j.launcher.plan.StandIns;
import dev.fence4j.launcher.script.LandlockRules;
import dev.fence4j.launcher.script.LauncherScript;
import dev.fence4j.launcher.script.NulSeparatedFile;
import dev.fence4j.linux.files.MountView;
import dev.fence4j.linux.files.MountedRules;
import dev.fence4j.linux.files.PathTable;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Broker;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Guard;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Renders one launch as {@code launcher outside bwrap launcher inside}, with a file of options for
 * bwrap and the launcher's script.
 */
final class BubblewrapRenderer {
  /** bwrap takes at most 9,000 arguments, and a mount needs three. */
  static final int MAX_MOUNTS = 2_900;

  private static final int FIXED_OPTIONS = 100;

  private final WrapRequest request;
  private final Platform installed;
  private final boolean brokered;

  /** The rules that the mounts enforce. */
  private final FileRules mounted;

  private final MountPlan plan;
  private final PathTable table;
  private final NulSeparatedFile options = new NulSeparatedFile();
  private final LauncherScript script;
  private final StandIns standIns;
  private final Map<Path, Boolean> writable = new LinkedHashMap<>();

  BubblewrapRenderer(WrapRequest request, boolean hasBroker) throws FenceException {
    this.request = request;
    installed = Platform.of(request.mechanism());
    brokered = hasBroker && request.mode() == Mode.ENFORCE;
    mounted = brokered ? new MountedRules(request.files()) : request.files();
    plan = MountPlan.ofHost(request, mounted, installed.launcher());
    table =
        brokered
            ? MountView.enforced(request.files(), plan, installed.launcher())
            : MountView.reported(request.files(), plan, installed.launcher());
    script = new LauncherScript(request, installed.launcher());
    standIns = new StandIns(request);
  }

  Wrapping render() throws FenceException {
    EffectiveAccess access = new MountAccess(request.files(), plan);
    if (request.mode() == Mode.MONITOR) {
      // Monitor must block nothing, and any namespace would block something.
      return Wrapper.monitor(request, access);
    }
    addNamespaces();
    addMounts();
    Optional<SshSettings> ssh = installed.root() ? Optional.empty() : Optional.of(addSshSettings());
    // Symlinks and scaffolds take arguments too.
    int needed = Math.max(plan.mounts().size(), (options.count() - FIXED_OPTIONS) / 3);
    if (needed > MAX_MOUNTS) {
      throw new FenceException(
          FenceException.TOO_LARGE,
          "This policy needs %d mounts, and bubblewrap can make at most %d."
              .formatted(needed, MAX_MOUNTS),
          "Grant or deny a common folder in place of the many paths in it.");
    }
    addLauncherMounts();
    script.relayToProxySocket();
    Broker broker = brokered ? addBroker() : Broker.WATCHES;
    if (!brokered) {
      plan.covers().forEach(script::verifyCovered);
      addLandlock();
    }

    Path bwrap = Path.of(request.mechanism().fact("bwrap").orElse("/usr/bin/bwrap"));
    Path optionsFile = request.folder().resolve("bwrap-options");
    List<String> argv = script.viaBubblewrap(bwrap, optionsFile);
    Guard guard =
        installed.landlock().scopesUnixSockets() || installed.cannotGuard().isPresent()
            ? Guard.NOTHING
            : Guard.UNIX_SOCKETS;
    Wrapping.Builder wrapping =
        new Wrapper(request, script, argv, guard, broker)
            .wrap(table, access, WrapRequest::environment)
            .file(options.toFile(optionsFile, request.charset()))
            .diagnosis(output -> Remedies.forFailure(output, bwrap, Sysctl::read));
    if (!brokered) {
      standIns.files().forEach(wrapping::file);
    }
    if (plan.isPrivate(MountPlan.TMP)) {
      wrapping.companion(PrivateTmp.maker(request));
    }
    ssh.ifPresent(settings -> settings.addTo(wrapping));
    describe(wrapping);
    return wrapping.build();
  }

  private SshSettings addSshSettings() {
    // ssh takes the home from the password file, as the JVM does.
    SshSettings ssh =
        new SshSettings(
            request.folder(),
            Path.of(System.getProperty("user.home", "/")),
            path ->
                request.files().access(path) == Access.READ
                    && plan.above(path.resolve("entry")).kind().showsHost());
    ssh.copies.forEach((path, copy) -> options.add("--ro-bind", copy.path(), path));
    return ssh;
  }

  private void addNamespaces() {
    // Root can run without a user namespace if they are turned off. Other users always get one.
    options.add("--unshare-user-try").add("--unshare-pid").add("--unshare-ipc");
    options.add("--unshare-uts");
    // From a cgroup namespace, the command could not be started in a group beside the launcher's.
    if (!LimitRenderer.usesCgroup(request)) {
      options.add("--unshare-cgroup-try");
    }
    if (!request.openNetwork()) {
      options.add("--unshare-net");
      script.ownLoopback();
    }
    // The launcher reaps orphans and ends the namespace itself, so --die-with-parent is not needed.
    // --new-session would cut the terminal off.
    options.add("--as-pid-1").add("--chdir", MountPlan.ROOT).add("--cap-drop", "ALL");
    if (installed.root() || !mounted.pinnedLinks().isEmpty()) {
      // For the launcher's own mounts. It drops both before the command starts.
      options.add("--cap-add", "CAP_SYS_ADMIN").add("--cap-add", "CAP_SETPCAP");
    }
  }

  private void addMounts() {
    for (Mount mount : plan.mounts()) {
      Path path = mount.path();
      switch (mount.kind()) {
        case READ_ONLY, WRITABLE -> addBind(mount);
        case MASK -> addMask(mount);
        case SCAFFOLD -> {
          // bwrap's own root is already an empty folder.
          if (!path.equals(MountPlan.ROOT)) {
            // A folder is cheaper than a mount, and enough where the broker refuses the writes.
            options.add(isInBrokeredTmp(path) ? "--dir" : "--tmpfs", path);
          }
        }
        case PRIVATE -> addPrivate(path);
      }
    }
    plan.emptyDirectory().ifPresent(folder -> options.add("--dir", folder));
    plan.links().forEach((link, text) -> options.add("--symlink", text, link));
    plan.mounts().stream()
        .filter(mount -> mount.kind() == Kind.SCAFFOLD && !isSealedByLandlock(mount.path()))
        .forEach(mount -> options.add("--remount-ro", mount.path()));
  }

  private boolean isInBrokeredTmp(Path path) {
    return MountPlan.TMP.equals(path.getParent())
        && plan.isPrivate(MountPlan.TMP)
        && table.isBrokered(MountPlan.TMP)
        && isSealedByLandlock(path);
  }

  private void addMask(Mount mask) {
    Path path = mask.path();
    if (mask.isFolder() && isSealedByLandlock(path)) {
      // This costs a third as much as a bind, for which bwrap reads the whole mount table again.
      options.add("--perms", "0000").add("--tmpfs", path);
    } else {
      options.add(
          "--ro-bind",
          (brokered ? Optional.<Path>empty() : standIns.of(path))
              .orElse(request.mask(mask.isFolder())),
          path);
    }
  }

  /** Whether Landlock already refuses writes here. That saves a remount, which is slow. */
  private boolean isSealedByLandlock(Path tmpfs) {
    for (Path at = tmpfs; at != null; at = at.getParent()) {
      if (writable.containsKey(at) && !table.isBrokered(at)) {
        return false;
      }
    }
    return installed.landlock().isUsable();
  }

  private void addBind(Mount mount) {
    Path path = mount.path();
    boolean canWrite = mount.kind() == Kind.WRITABLE;
    if (MountPlan.DEVICES.contains(path)) {
      // The private /dev has these already, and --ro-bind would disable them.
      return;
    }
    String bind =
        !canWrite ? "--ro-bind" : path.startsWith(MountPlan.DEV) ? "--dev-bind" : "--bind";
    options.add(bind, path, path);
    if (!path.equals(MountPlan.ROOT)) {
      script.verifyBound(path);
    }
    if (canWrite && !mounted.pins().contains(path)) {
      writable.put(path, mount.isFolder());
    }
  }

  private void addPrivate(Path path) {
    writable.put(path, true);
    if (path.equals(MountPlan.TMP)) {
      options.add("--bind", PrivateTmp.of(request), path);
    } else if (path.equals(MountPlan.DEV)) {
      options.add("--dev", path);
      script.memoryFolder(path);
      SharedMemory.size(request)
          .filter(bytes -> canSetSizes())
          .ifPresent(bytes -> options.add("--size", bytes).add("--tmpfs", SharedMemory.FOLDER));
    } else {
      options.add("--proc", path);
    }
  }

  /** --size came with bwrap 0.7. */
  private boolean canSetSizes() {
    String version = request.mechanism().version().orElse("") + ".";
    return !version.startsWith("0.5.") && !version.startsWith("0.6.");
  }

  private void addLauncherMounts() {
    for (Path link : mounted.pinnedLinks()) {
      if (plan.above(link).kind() == Kind.WRITABLE) {
        script.pinLink(link);
      }
    }
    if (installed.root()) {
      // Even without capabilities, root could write the kernel's settings or chmod /dev/null.
      script.readOnly(MountPlan.PROC);
      MountPlan.DEVICES.stream()
          .filter(device -> request.files().access(device) != Access.NONE)
          .forEach(script::readOnly);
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
      LandlockRules rules = new LandlockRules(abi, abi.toWrite(true), false, true);
      writable.forEach((path, isFolder) -> rules.allowWrite(path, isFolder, true));
      script.landlock(rules);
    }
  }

  private Broker addBroker() {
    LandlockAbi abi = installed.landlock();
    script.confineLauncher(
        table.brokerRules(abi, false), SyscallRules.forLauncher(script.servesPorts()));
    script.landlock(
        table.addCommandRules(
            new LandlockRules(abi, abi.toRead(true) | abi.toWrite(true), false, true)));
    // Elsewhere the read-only mounts refuse a change of mode or times.
    boolean mountsAllowMore =
        table.hasBrokeredPath() || (mounted instanceof MountedRules few && few.widensWrites());
    return mountsAllowMore ? Broker.READS_AND_WRITES : Broker.READS;
  }

  private void describe(Wrapping.Builder wrapping) {
    plan.describePrivateFolders(wrapping);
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
      wrapping.warning(MountPlan.NO_LANDLOCK);
    }
    for (PathRule rule : request.files().rules()) {
      if (!brokered
          && rule.kind() == PathRule.Kind.DENY_READ
          && plan.isAbsent(rule.path())
          && plan.above(rule.path()).kind().showsHost()) {
        wrapping.warning(
            rule.path() + " does not exist. If the host creates it, it is hidden a moment later.");
      }
    }
  }
}
