package dev.fence4j.docker.internal.container;

import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.kernel.RefusedCalls;
import dev.fence4j.launcher.plan.LandlockRules;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.script.LauncherScript;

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

  public void write(LauncherScript script) {
    if (landlock.isUsable()) {
      // Allow writes only under the container's root. A file given as input is outside it,
      // and could otherwise be opened again, for writing, through /proc.
      LandlockRules rules =
          new LandlockRules(landlock, landlock.toWriteFilesAndMove(), false, true);
      rules.allowWrite(MountPlan.ROOT, true, true);
      script.landlock(rules);
    }
    // An engine may have no profile, and older ones allow vsock, which no network mode closes.
    script.seccomp(RefusedCalls.program(allowsOwnSockets()));
  }
}
