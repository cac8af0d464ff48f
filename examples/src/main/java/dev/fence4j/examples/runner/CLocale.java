package dev.fence4j.examples.runner;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;

/** In the C locale the JVM loses every accent. Like the library, the runner uses UTF-8 there. */
final class CLocale {
  private CLocale() {}

  static boolean isCurrent() {
    return Set.of("ANSI_X3.4-1968", "US-ASCII").contains(System.getProperty("native.encoding", ""));
  }

  static void printUtf8() {
    System.setOut(new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8));
    System.setErr(new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8));
  }

  /** Decodes the arguments again as UTF-8, or the command would get other names than were typed. */
  static String[] arguments(String[] decoded) {
    try {
      String line = new String(Files.readAllBytes(Path.of("/proc/self/cmdline")), UTF_8);
      String[] all = line.split("\0", -1);
      int end = all.length - 1;
      String[] own = Arrays.copyOfRange(all, Math.max(0, end - decoded.length), end);
      // They are not on that line if java read them from a file.
      return asciiOf(own).equals(asciiOf(decoded)) ? own : decoded;
    } catch (IOException noProc) {
      return decoded;
    }
  }

  private static String asciiOf(String[] words) {
    return String.join("\0", words).replaceAll("\\P{ASCII}", "");
  }
}
