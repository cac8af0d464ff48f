package dev.fence4j.srt;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.launcher.HostLauncher;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.kernel.RefusedCalls;
import dev.fence4j.launcher.limits.LimitRenderer;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.plan.MountPlan.Mount;
import dev.fence4j.launcher.plan.SharedMemory;
import dev.fence4j.launcher.plan.StandIns;
import dev.fence4j.launcher.script.LandlockRules;
import dev.fence4j.launcher.script.LauncherScript;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.Region;
import dev.fence4j.spi.Relay;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Renders one launch as {@code launcher outside node srt launcher inside}. srt sees only the
 * launcher's name: the command, its variables and its streams reach the launcher by another route.
 */
final class LinuxRenderer {
  /** Where srt's socat listens inside. */
  private static final int HTTP_PORT = 3128;

  private static final int SOCKS_PORT = 1080;

  /** srt grants writing these if they exist, and no setting stops it. */
  private static final List<Path> SRT_TEMPORARY =
      List.of(Path.of("/tmp/claude"), Path.of("/private/tmp/claude"));

  /** srt makes the private /tmp in memory, as large as half of the machine's. */
  private static final long TMP_BYTES = 512L << 20;

  private static final Path SSH_SETTINGS = Path.of("/etc/ssh/ssh_config.d");

  private final WrapRequest request;
  private final FileRules files;
  private final Installation installed;
  private final HostLauncher launcher;
  private final Invocation srt;
  private final StandIns standIns;
  private final LauncherScript script;
  private final Map<Path, String> needed = new LinkedHashMap<>();
  private final LinuxLayout layout;

  LinuxRenderer(WrapRequest request) throws FenceException {
    this.request = request;
    files = request.files();
    installed = new Installation(request.mechanism());
    launcher = HostLauncher.of(request.mechanism());
    srt = new Invocation(request, installed);
    script = new LauncherScript(request, launcher.path());
    standIns = new StandIns(request);
    for (Region region : files.regions()) {
      Path hidden = region.path();
      standIns.of(hidden).ifPresent(file -> needed.put(file, "shown in place of " + hidden));
    }
    needed.put(srt.folder, "srt's sockets");
    needed.put(launcher.path(), "the launcher");
    needed.put(installed.seccompHelper(), "srt runs it inside");
    needed.put(installed.program("bash"), "srt runs it inside");
    needed.put(installed.program("socat"), "srt runs it inside");
    if (OwnProxy.isUsed(request)) {
      needed.put(installed.javaAgent(), "gives a JVM the password of srt's proxy");
    }
    layout = LinuxLayout.of(request, needed.keySet());
  }

  Wrapping render() throws FenceException {
    GeneratedFile settings = layout.settings.toFile(request, Optional.of(installed));
    addMounts();
    layout.plan.covers().forEach(script::verifyCovered);
    // srt silently drops a grant that has gone or has become a symlink.
    layout.settings.allowWrite.forEach(script::verifyBound);
    layout.settings.allowRead.forEach(script::verifyBound);
    refuseTakenPorts();
    script.ownLoopback();
    script.relayTo(Integer.toString(HTTP_PORT));
    addLandlock(launcher.landlock());
    // srt's own filter allows vsock, datagram pairs and keyrings, and in 0.0.79 user namespaces.
    script.seccomp(
        RefusedCalls.program(
            /* allowsUnixSockets= */ false, /* hasOwnIpc= */ false, launcher.root()));
    OwnProxy.inherited(request).forEach(script::inherit);
    new LimitRenderer(request, script).onHost();
    script.memoryFolder(MountPlan.DEV);

    List<String> argv = srt.argv(List.of(), settings, script.viaChannel());
    Wrapping.Builder wrapping =
        srt.complete(script.outside(argv, command -> srt.environment()), settings);
    standIns.files().forEach(wrapping::file);
    describe(wrapping);
    return wrapping.build();
  }

  /** Has the launcher make the changes to srt's mounts that its settings cannot express. */
  private void addMounts() {
    MountPlan plan = layout.plan;
    if (plan.isPrivate(MountPlan.TMP) && layout.settings.denyRead.contains(MountPlan.TMP)) {
      script.shrink(MountPlan.TMP, TMP_BYTES);
      script.memoryFolder(MountPlan.TMP);
    }
    SharedMemory.size(request).ifPresent(bytes -> script.shrink(SharedMemory.FOLDER, bytes));
    plan.emptyDirectory().ifPresent(script::makeFolder);
    plan.links().forEach(script::makeLink);
    for (MountPlan.Cover cover : plan.covers()) {
      standIns.of(cover.path()).ifPresent(file -> script.bind(file, cover.path()));
    }
    files.pinnedLinks().forEach(script::pinLink);
    for (Path folder : SRT_TEMPORARY) {
      if (files.access(folder) == Access.NONE) {
        script.hide(folder);
      } else if (files.access(folder) == Access.READ) {
        script.seal(folder);
      }
    }
    // srt hides a folder under an empty one that is writable, so writes there would be lost.
    for (Mount mount : plan.mounts()) {
      boolean hides =
          mount.kind() == MountPlan.Kind.MASK || mount.kind() == MountPlan.Kind.SCAFFOLD;
      if (hides && LinuxLayout.isFolder(mount)) {
        script.seal(mount.path());
      }
    }
    if (!layout.settings.allowWrite.contains(SSH_SETTINGS)) {
      script.seal(SSH_SETTINGS);
    }
    if (launcher.root()) {
      // Even without capabilities, root could write the kernel's settings or chmod /dev/null.
      MountPlan.DEVICES.forEach(script::seal);
      script.seal(MountPlan.PROC);
    }
  }

  /** A read-only mount stops neither a write to a FIFO nor reopening standard input to write. */
  private void addLandlock(LandlockAbi abi) {
    if (!abi.isUsable()) {
      return;
    }
    LandlockRules rules = new LandlockRules(abi, abi.toWriteFilesAndMove(), false, false);
    for (Mount mount : layout.plan.mounts()) {
      if (mount.kind() == MountPlan.Kind.WRITABLE) {
        rules.allowWrite(mount.path(), LinuxLayout.isFolder(mount), true);
      } else if (mount.kind() == MountPlan.Kind.PRIVATE) {
        rules.allowWrite(mount.path(), !mount.path().equals(MountPlan.PROC), true);
      }
    }
    script.landlock(rules);
  }

  private void refuseTakenPorts() throws FenceException {
    for (Relay relay : request.relays()) {
      int port = relay.listener().getPort();
      if (port == HTTP_PORT || port == SOCKS_PORT) {
        throw new FenceException(
            FenceException.PROXY_FAILED,
            "srt uses port %d inside, so it cannot carry %s there."
                .formatted(port, relay.tunnel().orElseThrow()),
            "Move that server to another port, or choose another backend.");
      }
    }
  }

  private void describe(Wrapping.Builder wrapping) {
    layout.plan.describePrivateFolders(wrapping);
    if (files.access(MountPlan.TMP) == Access.READ
        && !layout.settings.denyRead.contains(MountPlan.TMP)) {
      wrapping.warning("/tmp is the host's, and cannot be written.");
    }
    needed.forEach(
        (path, reason) -> {
          if (layout.settings.allowRead.contains(path)) {
            wrapping.backendRule(PathRule.of(Kind.ALLOW_READ, path, reason));
          }
        });
    wrapping.backendRule(PathRule.of(Kind.DENY_READ, SSH_SETTINGS, "srt hides it"));
    for (Path folder : SRT_TEMPORARY) {
      if (files.access(folder) != Access.WRITE) {
        wrapping.backendRule(PathRule.of(Kind.DENY_WRITE, folder, "srt would grant it"));
      }
    }
    if (!launcher.landlock().isUsable()) {
      wrapping.warning(MountPlan.NO_LANDLOCK);
    }
  }
}
