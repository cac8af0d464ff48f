package dev.fence4j.linux;

import dev.fence4j.launcher.Launcher;
import java.util.Optional;

/** The processors whose system call numbers are known. Both are little-endian. */
enum Architecture {
  X86_64(0xc000003e),
  ARM64(0xc00000b7);

  /** What seccomp reports for a native call. */
  final int audit;

  Architecture(int audit) {
    this.audit = audit;
  }

  static Optional<Architecture> current() {
    return switch (Launcher.architecture()) {
      case "x86_64" -> Optional.of(X86_64);
      case "aarch64" -> Optional.of(ARM64);
      default -> Optional.empty();
    };
  }
}
