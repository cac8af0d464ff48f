package dev.fence4j.launcher.kernel;

import java.util.Optional;

/** The processors whose system call numbers are known. Both are little-endian. */
public enum Architecture {
  X86_64(0xc000003e, 0x10000),
  ARM64(0xc00000b7, 0x4000);

  /** This machine's, or x86-64 for a plan that is made on another kind. */
  public static final Architecture NATIVE = current().orElse(X86_64);

  /** What seccomp reports for a native call. */
  final int audit;

  final int openDirectory;

  Architecture(int audit, int openDirectory) {
    this.audit = audit;
    this.openDirectory = openDirectory;
  }

  /** This JVM's processor, as a C compiler names it. */
  public static String processor() {
    String name = System.getProperty("os.arch", "");
    return name.equals("amd64") ? "x86_64" : name;
  }

  public static Optional<Architecture> current() {
    return switch (processor()) {
      case "x86_64" -> Optional.of(X86_64);
      case "aarch64" -> Optional.of(ARM64);
      default -> Optional.empty();
    };
  }
}
