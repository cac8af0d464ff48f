package dev.fence4j.docker.internal.engine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The label that names a container's JVM: {@code 1/SCOPE/PID/START}. Several hosts, users and
 * machines can share an engine, so a process id is checked only if it comes from this JVM's scope.
 */
public final class Ownership {
  /**
   * Joined at run time, because shading would take the literal for a package name and change the
   * labels.
   */
  public static final String NAMESPACE = String.join(".", "dev", "fence4j");

  public static final String LABEL = NAMESPACE + ".owner";

  private static final String FORMAT = "1";
  private static final int START_FIELD = 19;
  private static final String PREFIX = FORMAT + "/" + scope() + "/";

  /** This JVM, as a label's value. */
  public static final String SELF = of(ProcessHandle.current().pid());

  private Ownership() {}

  public static String of(long pid) {
    return PREFIX + pid + "/" + startOf(pid).orElse("");
  }

  /** A hash of the user, the boot and the PID namespace, in which a process id is valid. */
  private static String scope() {
    String user = System.getProperty("user.name") + " " + System.getProperty("user.home");
    String machine;
    try {
      machine =
          Files.readString(Path.of("/proc/sys/kernel/random/boot_id"))
              + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"));
    } catch (IOException notLinux) {
      machine = System.getProperty("os.name") + " " + System.getProperty("java.io.tmpdir");
    }
    return Text.sha256((user + " " + machine).getBytes(UTF_8)).substring(0, 16);
  }

  /** On Linux the JDK's start time moves with the clock, so a live owner would look dead. */
  private static Optional<String> startOf(long pid) {
    try {
      String stat = Files.readString(Path.of("/proc/" + pid + "/stat"), ISO_8859_1);
      String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
      return fields[0].equals("Z") ? Optional.empty() : Optional.of(fields[START_FIELD]);
    } catch (IOException goneOrNotLinux) {
      return ProcessHandle.of(pid)
          .map(process -> process.info().startInstant().map(Object::toString).orElse(""));
    }
  }

  static boolean isDead(String owner) {
    if (!owner.startsWith(PREFIX)) {
      return false;
    }
    String[] parts = owner.substring(PREFIX.length()).split("/", -1);
    return parts.length == 2
        && parts[0].matches("[0-9]{1,10}")
        && !startOf(Long.parseLong(parts[0])).equals(Optional.of(parts[1]));
  }

  public static List<String> reap(Client client) throws IOException {
    String format = "{{.Names}} {{.Label \"" + LABEL + "\"}}";
    String listing = client.ask("ps", "--all", "--filter", "label=" + LABEL, "--format", format);
    List<String> removed = new ArrayList<>();
    for (String line : listing.lines().toList()) {
      String[] container = line.split(" ", 2);
      if (container.length == 2 && isDead(container[1])) {
        client.remove(container[0]);
        removed.add(container[0]);
      }
    }
    return List.copyOf(removed);
  }
}
