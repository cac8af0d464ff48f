package dev.fence4j.launcher.script;

import dev.fence4j.Mode;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.host.ExtendedRequest.Purpose;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.launcher.kernel.RefusedCalls;
import dev.fence4j.launcher.plan.MountPlan.Cover;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.Relay;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import dev.fence4j.spi.Wrapping.CommandServer;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Writes one launch's script, and the launcher's arguments. The head of {@code script.c} says what
 * each directive does. Directives may be added in any order: each goes to its own section.
 */
public final class LauncherScript {
  /** As in {@code launcher.h}. */
  private static final int PROXY_FD = 8;

  private static final int WRAPPER_FILE_FD = 10;

  private final NulSeparatedFile descriptors = new NulSeparatedFile().add("descriptors");
  private final NulSeparatedFile mount = new NulSeparatedFile().add("mount");
  private final NulSeparatedFile verify = new NulSeparatedFile().add("verify");
  private final NulSeparatedFile restrict = new NulSeparatedFile().add("restrict");
  private final NulSeparatedFile broker = new NulSeparatedFile().add("broker");
  private final NulSeparatedFile command = new NulSeparatedFile().add("command");
  private final WrapRequest request;
  private final String launcher;
  private final Purpose purpose;
  private final List<String> limits = new ArrayList<>();
  private List<String> prefix = List.of();
  private boolean terminal;
  private boolean canServe = true;
  private boolean keepsEnvironment;
  private boolean hasOwnLoopback;

  public LauncherScript(WrapRequest request, Path launcher) {
    this.request = request;
    this.launcher = launcher.toString();
    terminal = request.terminal();
    purpose = ExtendedRequest.purposeOf(request);
  }

  /** Returns the argv of {@code inside} for a launch with no wrapper. */
  public List<String> direct() {
    return List.of(launcher, "inside");
  }

  /** Returns bwrap's argv. It reads its options from the file, and then runs {@code inside}. */
  public List<String> viaBubblewrap(Path bwrap, Path options) {
    descriptors.add("via-inheritance").add("wrapper-file", options);
    String fd = Integer.toString(WRAPPER_FILE_FD);
    return List.of(bwrap.toString(), "--args", fd, "--", launcher, "inside");
  }

  /** Returns the argv of {@code inside} behind srt, which takes the terminal away. */
  public List<String> viaChannel() {
    descriptors.add("via-channel");
    canServe = false;
    terminal = false;
    return List.of(launcher, "inside", "via-channel");
  }

  /** Returns the argv of {@code inside} in a container that has the socket mounted. */
  public List<String> viaSocket(Path socket, Path inContainer) {
    descriptors.add("via-socket", socket);
    command.add("under-init");
    keepsEnvironment = true;
    return List.of(launcher, "inside", "via-socket", inContainer.toString());
  }

  /** The same with no {@code outside}. Both paths are the container's. */
  public List<String> viaFiles(Path report, Path script) {
    command.add("under-init");
    keepsEnvironment = true;
    return List.of(launcher, "inside", "via-files", report.toString(), script.toString());
  }

  public void makeFolder(Path path) {
    mount.add("make-folder", path);
  }

  public void makeLink(Path link, Path text) {
    mount.add("make-link", text, link);
  }

  public void bind(Path source, Path path) {
    mount.add("bind", source, path);
  }

  public void pinLink(Path link) {
    mount.add("pin-link", link);
  }

  public void readOnly(Path mountPoint) {
    mount.add("read-only", mountPoint);
  }

  public void seal(Path path) {
    mount.add("seal", path);
  }

  public void hide(Path path) {
    mount.add("hide", path);
  }

  public void shrink(Path inMemory, long bytes) {
    mount.add("shrink", inMemory, bytes);
  }

  public void verifyBound(Path path) {
    verify.add("bound", path);
  }

  public void verifySame(Path path, Path source) {
    verify.add("same", path, source);
  }

  public void verifyCovered(Cover cover) {
    String verb = cover.required() ? "covered" : "covered-if-present";
    verify.add(verb, cover.path(), cover.hidden() ? "hidden" : "read-only");
  }

  /** Adds the request's relays, if its proxy listens on a Unix socket. */
  public void relayToProxySocket() {
    if (request.proxy().orElse(null) instanceof UnixDomainSocketAddress proxy) {
      descriptors.add("proxy", proxy.getPath());
      relayTo("/proc/self/fd/" + PROXY_FD);
    }
  }

  /** Adds the request's relays. The target is a socket's path or a loopback port. */
  public void relayTo(String target) {
    for (Relay relay : request.relays()) {
      InetSocketAddress listener = relay.listener();
      String verb = listener.getAddress() instanceof Inet6Address ? "relay-if-possible" : "relay";
      String address = listener.getAddress().getHostAddress();
      Optional<String> greeting = relay.tunnel().map(Endpoint::parse).map(Endpoint::connectRequest);
      restrict.add(verb, address, listener.getPort(), target, greeting.orElse(""));
    }
  }

  /**
   * Says that the boundary has a network namespace, into which a session's ports must be carried.
   */
  public void ownLoopback() {
    hasOwnLoopback = true;
  }

  /** Whether the launcher carries connections into its loopback, for which it makes IP sockets. */
  public boolean servesPorts() {
    return hasOwnLoopback && purpose != Purpose.LAUNCH;
  }

  public void landlock(LandlockRules rules) {
    rules.writeTo(restrict);
  }

  /** Confines the launcher and its broker. Call it before {@link #landlock}. */
  public void confineLauncher(LandlockRules rules, String seccomp) {
    rules.writeTo(restrict);
    restrict.add("confine-launcher").addHidden("seccomp-launcher", seccomp, "(refusals)");
  }

  /** Sets one of the broker's options, or adds a line to its table. */
  public void broker(BrokerDirective directive, Object... operands) {
    List<Object> words = new ArrayList<>(List.of(directive.verb));
    words.addAll(List.of(operands));
    broker.add(words.toArray());
  }

  /** Adds a program in hexadecimal. */
  public void seccomp(String program) {
    restrict.addHidden("seccomp", program, "(refusals)");
  }

  public void supervisor(Path socket) {
    descriptors.add("supervisor", socket);
  }

  /** Gives the broker the socket on which it asks about git's files, and its journal. */
  public void git(Path socket, Path journal) {
    descriptors.add("git", socket, journal);
  }

  public void seccompSupervised(String program) {
    restrict.addHidden("seccomp-supervised", program, "(refusals-and-traps)");
  }

  public void monitor() {
    restrict.add("monitor");
  }

  /** Adds one of the directives about limits. */
  public void limit(Object... directive) {
    restrict.add(directive);
  }

  /** Says that the files in this folder are the launch's own, and count as its memory. */
  public void memoryFolder(Path folder) {
    restrict.add("memory-folder", folder);
  }

  public void describeLimit(String line) {
    limits.add(line);
  }

  /** What {@link #describeLimit} added, for a wrapping that {@link #outside} does not make. */
  public List<String> describedLimits() {
    return List.copyOf(limits);
  }

  /** Puts a program that executes its arguments before the launcher. */
  public void runUnder(List<String> argv) {
    prefix = argv;
  }

  public void inherit(String variable) {
    command.add("inherit", variable);
  }

  public Path path() {
    return request.folder().resolve("launcher-script");
  }

  /**
   * Ends the script, and has {@code outside} run the wrapper.
   *
   * @param environment gives the variables of this request's command, and of any that joins later
   */
  public Wrapping.Builder outside(
      List<String> wrapper, Function<WrapRequest, Map<String, String>> environment) {
    descriptors.add("lock", request.ownerLock());
    Path ports = request.folder().resolve("ports");
    List<String> argv = new ArrayList<>(prefix);
    argv.addAll(List.of(launcher, "outside", path().toString()));
    argv.addAll(wrapper);
    Wrapping.Builder wrapping = controlled(argv);
    if (purpose != Purpose.LAUNCH) {
      descriptors.add("ports", ports);
      wrapping.portSocket(ports, hasOwnLoopback);
    }
    if (purpose != Purpose.SESSION || !canServe) {
      return wrapping.file(finish(environment.apply(request)));
    }
    Path socket = request.folder().resolve("commands");
    descriptors.add("session", socket);
    if (request.mode() == Mode.ENFORCE) {
      restrict.addHidden("seccomp-session", RefusedCalls.forSession(), "(refusals)");
    }
    command.add("serve");
    return wrapping
        .file(toFile(path()))
        .commandServer(
            new Server(
                socket, Path.of(launcher), keepsEnvironment, describedLimits(), environment));
  }

  /**
   * Ends the script of a command server in a pod, whose sockets {@code pod/pod.c} expects in that
   * folder. Each command has a script of its own, from {@link #forPod}.
   */
  public GeneratedFile serveInPod(Path folder) {
    descriptors.add("control", folder.resolve("control")).add("proxy", folder.resolve("proxy"));
    descriptors.add("ports", folder.resolve("ports")).add("session", folder.resolve("commands"));
    relayTo("/proc/self/fd/" + PROXY_FD);
    command.add("serve");
    return toFile(request.folder().resolve("pod-script"));
  }

  /** Ends the script of a command that such a server is to run. */
  public GeneratedFile forPod(Map<String, String> variables) {
    keepsEnvironment = true;
    if (terminal) {
      descriptors.add("remote-terminal");
    }
    if (purpose != Purpose.SESSION_COMMAND) {
      command.add("number", Caller.numberOf(request.launchId()));
    }
    request.limits().processes().ifPresent(count -> limit("processes", count));
    return finish(variables);
  }

  private record Server(
      @Override Path socket,
      Path launcher,
      boolean keepsEnvironment,
      List<String> limits,
      Function<WrapRequest, Map<String, String>> environment)
      implements CommandServer {
    @Override
    public Wrapping join(WrapRequest command) {
      LauncherScript script = new LauncherScript(command, launcher);
      script.keepsEnvironment = keepsEnvironment;
      script.descriptors.add("session", socket);
      script.limits.addAll(limits);
      command.limits().processes().ifPresent(count -> script.limit("processes", count));
      return script
          .controlled(List.of(script.launcher, "join", script.path().toString()))
          .file(script.finish(environment.apply(command)))
          .build();
    }
  }

  private Wrapping.Builder controlled(List<String> argv) {
    Path control = request.folder().resolve("control");
    descriptors.add("control", control);
    if (terminal) {
      descriptors.add("terminal");
    }
    Wrapping.Builder wrapping = Wrapping.builder(argv).controlSocket(control);
    limits.forEach(wrapping::limit);
    return wrapping;
  }

  /** Ends the script with the request's command, which gets these variables. */
  public GeneratedFile finish(Map<String, String> variables) {
    if (!terminal) {
      command.add("new-session");
    }
    if (keepsEnvironment) {
      command.add("keep-env");
    }
    if (purpose == Purpose.SESSION_COMMAND) {
      command.add("number", Caller.numberOf(request.launchId()));
    }
    Map<String, String> environment = new LinkedHashMap<>(variables);
    SshCommand.of(request, launcher)
        .ifPresent(ssh -> environment.putIfAbsent("GIT_SSH_COMMAND", ssh));
    environment.forEach(
        (name, value) -> command.addHidden("env", name + "=" + value, name + "=..."));
    List<String> exec = new ArrayList<>(request.argv());
    exec.add(0, "exec");
    command.add("directory", request.directory()).add(exec.toArray());
    return toFile(path());
  }

  private GeneratedFile toFile(Path path) {
    NulSeparatedFile whole = new NulSeparatedFile();
    for (NulSeparatedFile section :
        List.of(descriptors, mount, verify, restrict, broker, command)) {
      whole.addAll(section);
    }
    return whole.toFile(path, request.charset());
  }
}
