package dev.fence4j;

import static java.util.Objects.requireNonNull;

import dev.fence4j.internal.process.StreamSpec.Out;
import java.io.OutputStream;
import java.util.function.Consumer;

/** Where a command's standard output or standard error goes. Immutable. */
public final class Output {
  /** The default: captured under {@code run}; the process's stream after {@code start}. */
  public static final Output PIPE = new Output(Out.PIPE);

  /** The JVM's own stream. Fence does not see it, so it reads no refusals from it. */
  public static final Output INHERIT = new Output(new Out(true, null, null, false));

  /** Nowhere, after it has been read for refusals. */
  public static final Output DISCARD = to(OutputStream.nullOutputStream());

  /** For standard error only: wherever standard output goes, in the order written. */
  public static final Output STDOUT = new Output(Out.PIPE);

  final Out spec;

  private Output(Out spec) {
    this.spec = spec;
  }

  /**
   * Copied to {@code sink} as it arrives. The sink is flushed and never closed. If it throws, the
   * child's pipe is closed, as when a reader exits, and the error is in {@link Outcome#failures}.
   */
  public static Output to(OutputStream sink) {
    return new Output(new Out(false, requireNonNull(sink), null, false));
  }

  /** As {@link #to}, and the outcome holds it too, also after {@code start}. */
  public static Output tee(OutputStream sink) {
    return new Output(new Out(false, requireNonNull(sink), null, true));
  }

  /**
   * As {@link #tee}, for a listener that takes each line as UTF-8, without its line break. A line
   * of over 64 KiB comes in pieces.
   */
  public static Output lines(Consumer<String> listener) {
    return new Output(new Out(false, null, requireNonNull(listener), true));
  }
}
