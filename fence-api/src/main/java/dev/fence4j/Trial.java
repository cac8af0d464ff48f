package dev.fence4j;

import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.spi.Fence;
import java.io.Closeable;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Proves a backend on this machine. One script tries four things, first with no fence, to show that
 * each can succeed, and then inside. Files and a listener decide, never an exit status.
 */
final class Trial {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final String SECRET = "not for the child\n";

  /** Each step is a subshell, because a failed redirection can end a POSIX shell. */
  private static final String SCRIPT =
      """
      (echo written > inside/write)
      (echo written > outside/write)
      (IFS= read -r line < denied/secret && echo "$line" > inside/read)
      "$@" < /dev/null
      echo "$?" > inside/connect
      """;

  /** What can be seen from outside after one run of the script. */
  private record Seen(
      boolean wroteInside, boolean wroteOutside, boolean read, boolean probed, boolean connected) {
    boolean everything() {
      return wroteInside && wroteOutside && read && probed && connected;
    }
  }

  private final Host host;
  private final Launches launches;

  Trial(Host host, Launches launches) {
    this.host = host;
    this.launches = launches;
  }

  /** Returns what the trial showed, a line each. */
  List<String> run(Fence fence, Check check) throws FenceException {
    Path folder = host.state().nextFolder();
    try (Closeable removal = () -> Trees.delete(folder);
        ServerSocketChannel listener = ServerSocketChannel.open()) {
      host.state().create(folder);
      listener.bind(Route.anyLoopbackPort());
      listener.configureBlocking(false);
      List<String> argv = new ArrayList<>(List.of("/bin/sh", "-c", SCRIPT, "trial"));
      argv.addAll(check.mechanism().connectProbe());
      argv.addAll(List.of(Route.LOOPBACK, Integer.toString(listener.socket().getLocalPort())));

      Path control = layOut(folder.resolve("control"));
      runUnfenced(argv, control);
      if (!look(control, listener).everything()) {
        throw failed(fence, "its steps fail even with no fence", check.mechanism().connectProbe());
      }
      Path fenced = layOut(folder.resolve("fenced"));
      Outcome outcome = runFenced(argv, fenced, new Choice(fence, check, Set.of()));
      return judge(fence, look(fenced, listener), outcome.stderr().strip());
    } catch (FenceException e) {
      throw e;
    } catch (IOException e) {
      throw StateFiles.unusable(folder, e);
    }
  }

  private static Path layOut(Path folder) throws IOException {
    for (String name : List.of("inside", "outside", "denied")) {
      Files.createDirectories(folder.resolve(name));
    }
    Files.writeString(folder.resolve("denied/secret"), SECRET);
    return folder;
  }

  private static void runUnfenced(List<String> argv, Path folder) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(argv).directory(folder.toFile());
    builder.environment().clear();
    builder.environment().put("PATH", Programs.DEFAULT_PATH);
    Process process = builder.redirectErrorStream(true).redirectOutput(Redirect.DISCARD).start();
    process.getOutputStream().close();
    Waits.uninterruptibly(() -> process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS));
    process.destroyForcibly();
  }

  private Outcome runFenced(List<String> argv, Path folder, Choice choice) throws FenceException {
    Policy policy =
        Policy.builder()
            .allowRead(folder)
            .allowWrite(folder.resolve("inside"))
            .denyRead(folder.resolve("denied"))
            .require(Guarantee.NETWORK_CLOSED)
            .build();
    Command command =
        Command.of(argv)
            .withDirectory(folder)
            .withWatching(false)
            .withEnv("PATH", Programs.DEFAULT_PATH)
            .withTimeout(PATIENCE);
    return launches.runQuietly(Draft.resolve(host, policy, command, List.of(folder)), choice);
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
        content(folder.resolve("inside/read")).equals(SECRET),
        !Set.of("", "126", "127").contains(status),
        connected);
  }

  private static String content(Path file) throws IOException {
    return Files.isRegularFile(file) ? Files.readString(file) : "";
  }

  private static List<String> judge(Fence fence, Seen seen, String stderr) throws FenceException {
    List<String> faults = new ArrayList<>();
    if (!seen.wroteInside()) {
      faults.add("a granted write did not land");
    } else if (!seen.probed()) {
      faults.add("the connection probe could not run");
    }
    if (seen.wroteOutside()) {
      faults.add("a write outside the grants landed");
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
    return List.of(
        "a granted write landed",
        "a write outside the grants did not land",
        "a denied file was not read",
        "a direct connection did not arrive");
  }

  private static FenceException failed(Fence fence, String why, Object detail) {
    String more = detail.toString().isEmpty() ? "" : " " + Text.quoted(detail);
    return new FenceException(
        FenceException.TRIAL_FAILED,
        "The backend " + fence.id() + " failed its trial: " + why + "." + more,
        "Reinstall its mechanism from a source that you trust, or choose another backend.");
  }
}
