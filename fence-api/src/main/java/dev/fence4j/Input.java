package dev.fence4j;

import dev.fence4j.internal.process.StreamSpec.In;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.nio.file.Path;

/** Where a command's standard input comes from. Immutable. */
public final class Input {
  /** The default: the process's output stream after {@code start}; empty under {@code run}. */
  public static final Input PIPE = new Input(In.PIPE);

  /** The JVM's own standard input. */
  public static final Input INHERIT = new Input(new In(true, null));

  final In spec;

  private Input(In spec) {
    this.spec = spec;
  }

  /** These bytes, then the end of input. */
  public static Input of(byte[] bytes) {
    byte[] copy = bytes.clone();
    return new Input(new In(false, () -> new ByteArrayInputStream(copy)));
  }

  /** A file's content. It is copied through a pipe, so the child never holds the file itself. */
  public static Input from(Path file) {
    Path absolute = PathRule.absolute(file);
    // Unlike Files.newInputStream, this refuses a folder when it is opened.
    return new Input(new In(false, () -> new FileInputStream(absolute.toFile())));
  }
}
