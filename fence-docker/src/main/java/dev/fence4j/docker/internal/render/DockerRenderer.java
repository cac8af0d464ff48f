package dev.fence4j.docker.internal.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.docker.internal.container.Installation;
import dev.fence4j.docker.internal.container.Mount;
import dev.fence4j.docker.internal.container.RunSpec;
import dev.fence4j.docker.internal.engine.Client;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.docker.internal.image.Image;
import dev.fence4j.docker.internal.settings.ExtraFlag;
import dev.fence4j.docker.internal.settings.Settings;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.launcher.container.ContainerVariables;
import dev.fence4j.launcher.container.ImagePaths;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.kernel.RefusedCalls;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.plan.MountPlan.Cover;
import dev.fence4j.launcher.plan.SharedMemory;
import dev.fence4j.launcher.script.LandlockRules;
import dev.fence4j.launcher.script.LauncherScript;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.Companion;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.Region;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Renders one launch as {@code launcher outside docker run ... launcher inside}. If the engine
 * shares no sockets with the host, there is no {@code outside}.
 */
public final class DockerRenderer {
  private static final String NO_IMAGE = "<no image>";

  /**
   * Sets unlikely detach keys. With the default, the client holds back each Ctrl-P, and Ctrl-P
   * Ctrl-Q detaches.
   */
  private static final List<String> TERMINAL =
      List.of("--interactive", "--tty", "--detach-keys=ctrl-^,ctrl-_,ctrl-^,ctrl-_");

  /**
   * Records in the report file that it was started, and drops --tty if there is no terminal, where
   * the client would fail.
   */
  private static final String SPAWN =
      """
      echo > "$0" || exit 125
      [ -t 0 ] && [ -t 1 ] || for word; do shift; [ "$word" = --tty ] || set -- "$@" "$word"; done
      exec "$@"\
      """;

  private final WrapRequest request;
  private final Settings settings;
  private final HostFacts facts;
  private final Installation installed;
  private final Client client;
  private final LauncherScript script;
  private final Layout layout = new Layout();
  private final List<ExtraFlag> flags;

  public DockerRenderer(WrapRequest request, Settings settings, HostFacts facts) {
    this.request = request;
    this.settings = settings;
    this.facts = facts;
    installed = Installation.of(request.mechanism());
    client = settings.engine().client(installed.docker());
    script = new LauncherScript(request, installed.launcher());
    flags = EngineLimits.render(request, settings.flags(), script, layout);
  }

  public Wrapping render() throws FenceException {
    new PolicyMounts(request, facts, layout).add(installed.launcher());
    new OwnMounts(request, settings, facts, layout).add();
    facts.mounts().seal(layout);
    checkEngineIsHidden();
    script.relayToProxySocket();
    if (installed.sharesSockets()) {
      closeHostSockets(installed.landlock());
    }
    Wrapping.Builder wrapping = installed.linked() ? viaSocket() : viaFiles();
    wrapping.diagnosis(Remedies::forFailure);
    if (settings.persistent().isPresent()) {
      wrapping.companion(
          observer -> {
            settings.persistent().get().create();
            return () -> {};
          });
    }
    addWarnings();
    layout.files.forEach(wrapping::file);
    layout.mounts.values().forEach(mount -> wrapping.backendRule(mount.rule()));
    layout.warnings.forEach(wrapping::warning);
    return wrapping.build();
  }

  /**
   * Docker Desktop lets a container reach the engine's socket through a mount, though no other
   * socket.
   */
  private void checkEngineIsHidden() throws FenceException {
    Optional<Path> exposed = installed.engineSocket().filter(layout::showsHost);
    if (exposed.isPresent() && !installed.sharesSockets()) {
      throw Remedies.badPath(
          "The container would see the engine's socket, " + Text.quoted(exposed.get()) + ".",
          "Deny reading its folder.");
    }
  }

  /**
   * Closes the host's Unix sockets, which accept connections even through a read-only mount, on top
   * of the engine's own seccomp profile.
   */
  private void closeHostSockets(LandlockAbi abi) {
    if (abi.isUsable()) {
      // Allow writes only under the container's root. A file given as input is outside it,
      // and could otherwise be opened again, for writing, through /proc.
      LandlockRules rules = new LandlockRules(abi, abi.toWriteFilesAndMove(), false, true);
      rules.allowWrite(MountPlan.ROOT, true, true);
      script.landlock(rules);
    }
    // An engine may have no profile, and older ones allow vsock, which no network mode closes.
    script.seccomp(
        RefusedCalls.program(
            abi.scopesUnixSockets(), /* hasOwnIpc= */ true, facts.user().uid() == 0));
  }

  private Map<String, String> environment(WrapRequest command) {
    return ContainerVariables.of(command, layout.variables);
  }

  private Wrapping.Builder viaSocket() throws FenceException {
    List<Companion> makers = ScratchFolders.putOnDisk(request, layout, facts.user().uid() == 0);
    script.memoryFolder(SharedMemory.FOLDER);
    addChecks();
    if (!request.openNetwork()) {
      script.ownLoopback();
    }
    Path socket = request.folder().resolve("link");
    Path mounted = mountOwn(socket, false, "the launcher's socket, which takes one connection");
    List<String> streamFlags = request.terminal() ? TERMINAL : List.of();
    // The launcher removes its socket once it has seen the container removed.
    Wrapping.Builder wrapping =
        script
            .outside(dockerRun(streamFlags, script.viaSocket(socket, mounted)), this::environment)
            .companion(removal(() -> Files.exists(socket, LinkOption.NOFOLLOW_LINKS)));
    makers.forEach(wrapping::companion);
    return wrapping;
  }

  private Wrapping.Builder viaFiles() throws FenceException {
    Path report = request.folder().resolve("report");
    layout.files.add(GeneratedFile.text(report, ""));
    List<String> inside =
        script.viaFiles(
            mountOwn(report, true, "where the launcher notes the start"),
            mountOwn(script.path(), false, "the launcher's script"));
    List<String> argv = new ArrayList<>(List.of("/bin/sh", "-c", SPAWN, report.toString()));
    argv.addAll(dockerRun(request.terminal() ? TERMINAL : List.of("--interactive"), inside));
    Wrapping.Builder wrapping = Wrapping.builder(argv);
    script.describedLimits().forEach(wrapping::limit);
    return wrapping
        .file(script.finish(environment(request)))
        .reportFile(report)
        .companion(observer -> () -> checkStarted(report))
        .companion(removal(() -> Files.size(report) > 0));
  }

  /** Tells the engine's failure from a command that exits with 125, as both give that status. */
  private static void checkStarted(Path report) throws IOException {
    byte[] head;
    try (InputStream in = Files.newInputStream(report)) {
      head = in.readNBytes(4_096);
    }
    String said = new String(head, UTF_8);
    if (!said.isEmpty() && !said.contains("\0")) {
      throw Remedies.forFailure(
          "the command never started, so the exit status is not its own. "
              + (said.isBlank() ? "Standard error has the reason." : said.strip()));
    }
  }

  private Companion removal(Waits.Condition mayRemain) {
    return observer -> client.watch(RunSpec.nameOf(request.launchId()), mayRemain);
  }

  private Path mountOwn(Path file, boolean writable, String reason) {
    Path target = ImagePaths.OWN.resolve(String.valueOf(file.getFileName()));
    layout.put(Mount.bind(file, target, writable, reason));
    return target;
  }

  private List<String> dockerRun(List<String> streamFlags, List<String> command)
      throws FenceException {
    RunSpec spec =
        new RunSpec(
            request.launchId(),
            facts.image().map(Image::tag).orElse(NO_IMAGE),
            facts.user(),
            request.openNetwork(),
            streamFlags,
            Optional.of(request.directory()),
            List.copyOf(layout.mounts.values()),
            flags,
            command);
    return client.argv(spec.arguments());
  }

  /** Uses the final mounts, since worktrees and nested file systems change the plan's. */
  private void addChecks() {
    for (Mount mount : layout.mounts.values()) {
      Path path = mount.target();
      mount.source().ifPresent(source -> script.verifySame(path, source));
      Optional<Mount> above = layout.above(path).filter(Mount::showsHost);
      if (above.isPresent() && !mount.effect().isGrant()) {
        boolean required = above.get().writable() && request.files().access(path) != Access.WRITE;
        script.verifyCovered(new Cover(path, mount.effect() == PathRule.Kind.DENY_READ, required));
      }
    }
    for (Region region : request.files().regions()) {
      if (region.access() == Access.NONE && layout.showsHost(region.path())) {
        script.verifyCovered(new Cover(region.path(), true, false));
      }
    }
  }

  private void addWarnings() {
    Optional<String> stale = facts.image().filter(Image::stale).map(Image::tag);
    stale.ifPresent(
        tag -> layout.warnings.add("The Dockerfile has changed since " + tag + " was built."));
    if (!installed.allowsOwnSockets()) {
      layout.warnings.add(
          "All Unix sockets are refused, the child's own too, so JVM attach will fail: the engine's"
              + " kernel cannot tell them from the host's.");
    }
    if (!installed.limitsTasks()) {
      layout.warnings.add("This engine cannot limit the number of processes.");
    }
    if (request.openNetwork() && !installed.linked()) {
      layout.warnings.add(
          "All network is that of the engine's machine, so localhost may not be this one. Docker"
              + " Desktop shares it from 4.34, with \"Enable host networking\" in its settings.");
    } else if (request.openNetwork() && installed.rootless()) {
      layout.warnings.add("Before 29.5, localhost in a rootless engine is not this machine's.");
    }
    if (!installed.linked()) {
      layout.warnings.add(
          "With this engine, a denied file that the host replaces during the launch may be open.");
    }
  }
}
