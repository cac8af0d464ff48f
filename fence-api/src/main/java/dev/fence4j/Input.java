package dev.fence4j;

import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Where a command's standard input comes from. Immutable. */
public final class Input {
  /** The default: the process's output stream after {@code start}; empty under {@code run}. */
  public static final Input PIPE = new Input(null);

  /** The JVM's own standard input. */
  public static final Input INHERIT = new Input(null);

  private interface Source {
    InputStream open() throws IOException;
  }

  private final @Nullable Source source;

  private Input(@Nullable Source source) {
    this.source = source;
  }

  /** These bytes, then the end of input. */
  public static Input of(byte[] bytes) {
    byte[] copy = bytes.clone();
    return new Input(() -> new ByteArrayInputStream(copy));
  }

  /** A file's content. It is copied through a pipe, so the child never holds the file itself. */
  public static Input from(Path file) {
    Path absolute = PathRule.absolute(file);
    // Unlike Files.newInputStream, this refuses a folder when it is opened.
    return new Input(() -> new FileInputStream(absolute.toFile()));
  }

  boolean isInherited() {
    return equals(INHERIT);
  }

  /** The bytes to feed to the child, if Fence is to feed it. */
  @Nullable InputStream open() throws IOException {
    return source == null ? null : source.open();
  }
}
