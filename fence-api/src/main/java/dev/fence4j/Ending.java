package dev.fence4j;

import java.util.List;

/** Why a command ended. Later releases may add constants. */
public final class Ending {
  /** It exited by itself, with any status. */
  public static final Ending EXITED = new Ending("exited");

  /** A signal ended it that neither the host nor a limit on memory or time had caused. */
  public static final Ending SIGNALLED = new Ending("signalled");

  /** Its timeout stopped it. */
  public static final Ending TIMED_OUT = new Ending("timed-out");

  /** The host stopped it, or closed its session or sandbox. */
  public static final Ending STOPPED = new Ending("stopped");

  /** It was killed for passing {@link Policy.Builder#limitMemory}. */
  public static final Ending MEMORY_LIMIT = new Ending("memory-limit");

  /** It was killed for passing {@link Policy.Builder#limitCpuTime}. */
  public static final Ending CPU_TIME_LIMIT = new Ending("cpu-time-limit");

  private final String name;

  private Ending(String name) {
    this.name = name;
  }

  /** The constants of this class. */
  public static List<Ending> known() {
    return List.of(EXITED, SIGNALLED, TIMED_OUT, STOPPED, MEMORY_LIMIT, CPU_TIME_LIMIT);
  }

  /** The name that records and the runner use, such as {@code memory-limit}. */
  @Override
  public String toString() {
    return name;
  }
}
