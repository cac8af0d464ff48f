package dev.fence4j.docker;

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
record SocketRules(LandlockAbi landlock, boolean yama) {
  /** Whether the kernel can tell the child's own Unix sockets from the host's. */
  boolean sparesOwnSockets() {
    return landlock.scopesUnixSockets();
  }

  /** The container's init has no such rules, so the child must not be able to take it over. */
  boolean hold() {
    return landlock.isUsable() || yama;
  }

  void write(Words script) {
    if (landlock.isUsable()) {
      // Writes pass under the container's root. A file that was given as input lies outside it,
      // and could otherwise be opened again, for writing, through /proc.
      long writes = landlock.toWriteFilesAndMove();
      script.add("landlock", writes | landlock.toReachSockets(), 0, landlock.scopes());
      script.add("allow", "/", writes).add("allow-streams", 0, landlock.toWrite(false));
    }
    if (sparesOwnSockets()) {
      // An engine may have no profile, and older ones allow vsock, which no network mode closes.
      script.addHidden("seccomp", RefusedCalls.common(), "(refusals)");
    } else {
      script.addHidden("seccomp", RefusedCalls.withNoUnixSockets(), "(no-unix-sockets)");
    }
  }
}
