package dev.fence4j.linux.supervisor.kernel;

import static dev.fence4j.launcher.kernel.Abi.ESRCH;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The launch's processes, as /proc shows them: all that descend from its subreaper. */
public record ProcessTree(int reaper) {
  /** A longer chain of parents means that it changed while it was being read. */
  private static final int MAX_DEPTH = 4_096;

  private record Stat(int parent, int group) {}

  public static String read(String procFile) throws Errno {
    try (InputStream in = new FileInputStream(procFile)) {
      return new String(in.readAllBytes(), ISO_8859_1);
    } catch (IOException gone) {
      throw new Errno(ESRCH);
    }
  }

  public static int groupOf(int thread) throws Errno {
    return stat(thread).group();
  }

  private static Stat stat(int id) throws Errno {
    String text = read("/proc/" + id + "/stat");
    // "id (name) state parent group", where the name may hold anything.
    String[] fields = text.substring(text.lastIndexOf(')') + 1).split(" ", 5);
    if (fields.length < 5) {
      throw new Errno(ESRCH);
    }
    return new Stat(Integer.parseInt(fields[2]), Integer.parseInt(fields[3]));
  }

  /** Throws ESRCH if there is no such process or thread. */
  public boolean includes(int id) throws Errno {
    int at = stat(id).parent();
    for (int step = 0; at > 0 && at != reaper && step < MAX_DEPTH; step++) {
      try {
        at = stat(at).parent();
      } catch (Errno ancestorEnded) {
        at = stat(id).parent();
      }
    }
    return at == reaper;
  }

  /** Whether every member belongs to the launch. Throws ESRCH if the group has none. */
  public boolean includesGroup(int group) throws Errno {
    boolean found = false;
    for (int id : numbersIn("/proc")) {
      try {
        if (groupOf(id) == group) {
          if (!includes(id)) {
            return false;
          }
          found = true;
        }
      } catch (Errno ended) {
        // It is no member any more.
      }
    }
    if (!found) {
      throw new Errno(ESRCH);
    }
    return true;
  }

  /** The target of each descriptor that the launch's processes hold, by its link in /proc. */
  public Map<String, String> descriptors() {
    Map<String, String> found = new HashMap<>();
    ProcessHandle.of(reaper).stream()
        .flatMap(ProcessHandle::descendants)
        .map(process -> "/proc/" + process.pid() + "/fd/")
        .forEach(
            folder -> numbersIn(folder).forEach(fd -> found.put(folder + fd, text(folder + fd))));
    return found;
  }

  /** A link's text, or the empty string if it is gone. */
  public static String text(String link) {
    try {
      return Kernel.readLink(link);
    } catch (Errno closed) {
      return "";
    }
  }

  private static List<Integer> numbersIn(String folder) {
    List<Integer> numbers = new ArrayList<>();
    String[] names = new File(folder).list();
    for (String name : names == null ? new String[0] : names) {
      if (Character.isDigit(name.charAt(0))) {
        numbers.add(Integer.valueOf(name));
      }
    }
    return numbers;
  }
}
