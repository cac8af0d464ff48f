package dev.fence4j.docker.internal.container;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.engine.Client;
import dev.fence4j.docker.internal.engine.ClientConfig;
import dev.fence4j.docker.internal.engine.Ownership;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.docker.internal.settings.Settings;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.HostLauncher;
import dev.fence4j.launcher.Launcher;
import dev.fence4j.launcher.container.HostGit;
import dev.fence4j.launcher.container.ImagePaths;
import dev.fence4j.launcher.container.User;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.kernel.Sysctl;
import dev.fence4j.launcher.limits.LimitSupport;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Mechanism;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * What this machine and its engine offer.
 *
 * @param landlock of the engine's kernel, as a container may use it
 * @param yama whether that kernel keeps a process from tracing its ancestors
 * @param sharesSockets whether a container can reach a Unix socket of the host's through a mount
 * @param linked whether the launcher also runs on the host, where it controls the container through
 *     a socket
 */
public record Installation(
    Path docker,
    Path launcher,
    Optional<Path> git,
    Optional<Path> engineSocket,
    LandlockAbi landlock,
    boolean yama,
    boolean rootless,
    boolean limitsTasks,
    boolean limitsMemory,
    boolean limitsSwap,
    boolean limitsCpus,
    int cores,
    boolean sharesSockets,
    boolean linked) {
  private static final List<String> TESTED = List.of("20.10.24");
  private static final String MOST_CORES = "9999";

  /** The trial runs this on the host too, where a Linux program may not run. */
  private static final String PORTABLE_PROBE =
      """
      if [ -e /proc/self/ns/pid ]; then exec "$0" dial "$@"; fi
      exec bash -c ': </dev/tcp/$1/$2' probe "$@"
      """;

  /** What {@link #find} recorded, or defaults for a plan on a machine without the backend. */
  public static Installation of(Mechanism found) {
    boolean sharesSockets = found.fact("shares-sockets").map(Boolean::parseBoolean).orElse(true);
    HostLauncher launcher = HostLauncher.of(found);
    return new Installation(
        Path.of(found.fact("docker").orElse("/usr/bin/docker")),
        launcher.path(),
        HostGit.of(found),
        found.fact("endpoint").flatMap(ClientConfig::socketOf),
        launcher.landlock(),
        found.fact("yama").map(Boolean::parseBoolean).orElse(false),
        found.fact("rootless").map(Boolean::parseBoolean).orElse(false),
        found.fact("limits-tasks").map(Boolean::parseBoolean).orElse(true),
        found.fact("limits-memory").map(Boolean::parseBoolean).orElse(true),
        found.fact("limits-swap").map(Boolean::parseBoolean).orElse(true),
        found.fact("limits-cpus").map(Boolean::parseBoolean).orElse(true),
        Integer.parseInt(found.fact("cores").orElse(MOST_CORES)),
        sharesSockets,
        sharesSockets && OperatingSystem.LINUX.isCurrent());
  }

  /** The rules do not bind the container's init, so they hold only if the child cannot trace it. */
  public boolean closesHostSockets() {
    return !sharesSockets || landlock.isUsable() || yama;
  }

  public boolean allowsOwnSockets() {
    return !sharesSockets || landlock.scopesUnixSockets();
  }

  public static Mechanism find(CheckRequest request, Settings settings) throws FenceException {
    String image = settings.imageToRun().orElseThrow(Remedies::noImageNamed).tag();
    ClientConfig engine = settings.engine();
    Path docker = engine.program().or(() -> request.find("docker")).orElseThrow(Remedies::noClient);
    request.admit(docker);
    if (docker.toString().contains("=")) {
      throw Remedies.badPath(
          "The path of " + Text.quoted(docker) + " holds =, which env takes for a variable.",
          "Link to it from another folder.");
    }
    // Not the real path: with snap and OrbStack, docker links to a program that checks its name.
    Client client = engine.client(docker);
    Path launcher = Launcher.install(request);

    // Both Podman's own client and its socket give this name, and only in the plain answer.
    if (client.call(List.of("version")).out().contains("Podman Engine")) {
      throw Remedies.podman(docker);
    }
    // Asked before info, because older clients' info does not say that the engine is out of reach.
    String release = client.ask("version", "--format", "{{.Server.Version}}");
    String version = Text.printable(release.replaceFirst("\\+.*", ""));
    EngineInfo info = EngineInfo.ask(client);
    info.require(settings.flags());
    List<String> askEndpoint =
        List.of("context", "inspect", "--format", "{{.Endpoints.docker.Host}}");
    Mechanism found =
        LimitSupport.findWatcher(Mechanism.ABSENT)
            .withVersion(version, TESTED)
            .withFact("docker", docker.toString())
            .withFact("launcher", launcher.toString())
            .withFact("rootless", Boolean.toString(info.rootless()))
            .withFact("limits-tasks", Boolean.toString(info.limitsTasks()))
            .withFact("limits-memory", Boolean.toString(info.limitsMemory()))
            .withFact("limits-swap", Boolean.toString(info.limitsSwap()))
            .withFact("limits-cpus", Boolean.toString(info.limitsCpus()))
            .withFact("cores", info.cores().orElse(MOST_CORES))
            .withFact(Mechanism.LIMITS, "the engine")
            .withFact("endpoint", client.call(askEndpoint).out())
            .withConnectProbe(
                OperatingSystem.LINUX.isCurrent()
                    ? List.of(launcher.toString(), "dial")
                    : List.of("/bin/sh", "-c", PORTABLE_PROBE, launcher.toString()));
    found = HostGit.find(request, found);
    try {
      Ownership.reap(client);
    } catch (IOException e) {
      Log.warn("Could not remove a crashed host's containers: " + e);
    }
    try {
      return probe(found, client, image, request.programFolder());
    } catch (FenceException e) {
      throw e;
    } catch (IOException e) {
      throw new FenceException(
          FenceException.STATE_FOLDER,
          "Cannot make a socket in Fence's folder: " + Text.printable(e.toString()),
          "Set FENCE_STATE_FOLDER to a short path with room in it.",
          e);
    }
  }

  /** Learns whether the engine shares sockets, by connecting to one from a container. */
  private static Mechanism probe(Mechanism found, Client client, String image, Path folder)
      throws IOException {
    Installation known = of(found);
    String id = "probe-" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    Path socket = folder.resolve(id);
    Path inside = ImagePaths.OWN.resolve("socket");
    Mount launcher = Mount.bind(known.launcher(), known.launcher(), false, "the launcher");
    try (Closeable removal = () -> Files.deleteIfExists(socket);
        ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      listener.bind(UnixDomainSocketAddress.of(socket)).configureBlocking(false);
      User user = User.owning(socket, known.rootless());
      List<String> command = List.of(known.launcher().toString(), "probe", inside.toString());
      List<Mount> mounts = List.of(launcher, Mount.bind(socket, inside, false, "a socket"));
      Client.Reply reply =
          client.call(RunSpec.closed(id, image, user, mounts, command).arguments());
      if (reply.status() != 0) {
        // Some engines refuse to mount a socket at all. Any other fault shows again without it.
        reply =
            client.call(
                RunSpec.closed(id + "-2", image, user, List.of(launcher), command).arguments());
      }
      if (reply.status() != 0 || !reply.out().matches("[0-9]{1,4} [0-9]+")) {
        throw Remedies.forFailure(reply.err().isEmpty() ? "a container did not run" : reply.err());
      }
      try (SocketChannel peer = listener.accept()) {
        return found
            .withFact("landlock", reply.out().split(" ", 2)[0])
            // On Linux, an engine that shares sockets shares the kernel too.
            .withFact("yama", Boolean.toString(Sysctl.ptraceScope() > 0))
            .withFact("shares-sockets", Boolean.toString(peer != null));
      }
    }
  }
}
