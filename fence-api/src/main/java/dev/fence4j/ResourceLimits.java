package dev.fence4j;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The limits of a policy. Each binds a launch's whole tree, or a whole session. Immutable. */
public final class ResourceLimits {
  static final ResourceLimits NONE = new ResourceLimits(null, null, null, null);

  private static final long LEAST_MEMORY = 4L << 20;
  private static final int MOST_PROCESSES = 4_000_000;
  private static final double LEAST_CPUS = 0.01;
  private static final double MOST_CPUS = 10_000;
  private static final Duration LEAST_CPU_TIME = Duration.ofMillis(1);
  private static final Duration MOST_CPU_TIME = Duration.ofDays(36_500);

  private final @Nullable Long memory;
  private final @Nullable Integer processes;
  private final @Nullable Double cpus;
  private final @Nullable Duration cpuTime;

  private ResourceLimits(
      @Nullable Long memory,
      @Nullable Integer processes,
      @Nullable Double cpus,
      @Nullable Duration cpuTime) {
    this.memory = memory;
    this.processes = processes;
    this.cpus = cpus;
    this.cpuTime = cpuTime;
  }

  static ResourceLimits ofMemory(long bytes) {
    check(bytes >= LEAST_MEMORY, "memory", bytes + " bytes", "4 MiB or more, in bytes");
    return new ResourceLimits(bytes, null, null, null);
  }

  static ResourceLimits ofProcesses(int count) {
    check(count >= 1 && count <= MOST_PROCESSES, "processes", count, "1 to " + MOST_PROCESSES);
    return new ResourceLimits(null, count, null, null);
  }

  static ResourceLimits ofCpus(double cores) {
    check(cores >= LEAST_CPUS && cores <= MOST_CPUS, "processors", cores, "0.01 to 10000");
    return new ResourceLimits(null, null, cores, null);
  }

  static ResourceLimits ofCpuTime(Duration time) {
    boolean valid = time.compareTo(LEAST_CPU_TIME) >= 0 && time.compareTo(MOST_CPU_TIME) <= 0;
    check(valid, "processor time", time, "from a millisecond to 100 years");
    return new ResourceLimits(null, null, null, time);
  }

  private static void check(boolean valid, String what, Object value, String range) {
    if (!valid) {
      throw new IllegalArgumentException(
          "Invalid limit on %s, %s: give %s".formatted(what, value, range));
    }
  }

  /** Of each limit, the lower of the two. */
  ResourceLimits and(ResourceLimits other) {
    return new ResourceLimits(
        lower(memory, other.memory),
        lower(processes, other.processes),
        lower(cpus, other.cpus),
        lower(cpuTime, other.cpuTime));
  }

  private static <T extends Comparable<T>> @Nullable T lower(@Nullable T one, @Nullable T other) {
    return one == null || (other != null && other.compareTo(one) < 0) ? other : one;
  }

  /** In bytes. */
  public Optional<Long> memory() {
    return Optional.ofNullable(memory);
  }

  /** How many may exist at once. */
  public Optional<Integer> processes() {
    return Optional.ofNullable(processes);
  }

  /** In cores. */
  public Optional<Double> cpus() {
    return Optional.ofNullable(cpus);
  }

  /** The processor time of all processes together. */
  public Optional<Duration> cpuTime() {
    return Optional.ofNullable(cpuTime);
  }

  /** What a backend must keep for the limits that are set. */
  public List<Guarantee> guarantees() {
    List<Guarantee> needed = new ArrayList<>();
    memory().ifPresent(set -> needed.add(Guarantee.MEMORY_LIMIT));
    processes().ifPresent(set -> needed.add(Guarantee.PROCESS_LIMIT));
    cpus().ifPresent(set -> needed.add(Guarantee.CPU_LIMIT));
    cpuTime().ifPresent(set -> needed.add(Guarantee.CPU_TIME_LIMIT));
    return List.copyOf(needed);
  }

  /** Whether no limit is set. */
  public boolean isEmpty() {
    return memory == null && processes == null && cpus == null && cpuTime == null;
  }

  /** Each limit that is set, such as {@code memory 268435456}. Time is in seconds. */
  public List<String> entries() {
    List<String> all = new ArrayList<>();
    memory().ifPresent(bytes -> all.add("memory " + bytes));
    processes().ifPresent(count -> all.add("processes " + count));
    cpus().ifPresent(cores -> all.add("cpus " + plain(BigDecimal.valueOf(cores))));
    cpuTime()
        .ifPresent(time -> all.add("cpuTime " + plain(BigDecimal.valueOf(time.toMillis(), 3))));
    return List.copyOf(all);
  }

  private static String plain(BigDecimal number) {
    return number.stripTrailingZeros().toPlainString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ResourceLimits that && entries().equals(that.entries());
  }

  @Override
  public int hashCode() {
    return entries().hashCode();
  }

  @Override
  public String toString() {
    return isEmpty() ? "no limits" : String.join(", ", entries());
  }
}
