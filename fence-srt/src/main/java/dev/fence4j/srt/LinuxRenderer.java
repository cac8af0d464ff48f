package dev.fence4j.srt;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.launcher.CommandScript;
import dev.fence4j.launcher.HostLauncher;
import dev.fence4j.launcher.MountNotes;
import dev.fence4j.launcher.MountTable;
import dev.fence4j.launcher.StandIns;
import dev.fence4j.launcher.Words;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.Relay;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Renders one launch as {@code launcher watch -- node srt -- launcher receive}. srt sees only the
 * launcher's name: the command, its variables and its streams are handed down past it.
 */
final class LinuxRenderer {
  /** Where srt's socat listens inside. */
  private static final int HTTP_PORT = 3128;

  private static final int SOCKS_PORT = 1080;

  /** The descriptors that {@code watch} hands down: one for each of its options, from 4. */
  private static final int SCRIPT_FD = 6;

  private static final int HOST_ROOT_FD = 7;

  /** srt grants writing these if they exist, and no setting stops it. */
  private static final List<Path> SRT_TEMPORARY =
      List.of(Path.of("/tmp/claude"), Path.of("/private/tmp/claude"));

  private static final Path SSH_SETTINGS = Path.of("/etc/ssh/ssh_config.d");

  private final WrapRequest request;
  private final FileRules files;
  private final Installation installed;
  private final HostLauncher launcher;
  private final Invocation srt;
  private final Map<Path, GeneratedFile> standIns;
  private final Map<Path, String> needed = new LinkedHashMap<>();
  private final LinuxLayout layout;

  private LinuxRenderer(WrapRequest request) throws FenceException {
    this.request = request;
    files = request.files();
    installed = new Installation(request.mechanism());
    launcher = HostLauncher.of(request.mechanism());
    srt = new Invocation(request, installed);
    standIns = new StandIns(request).byHiddenPath();
    standIns.forEach((hidden, file) -> needed.put(file.path(), "shown in place of " + hidden));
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

  static Wrapping render(WrapRequest request) throws FenceException {
    return new LinuxRenderer(request).render();
  }

  private Wrapping render() throws FenceException {
    GeneratedFile settings = layout.settings.toFile(request, Optional.of(installed));
    GeneratedFile script = script();
    Words words = fittings();
    GeneratedFile fittings =
        GeneratedFile.of(
            request.folder().resolve("launcher-fittings"),
            words.toBytes(request.charset()),
            words::toString);
    List<String> argv =
        Invocation.words(
            List.of(launcher.path(), "watch"),
            List.of("--control", srt.control, "--lock", request.ownerLock()),
            List.of("--script", script.path(), "--refer", MountTable.ROOT),
            List.of("--fittings", fittings.path(), "--"),
            srt.argv(List.of(), settings, List.of(launcher.path(), "receive", SCRIPT_FD)));
    Wrapping.Builder wrapping = srt.wrapping(argv, settings).file(fittings).file(script);
    standIns.values().forEach(wrapping::file);
    describe(wrapping);
    return wrapping.build();
  }

  /** What srt's settings cannot say. The launcher does it to srt's mounts, from outside. */
  private Words fittings() {
    Words fittings = new Words();
    if (layout.isOutOfView(request.directory())) {
      fittings.add("make-folder", request.directory());
    }
    files
        .links()
        .forEach(
            (link, text) -> {
              if (layout.isOutOfView(link) && !LinuxLayout.isPrivate(link)) {
                fittings.add("make-link", text, link);
              }
            });
    standIns.forEach(
        (hidden, file) -> {
          if (layout.guarded.containsKey(hidden)) {
            fittings.add("show", file.path(), hidden);
          }
        });
    for (Path link : files.pinnedLinks()) {
      fittings.add("pin", link);
    }
    for (Path folder : SRT_TEMPORARY) {
      if (files.access(folder) != Access.WRITE) {
        fittings.add(files.access(folder) == Access.NONE ? "hide" : "seal", folder);
      }
    }
    List<Path> sealed = new ArrayList<>(layout.scaffolds);
    if (!layout.settings.allowWrite.contains(SSH_SETTINGS)) {
      sealed.add(SSH_SETTINGS);
    }
    if (launcher.root()) {
      // Root needs no capability to chmod /dev/null for everyone, or to write the kernel's files.
      sealed.addAll(MountTable.DEVICES);
      sealed.add(MountTable.PROC);
    }
    sealed.forEach(path -> fittings.add("seal", path));
    return fittings.add("done");
  }

  private GeneratedFile script() throws FenceException {
    Words script = new Words();
    layout.guarded.forEach((path, kind) -> script.add("guard", kind, path));
    // srt drops a grant without a word if it has gone, or has become a symlink.
    for (Set<Path> grants : List.of(layout.settings.allowWrite, layout.settings.allowRead)) {
      grants.forEach(path -> script.add("expect-mount", HOST_ROOT_FD, path));
    }
    script.add("close", HOST_ROOT_FD);
    refuseTakenPorts();
    CommandScript.addRelays(script, request, Integer.toString(HTTP_PORT));
    Hardening.addLandlock(script, launcher.landlock(), layout);
    Hardening.addSeccomp(script);
    OwnProxy.inherited(request).forEach(name -> script.add("inherit", name));
    if (request.terminal()) {
      // srt has taken the terminal away, so there is nothing to keep by staying in its session.
      script.add("new-session");
    }
    return CommandScript.finish(script, request, launcher.path(), srt.environment());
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
    for (Path folder : List.of(MountTable.DEV, MountTable.PROC)) {
      wrapping.backendRule(MountNotes.privateFolder(folder));
    }
    if (layout.privateTmp && !layout.scaffolds.contains(MountTable.TMP)) {
      wrapping.backendRule(MountNotes.privateFolder(MountTable.TMP));
    } else if (!layout.privateTmp && files.access(MountTable.TMP) == Access.READ) {
      wrapping.warning("/tmp is the host's, and cannot be written.");
    }
    if (layout.privateTmp && request.directory().equals(MountTable.TMP)) {
      wrapping.warning(MountNotes.STARTS_IN_PRIVATE_TMP);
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
      wrapping.warning(MountNotes.NO_LANDLOCK);
    }
  }
}
