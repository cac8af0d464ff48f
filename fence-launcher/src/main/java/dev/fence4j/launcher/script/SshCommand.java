package dev.fence4j.launcher.script;

import dev.fence4j.spi.Relay;
import dev.fence4j.spi.WrapRequest;
import java.net.InetSocketAddress;
import java.util.Optional;

/**
 * The value of {@code GIT_SSH_COMMAND} that sends ssh to the proxy. ssh reads no proxy variable.
 */
final class SshCommand {
  private SshCommand() {}

  /** The text goes through two shells, so it must need no quoting. */
  static Optional<String> of(WrapRequest request, String launcher) {
    if (!launcher.chars().allMatch(c -> Character.isLetterOrDigit(c) || "/._-".indexOf(c) >= 0)) {
      return Optional.empty();
    }
    return proxyAsSeenInside(request)
        .map(proxy -> launcher + " dial 127.0.0.1 " + proxy.getPort())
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
