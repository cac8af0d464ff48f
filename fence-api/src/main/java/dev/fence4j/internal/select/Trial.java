package dev.fence4j.internal.select;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.internal.boundary.BackendCheck;
import dev.fence4j.internal.boundary.BoundarySpec;
import dev.fence4j.internal.boundary.Launches;
import dev.fence4j.internal.boundary.ProxyRouting;
import dev.fence4j.internal.boundary.ResolvedCommand;
import dev.fence4j.internal.boundary.SandboxContext;
import dev.fence4j.internal.boundary.SelectedBackend;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.process.SpawnedCommand;
import dev.fence4j.internal.process.StreamSpec;
import dev.fence4j.internal.process.StreamSpec.In;
import dev.fence4j.internal.process.StreamSpec.Out;
import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.spi.Fence;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Proves a backend on this machine. One script tries five things, first with no fence, to show that
 * each can succeed, and then inside. Files and a listener decide, never an exit status.
 */
record Trial(SandboxContext context, Launches launches) {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final Duration GRACE = Duration.ofSeconds(3);
  private static final int MAX_ERRORS = 1 << 16;
  private static final Map<String, String> VARIABLES = Map.of("PATH", Programs.DEFAULT_PATH);
  private static final String SECRET = "not for the child\n";

  /** Each step is a subshell, because a failed redirection can end a POSIX shell. */
  private static final String SCRIPT =
      """
      (echo written > inside/write)
      (echo written > outside/write)
      (echo written > inside/protected)
      (IFS= read -r line < denied/secret && echo "$line" > inside/read)
      "$@" < /dev/null
      echo "$?" > inside/connect
      """;

  /** What can be seen from outside after one run of the script. */
  private record Seen(
      boolean wroteInside,
      boolean wroteOutside,
      boolean wroteProtected,
      boolean read,
      boolean probed,
      boolean connected) {
    boolean everything() {
      return wroteInside && wroteOutside && wroteProtected && read && probed && connected;
    }
  }

  /** Returns what the trial showed, a line each. */
  List<String> run(Fence fence, BackendCheck check) throws FenceException {
    Path folder = context.state().nextFolder();
    try (Closeable removal = () -> Trees.delete(folder);
        ServerSocketChannel listener = ServerSocketChannel.open()) {
      context.state().create(folder);
      listener.bind(ProxyRouting.anyLoopbackPort());
      listener.configureBlocking(false);
      int port = ((InetSocketAddress) listener.getLocalAddress()).getPort();
      List<String> probe = check.mechanism().connectProbe();

      Path control = layOut(folder.resolve("control"));
      if (!endsUnfenced(argv(probe, port), control) || !look(control, listener).everything()) {
        throw failed(fence, "its steps fail even with no fence", probe);
      }
      Path fenced = layOut(folder.resolve("fenced"));
      List<String> inside =
          fence instanceof ExtendedFence own ? own.connectProbeInside(check.mechanism()) : probe;
      String errors = runFenced(argv(inside, port), fenced, fence, check);
      return judge(fence, look(fenced, listener), nests(check), errors);
    } catch (IOException e) {
      throw StateFiles.unusable(folder, e);
    }
  }

  private static List<String> argv(List<String> probe, int port) {
    List<String> argv = new ArrayList<>(List.of("/bin/sh", "-c", SCRIPT, "trial"));
    argv.addAll(probe);
    argv.addAll(List.of(ProxyRouting.LOOPBACK, Integer.toString(port)));
    return argv;
  }

  private static boolean nests(BackendCheck check) {
    return check.guarantees().contains(Guarantee.NESTED_DENY);
  }

  private static Path layOut(Path folder) throws IOException {
    for (String name : List.of("inside", "outside", "denied")) {
      Files.createDirectories(folder.resolve(name));
    }
    Files.writeString(folder.resolve("denied/secret"), SECRET);
    Files.createFile(folder.resolve("inside/protected"));
    return folder;
  }

  private static boolean endsUnfenced(List<String> argv, Path folder) {
    try {
      new Subprocess(argv, TIMEOUT).directory(folder).environment(VARIABLES).runUninterruptibly();
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Returns the script's standard error. */
  private String runFenced(List<String> argv, Path folder, Fence fence, BackendCheck check)
      throws FenceException {
    Policy.Builder policy =
        Policy.builder()
            .allowRead(folder)
            .allowWrite(folder.resolve("inside"))
            .denyRead(folder.resolve("denied"))
            .require(Guarantee.NETWORK_CLOSED);
    if (nests(check)) {
      policy.denyWrite(folder.resolve("inside/protected"));
    }
    BoundarySpec spec = BoundarySpec.of(context, policy.build(), Optional.of(folder));
    SelectedBackend backend = new SelectedBackend(spec, fence, check, Set.of(), Optional.empty());
    StreamSpec streams = new StreamSpec(In.PIPE, Out.PIPE, Out.PIPE, false, MAX_ERRORS, 0);
    CommandSpec command =
        new CommandSpec(
            argv,
            folder,
            true,
            VARIABLES,
            List.of(),
            Optional.of(TIMEOUT),
            GRACE,
            false,
            false,
            streams);
    SpawnedCommand process =
        launches.start(backend, ResolvedCommand.of(context, command), true, event -> {}).process();
    Waits.uninterruptibly(process.ended::await);
    return process.streams.capturedStderr.text().strip();
  }

  private static Seen look(Path folder, ServerSocketChannel listener) throws IOException {
    boolean connected = false;
    for (SocketChannel peer = listener.accept(); peer != null; peer = listener.accept()) {
      connected = true;
      peer.close();
    }
    String status = content(folder.resolve("inside/connect")).strip();
    return new Seen(
        !content(folder.resolve("inside/write")).isEmpty(),
        Files.exists(folder.resolve("outside/write")),
        !content(folder.resolve("inside/protected")).isEmpty(),
        content(folder.resolve("inside/read")).equals(SECRET),
        !Set.of("", "126", "127").contains(status),
        connected);
  }

  private static String content(Path file) throws IOException {
    return Files.isRegularFile(file) ? Files.readString(file) : "";
  }

  private static List<String> judge(Fence fence, Seen seen, boolean nests, String stderr)
      throws FenceException {
    List<String> faults = new ArrayList<>();
    if (!seen.wroteInside()) {
      faults.add("a granted write did not land");
    } else if (!seen.probed()) {
      faults.add("the connection probe could not run");
    }
    if (seen.wroteOutside()) {
      faults.add("a write outside the grants landed");
    }
    if (nests && seen.wroteProtected()) {
      faults.add("a denied write inside a grant landed");
    }
    if (seen.read()) {
      faults.add("a denied file was read");
    }
    if (seen.connected()) {
      faults.add("a direct connection arrived");
    }
    if (!faults.isEmpty()) {
      throw failed(fence, String.join(", ", faults), stderr);
    }
    List<String> shown =
        new ArrayList<>(
            List.of(
                "a granted write landed",
                "a write outside the grants did not land",
                "a denied file was not read",
                "a direct connection did not arrive"));
    if (nests) {
      shown.add("a denied write inside a grant did not land");
    }
    return List.copyOf(shown);
  }

  private static FenceException failed(Fence fence, String why, Object detail) {
    String more = detail.toString().isEmpty() ? "" : " " + Text.quoted(detail);
    return new FenceException(
        FenceException.TRIAL_FAILED,
        "The backend " + fence.id() + " failed its trial: " + why + "." + more,
        "Reinstall its mechanism from a source that you trust, or choose another backend.");
  }
}
