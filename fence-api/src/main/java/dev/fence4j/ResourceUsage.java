package dev.fence4j;

import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a command and all its descendants used. Immutable. */
public final class ResourceUsage {
  private final Duration cpuTime;
  private final long peakMemory;

  private ResourceUsage(Duration cpuTime, long peakMemory) {
    this.cpuTime = cpuTime;
    this.peakMemory = peakMemory;
  }

  /** For records and tests. */
  public static ResourceUsage of(Duration cpuTime, long peakMemory) {
    return new ResourceUsage(Objects.requireNonNull(cpuTime), peakMemory);
  }

  /** Processor time, in user and system mode together. */
  public Duration cpuTime() {
    return cpuTime;
  }

  /** The most bytes that its processes were seen to hold at once. The page cache is left out. */
  public long peakMemory() {
    return peakMemory;
  }

  /** False, with both figures zero, for a backend that does not use Fence's launcher. */
  public boolean measured() {
    return peakMemory > 0 || !cpuTime.isZero();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ResourceUsage that
        && cpuTime.equals(that.cpuTime)
        && peakMemory == that.peakMemory;
  }

  @Override
  public int hashCode() {
    return Objects.hash(cpuTime, peakMemory);
  }

  @Override
  public String toString() {
    return measured()
        ? String.format(
            Locale.ROOT,
            "%.3f s of processor time, %.1f MiB of memory at the peak",
            cpuTime.toMillis() / 1e3,
            peakMemory / (double) (1 << 20))
        : "not measured";
  }
}
