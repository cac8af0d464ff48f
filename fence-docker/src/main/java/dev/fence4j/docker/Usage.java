package dev.fence4j.docker;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What one container was using when {@link Engine#usage} looked. Immutable. */
public final class Usage {
  static final String FORMAT = "{{.Name}}|{{.CPUPerc}}|{{.MemUsage}}|{{.PIDs}}";

  private static final String DECIMAL = "([0-9]+(?:\\.[0-9]+)?(?:e\\+[0-9]+)?)";
  private static final String SIZE = DECIMAL + "([kKMGTPE]?)(i?)B";
  private static final Pattern LINE =
      Pattern.compile("([\\w.-]+)\\|" + DECIMAL + "%\\|" + SIZE + " / " + SIZE + "\\|([0-9]{1,9})");

  private final double cpuPercent;
  private final long memoryBytes;
  private final long memoryLimitBytes;
  private final int tasks;

  private Usage(Matcher line) {
    cpuPercent = Double.parseDouble(line.group(2));
    memoryBytes = bytes(line, 3);
    memoryLimitBytes = bytes(line, 6);
    tasks = Integer.parseInt(line.group(9));
  }

  /** By container. One that went during the sample shows dashes or no task, and is left out. */
  static Map<String, Usage> parse(String output) {
    Map<String, Usage> all = new HashMap<>();
    for (String text : output.lines().toList()) {
      Matcher line = LINE.matcher(text);
      if (line.find() && new Usage(line).tasks > 0) {
        all.put(line.group(1), new Usage(line));
      }
    }
    return all;
  }

  private static long bytes(Matcher line, int group) {
    String prefix = line.group(group + 1).toUpperCase(Locale.ROOT);
    int power = prefix.isEmpty() ? 0 : "KMGTPE".indexOf(prefix) + 1;
    double unit = Math.pow(line.group(group + 2).isEmpty() ? 1000 : 1024, power);
    return Math.round(Double.parseDouble(line.group(group)) * unit);
  }

  /** The processor time in use, where 100 is one busy processor. */
  public double cpuPercent() {
    return cpuPercent;
  }

  /** The memory in use, less inactive file cache, to the four digits that the engine gives. */
  public long memoryBytes() {
    return memoryBytes;
  }

  /** The memory that it may use: with no limit, all that the engine's machine has. */
  public long memoryLimitBytes() {
    return memoryLimitBytes;
  }

  /** The number of its processes and threads. */
  public int tasks() {
    return tasks;
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT, "%.1f%% CPU, %d MiB, %d tasks", cpuPercent, memoryBytes >> 20, tasks);
  }
}
