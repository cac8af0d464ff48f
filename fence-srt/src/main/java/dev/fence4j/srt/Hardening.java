package dev.fence4j.srt;

import dev.fence4j.launcher.MountTable;
import dev.fence4j.launcher.Words;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.kernel.RefusedCalls;

/** Closes what srt's mounts and its own system call filter leave open. */
final class Hardening {
  private Hardening() {}

  /** A read-only mount stops neither a write to a FIFO nor one to standard input, opened again. */
  static void addLandlock(Words script, LandlockAbi abi, LinuxLayout layout) {
    if (!abi.isUsable()) {
      return;
    }
    long onFiles = abi.toWrite(false);
    long onFolders = abi.toWriteFilesAndMove();
    script.add("landlock", onFolders, 0, 0);
    layout.settings.allowWrite.forEach(
        path -> script.add("allow", path, layout.isFolder(path) ? onFolders : onFiles));
    script.add("allow", MountTable.DEV, onFolders).add("allow", MountTable.PROC, onFiles);
    if (layout.privateTmp) {
      script.add("allow", MountTable.TMP, onFolders);
    }
    script.add("allow-streams", 0, onFiles);
  }

  /** srt lets vsock, datagram pairs and keyrings through, and 0.0.79 user namespaces too. */
  static void addSeccomp(Words script) {
    script.addHidden("seccomp", RefusedCalls.withNoUnixSockets(), "(no-unix-sockets)");
  }
}
