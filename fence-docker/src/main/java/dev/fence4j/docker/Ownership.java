package dev.fence4j.docker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The label that names a container's JVM: {@code 1/PLACE/PID/START}. Several hosts, users and
 * machines can share an engine, so only a process id from the same place is ever judged.
 */
final class Ownership {
  /** In parts, or a shaded jar's relocation would take it for a package and rename the labels. */
  static final String NAMESPACE = String.join(".", "dev", "fence4j");

  static final String LABEL = NAMESPACE + ".owner";

  private static final String FORMAT = "1";
  private static final int START_FIELD = 19;
  private static final String PREFIX = FORMAT + "/" + place() + "/";

  /** This JVM, as a label's value. */
  static final String SELF = of(ProcessHandle.current().pid());

  private Ownership() {}

  static String of(long pid) {
    return PREFIX + pid + "/" + startOf(pid).orElse("");
  }

  /**
   * Where a process id means one process, and that process can be seen: a user, boot and PID
   * namespace.
   */
  private static String place() {
    String user = System.getProperty("user.name") + " " + System.getProperty("user.home");
    String machine;
    try {
      machine =
          Files.readString(Path.of("/proc/sys/kernel/random/boot_id"))
              + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"));
    } catch (IOException notLinux) {
      machine = System.getProperty("os.name") + " " + System.getProperty("java.io.tmpdir");
    }
    return Dockerfiles.digest(user + " " + machine).substring(0, 16);
  }

  /**
   * On Linux the JDK's start time moves with the clock, which would make a live owner look dead.
   */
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

  static List<String> reap(Client client) throws IOException {
    String format = "{{.Names}} {{.Label \"" + LABEL + "\"}}";
    List<String> removed = new ArrayList<>();
    for (String line :
        client
            .ask("ps", "--all", "--filter", "label=" + LABEL, "--format", format)
            .lines()
            .toList()) {
      String[] container = line.split(" ", 2);
      if (container.length == 2 && isDead(container[1])) {
        client.remove(container[0]);
        removed.add(container[0]);
      }
    }
    return List.copyOf(removed);
  }
}
