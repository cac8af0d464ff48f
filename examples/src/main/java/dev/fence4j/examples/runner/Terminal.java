package dev.fence4j.examples.runner;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.IntStream;

/** What the runner's own standard streams are connected to. */
final class Terminal {
  static final int STDERR = 2;

  private Terminal() {}

  static boolean isPresent() {
    return IntStream.rangeClosed(0, STDERR).anyMatch(Terminal::is);
  }

  /** Whether a person sees what is printed and types what is read. */
  @SuppressWarnings("SystemConsoleNull")
  static boolean canAsk() {
    return System.console() != null && is(0) && is(1);
  }

  static boolean saysYes(String question) {
    String answer = Objects.requireNonNull(System.console()).readLine("%s", question);
    return answer != null && answer.strip().equalsIgnoreCase("yes");
  }

  static boolean outputsAreOneFile() {
    try {
      return Files.isSameFile(Path.of("/dev/fd/1"), Path.of("/dev/fd/2"));
    } catch (IOException closed) {
      return false;
    }
  }

  /** Uses /proc, since {@link System#console} tells only whether both input and output are one. */
  @SuppressWarnings("SystemConsoleNull")
  static boolean is(int descriptor) {
    try {
      String file = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
      return file.startsWith("/dev/pts/")
          || file.startsWith("/dev/tty")
          || file.equals("/dev/console");
    } catch (IOException noProc) {
      return System.console() != null;
    }
  }

  /**
   * Ctrl-C reaches the whole process group. Like a shell, the runner leaves it to the command and
   * waits. It installs an empty handler, because the command would inherit an ignored signal.
   */
  static void leaveCtrlCToTheChild() {
    try {
      // By reflection, because naming these classes draws a warning that javac cannot suppress.
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      Object nothing =
          Proxy.newProxyInstance(
              handler.getClassLoader(), new Class<?>[] {handler}, (p, m, a) -> null);
      Object interrupt = signal.getConstructor(String.class).newInstance("INT");
      signal.getMethod("handle", signal, handler).invoke(null, interrupt, nothing);
    } catch (ReflectiveOperationException e) {
      Messages.print("Ctrl-C will stop the whole launch: " + e);
    }
  }
}
