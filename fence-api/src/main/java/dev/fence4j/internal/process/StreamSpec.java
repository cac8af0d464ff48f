package dev.fence4j.internal.process;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where a command's three streams lead.
 *
 * @param mergeErrors whether standard error goes wherever standard output does
 */
public record StreamSpec(
    In stdin, Out stdout, Out stderr, boolean mergeErrors, int headLimit, int tailLimit) {
  /** Opens the bytes to feed to a child. */
  public interface Source {
    InputStream open() throws IOException;
  }

  /** With no source, the host writes to the pipe itself, unless the stream is inherited. */
  public record In(boolean inherited, @Nullable Source source) {
    public static final In PIPE = new In(false, null);
  }

  /** With no sink, the pipe is captured or read by the host, unless the stream is inherited. */
  public record Out(
      boolean inherited,
      @Nullable OutputStream sink,
      @Nullable Consumer<String> lines,
      boolean alwaysCaptured) {
    public static final Out PIPE = new Out(false, null, null, false);
  }

  Capture newCapture() {
    return new Capture(headLimit, tailLimit);
  }

  boolean inheritsAny() {
    return stdin.inherited() || stdout.inherited() || stderr.inherited();
  }

  void redirect(ProcessBuilder builder) {
    builder.redirectInput(stdin.inherited() ? Redirect.INHERIT : Redirect.PIPE);
    builder.redirectOutput(stdout.inherited() ? Redirect.INHERIT : Redirect.PIPE);
    builder.redirectError(stderr.inherited() ? Redirect.INHERIT : Redirect.PIPE);
    builder.redirectErrorStream(mergeErrors);
  }

  /** The bytes to feed to the child; null if Fence is not to feed it. */
  public @Nullable InputStream openInput() throws FenceException {
    Source source = stdin.source();
    try {
      return source == null ? null : source.open();
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Cannot open the command's input: " + Text.printable(e.toString()),
          "Correct the path that was given to Input.from.",
          e);
    }
  }
}
