package dev.fence4j.launcher.kernel;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

/** Reads the settings of this machine's kernel. */
public final class Sysctl {
  private Sysctl() {}

  /** The value of a setting such as {@code user.max_user_namespaces}; empty if there is none. */
  public static String read(String name) {
    // Not Files.readString: it reads one byte first, and the kernel answers only the first read.
    try (InputStream in = new FileInputStream("/proc/sys/" + name.replace('.', '/'))) {
      return new String(in.readAllBytes(), US_ASCII).strip();
    } catch (IOException kernelLacksIt) {
      return "";
    }
  }

  /** From 1, a process may trace only its descendants. It is 0 in a kernel without Yama. */
  public static int ptraceScope() {
    String scope = read("kernel.yama.ptrace_scope");
    return scope.isEmpty() ? 0 : Integer.parseInt(scope);
  }
}
