package dev.fence4j.launcher;

import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.Relay;
import dev.fence4j.spi.WrapRequest;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The parts of a script for {@code run} that every backend writes alike. */
public final class CommandScript {
  private CommandScript() {}

  /** Adds the request's relays, to the proxy's socket or port as {@code run} can name it. */
  public static void addRelays(Words script, WrapRequest request, String proxySocket) {
    for (Relay relay : request.relays()) {
      String greeting =
          relay
              .tunnel()
              .map(to -> "CONNECT " + to + " HTTP/1.1\r\nHost: " + to + "\r\n\r\n")
              .orElse("");
      boolean kernelMayLackIt = relay.listener().getAddress() instanceof Inet6Address;
      script.add(
          kernelMayLackIt ? "relay-if-possible" : "relay",
          relay.listener().getAddress().getHostAddress(),
          relay.listener().getPort(),
          proxySocket,
          greeting);
    }
  }

  /** Ends the script with the command and its setting, and returns it as a file of the launch. */
  public static GeneratedFile finish(Words script, WrapRequest request, Path launcher) {
    return finish(script, request, launcher, request.environment());
  }

  /** As above, for a backend that has added to the request's environment. */
  public static GeneratedFile finish(
      Words script, WrapRequest request, Path launcher, Map<String, String> variables) {
    if (!request.terminal()) {
      script.add("new-session");
    }
    Map<String, String> environment = new LinkedHashMap<>(variables);
    sshCommand(request, launcher).ifPresent(ssh -> environment.putIfAbsent("GIT_SSH_COMMAND", ssh));
    environment.forEach(
        (name, value) -> script.addHidden("env", name + "=" + value, name + "=..."));
    script.add("directory", request.directory());
    List<String> exec = new ArrayList<>(List.of("exec"));
    exec.addAll(request.argv());
    script.add(exec.toArray());
    Path file = request.folder().resolve("launcher-script");
    return GeneratedFile.of(file, script.toBytes(request.charset()), script::toString);
  }

  /**
   * ssh obeys no proxy variable. git and ssh each give the text to a shell, so it is kept plain.
   */
  private static Optional<String> sshCommand(WrapRequest request, Path launcher) {
    String program = launcher.toString();
    if (!program.chars().allMatch(c -> Character.isLetterOrDigit(c) || "/._-".indexOf(c) >= 0)) {
      return Optional.empty();
    }
    return proxyAsSeenInside(request)
        .map(proxy -> program + " dial 127.0.0.1 " + proxy.getPort())
        .map(dial -> "ssh -o 'ProxyCommand=" + dial + " %h %p'");
  }

  private static Optional<InetSocketAddress> proxyAsSeenInside(WrapRequest request) {
    if (request.proxy().orElse(null) instanceof InetSocketAddress shared
        && request.relays().isEmpty()) {
      return Optional.of(shared);
    }
    return request.relays().stream()
        .filter(relay -> relay.tunnel().isEmpty())
        .map(Relay::listener)
        .findFirst();
  }
}
