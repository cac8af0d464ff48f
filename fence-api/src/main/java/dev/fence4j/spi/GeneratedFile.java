package dev.fence4j.spi;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.function.Supplier;

/** A file that the core writes for a backend, directly in the launch's folder. Immutable. */
public final class GeneratedFile {
  private final Path path;
  private final byte[] content;
  private final Supplier<String> preview;

  private GeneratedFile(Path path, byte[] content, Supplier<String> preview) {
    this.path = path;
    this.content = content;
    this.preview = preview;
  }

  /** Text with no secret in it, which a plan shows as it is. */
  public static GeneratedFile text(Path path, String text) {
    return of(path, text.getBytes(StandardCharsets.UTF_8), () -> text);
  }

  /** Any content, with what a plan shows in its place. The preview holds no variable's value. */
  public static GeneratedFile of(Path path, byte[] content, Supplier<String> preview) {
    return new GeneratedFile(path, content.clone(), preview);
  }

  /** Where the core writes it, before the wrapper is spawned. */
  public Path path() {
    return path;
  }

  /** A copy of the bytes, which may hold secrets. */
  public byte[] content() {
    return content.clone();
  }

  /** What a plan shows. */
  public String preview() {
    return preview.get();
  }
}
