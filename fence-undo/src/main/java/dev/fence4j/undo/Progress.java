package dev.fence4j.undo;

/** Hears how far a long piece of work has come. */
@FunctionalInterface
public interface Progress {
  /** The step is {@code reading} or {@code restoring}, and has dealt with this many entries. */
  void report(String step, long entries);
}
