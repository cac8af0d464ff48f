package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** What exists at one moment, read from the kernel and the JVM and never from Fence. */
final class Snapshot {
  static final String OWN_THREAD = "soak";

  /** Over 10,000 launches, this is 50 bytes each. */
  static final long HEAP_SLACK = 512 << 10;

  /** Fence's idle threads end after five seconds. */
  private static final int SETTLE_SECONDS = 10;

  /** The last is the JDK's first step in a spawn, which a kill of the host can catch under way. */
  private static final Pattern HELPER =
      Pattern.compile("\\((fence-launcher-|bwrap|jspawnhelper)\\)");

  private final List<String> descriptors = descriptors();
  private final List<String> threads = threads();
  private final List<String> processes = processes();
  private final List<String> files = files();
  private final long heap = heap();

  private Snapshot() {}

  /** Waits for idle threads to end, so that they leave no room for a leak to hide in. */
  static Snapshot take() {
    await(
        () ->
            threads().stream().filter(name -> name.matches("fence-(worker|supervisor)")).toList());
    return new Snapshot();
  }

  /** No process or file may outlast the call that ended its launch, even for a moment. */
  void requireNothingLeft(Object after) {
    List<String> left = new ArrayList<>(extra("process", processes, processes()));
    left.addAll(changedFiles());
    require(left.isEmpty(), "after " + after + ": " + abridged(left));
  }

  /** Gives srt's and Docker's own processes, outside the fence, time to end by themselves. */
  void awaitProcesses() {
    await(() -> extra("process", processes, processes()));
  }

  /** With nobody left to wait for them, Fence's helpers end a moment after the command's tree. */
  void awaitHelpers() {
    await(
        () -> {
          List<String> left = extra("process", processes, processes());
          return left.stream().allMatch(HELPER.asPredicate()) ? left : List.of();
        });
  }

  /** As {@link #requireNothingLeft}, and this JVM is back where it was. Returns the figures. */
  String requireRestored() {
    requireNothingLeft("the last launch");
    List<String> left = await(this::leaksInThisJvm);
    require(left.isEmpty(), abridged(left));
    long grown = heap() - heap;
    if (grown >= HEAP_SLACK) {
      // After many launches at once, the JDK keeps a thread and its buffers for each child for a
      // minute.
      Fixture.pause(TimeUnit.SECONDS.toNanos(70));
      grown = heap() - heap;
    }
    require(grown < HEAP_SLACK, "heap: grew by " + (grown >> 10) + " KiB");
    return "no more descriptors or threads, heap %+d KiB".formatted(grown >> 10);
  }

  String growthSince(Snapshot earlier) {
    return "%+d threads, %+d descriptors, heap %+d KiB"
        .formatted(
            threads.size() - earlier.threads.size(),
            descriptors.size() - earlier.descriptors.size(),
            (heap - earlier.heap) >> 10);
  }

  private List<String> leaksInThisJvm() {
    List<String> left = new ArrayList<>(extra("descriptor", descriptors, descriptors()));
    left.addAll(extra("thread", threads, threads()));
    return left;
  }

  private List<String> changedFiles() {
    List<String> now = files();
    List<String> changed = new ArrayList<>(extra("file", files, now));
    changed.addAll(extra("lost file", now, files));
    return changed;
  }

  private static List<String> await(Supplier<List<String>> left) {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(SETTLE_SECONDS);
    while (!left.get().isEmpty() && System.nanoTime() - deadline < 0) {
      Fixture.pause(TimeUnit.MILLISECONDS.toNanos(100));
    }
    return left.get();
  }

  private static List<String> extra(String kind, List<String> before, List<String> now) {
    List<String> extra = new ArrayList<>(now);
    before.forEach(extra::remove);
    return extra.stream().map(name -> kind + ": " + name).toList();
  }

  private static String abridged(List<String> left) {
    return left.size() + " left, " + left.subList(0, Math.min(left.size(), 6));
  }

  private static List<String> descriptors() {
    List<String> targets = new ArrayList<>();
    for (File link : entries(new File("/proc/self/fd"))) {
      try {
        targets.add(Files.readSymbolicLink(link.toPath()).toString());
      } catch (IOException theListingsOwn) {
        // Closed by now.
      }
    }
    return targets;
  }

  /** Leaves out the soak's own, and those that the JDK keeps for a minute to wait for children. */
  private static List<String> threads() {
    return Thread.getAllStackTraces().keySet().stream()
        // JNA has one such thread, which starts when it is bound again and ends when it is idle.
        .filter(thread -> !List.of(OWN_THREAD, "JNA Cleaner").contains(thread.getName()))
        .filter(
            thread ->
                !thread.getName().startsWith("process reaper")
                    || thread.getState() != Thread.State.TIMED_WAITING)
        .map(Thread::getName)
        .toList();
  }

  /** Each live process of the namespace, by id and name. */
  static List<String> processes() {
    List<String> live = new ArrayList<>();
    for (File entry : entries(new File("/proc"))) {
      try {
        if (Character.isDigit(entry.getName().charAt(0))) {
          String stat = Files.readString(entry.toPath().resolve("stat"), ISO_8859_1);
          int nameEnd = stat.lastIndexOf(')') + 1;
          if (!stat.startsWith(" Z", nameEnd) && !stat.startsWith(" X", nameEnd)) {
            live.add(stat.substring(0, nameEnd));
          }
        }
      } catch (IOException endedMeanwhile) {
        // Then it is no survivor.
      }
    }
    return live;
  }

  static List<String> files() {
    List<String> found = new ArrayList<>();
    for (Path folder : Fixture.FOLDERS) {
      walk(folder.toFile(), found);
    }
    return found;
  }

  private static void walk(File folder, List<String> found) {
    for (File entry : entries(folder)) {
      found.add(entry.getPath());
      if (!Files.isSymbolicLink(entry.toPath())) {
        walk(entry, found);
      }
    }
  }

  static List<File> entries(File folder) {
    return Arrays.asList(Objects.requireNonNullElse(folder.listFiles(), new File[0]));
  }

  /** The serial collector may leave dead objects in place in three full collections of four. */
  private static long heap() {
    long least = Long.MAX_VALUE;
    for (int i = 0; i < 4; i++) {
      System.gc();
      least = Math.min(least, ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
    }
    return least;
  }

  /** The most memory that this JVM has held, native memory included. */
  static long peakResidentMebibytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(line -> line.startsWith("VmHWM"))
            .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
            .sum()
        >> 10;
  }
}
