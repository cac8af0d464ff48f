package dev.fence4j.internal.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.internal.util.FileStart;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The arguments that this JVM publishes for {@code jps}, in a file of the shared {@code /tmp}. */
public final class JvmArguments {
  private static final int MAX_BYTES = 1 << 20;
  private static final List<String> COUNTERS = List.of("java.rt.vmArgs\0", "sun.rt.javaCommand\0");
  private static final Path FILE =
      Path.of("/tmp/hsperfdata_" + System.getProperty("user.name"))
          .resolve(Long.toString(ProcessHandle.current().pid()));

  private static final String TEXT = read();
  private static final boolean HOLDS_A_LOGIN = Logins.inArguments(TEXT);

  private JvmArguments() {}

  /**
   * The file, if it holds a login or a key. It is not always hidden, because a hidden path in a
   * shared {@code /tmp} limits the new programs that can be run from there.
   */
  public static Optional<Path> fileIfSecret(Predicate<String> holdsKey) {
    return HOLDS_A_LOGIN || holdsKey.test(TEXT) ? Optional.of(FILE) : Optional.empty();
  }

  private static String read() {
    String data;
    try {
      data = new String(FileStart.read(FILE, MAX_BYTES), ISO_8859_1);
    } catch (IOException publishesNothing) {
      return "";
    }
    StringBuilder text = new StringBuilder();
    for (String counter : COUNTERS) {
      int name = data.indexOf(counter);
      int end = name < 0 ? -1 : data.indexOf('\0', name + counter.length());
      if (end >= 0) {
        text.append(data, name + counter.length(), end).append(' ');
      }
    }
    return text.toString();
  }
}
