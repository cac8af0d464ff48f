package dev.fence4j.internal.util;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/** Reads only the start of a file, since a child may have made it larger than the heap. */
public final class FileStart {
  private FileStart() {}

  /** Up to {@code most} bytes. Opening a FIFO blocks, so the caller must rule that out first. */
  public static byte[] read(Path file, int most, LinkOption... options) throws IOException {
    try (InputStream in = Files.newInputStream(file, options)) {
      return in.readNBytes(most);
    }
  }
}
