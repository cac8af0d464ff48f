package dev.fence4j.docker.internal.container;

import dev.fence4j.launcher.Words;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.kernel.RefusedCalls;

/**
 * Closes the host's Unix sockets, which accept connections even through a read-only mount, on top
 * of the engine's own seccomp profile.
 *
 * @param landlock of the engine's kernel, as a container may use it
 * @param yama whether that kernel keeps a process from tracing its ancestors
 */
public record SocketRules(LandlockAbi landlock, boolean yama) {
  /** Whether the kernel can tell the child's own Unix sockets from the host's. */
  boolean allowsOwnSockets() {
    return landlock.scopesUnixSockets();
  }

  /** The rules do not bind the container's init, so they hold only if the child cannot trace it. */
  boolean isEnforceable() {
    return landlock.isUsable() || yama;
  }

  public void write(Words script) {
    if (landlock.isUsable()) {
      // Allow writes only under the container's root. A file given as input is outside it,
      // and could otherwise be opened again, for writing, through /proc.
      long writes = landlock.toWriteFilesAndMove();
      script.add("landlock", writes | landlock.toReachSockets(), 0, landlock.scopes());
      script.add("allow", "/", writes).add("allow-streams", 0, landlock.toWrite(false));
    }
    if (allowsOwnSockets()) {
      // An engine may have no profile, and older ones allow vsock, which no network mode closes.
      script.addHidden("seccomp", RefusedCalls.common(), "(refusals)");
    } else {
      script.addHidden("seccomp", RefusedCalls.withNoUnixSockets(), "(no-unix-sockets)");
    }
  }
}
