package dev.fence4j.spi;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.function.Supplier;

/** A file that the core writes for a backend, directly in the launch's folder. Immutable. */
public final class GeneratedFile {
  private final Path path;
  private final byte[] content;
  private final Supplier<String> preview;
  private final boolean readable;
  private final boolean folder;

  private GeneratedFile(
      Path path, byte[] content, Supplier<String> preview, boolean readable, boolean folder) {
    this.path = path;
    this.content = content;
    this.preview = preview;
    this.readable = readable;
    this.folder = folder;
  }

  /** Text with no secret in it, which a plan shows as it is. */
  public static GeneratedFile text(Path path, String text) {
    return of(path, text.getBytes(StandardCharsets.UTF_8), () -> text);
  }

  /** Any content, with what a plan shows in its place. The preview holds no variable's value. */
  public static GeneratedFile of(Path path, byte[] content, Supplier<String> preview) {
    return new GeneratedFile(path, content.clone(), preview, true, false);
  }

  /** An empty file or folder of mode 000, to mount over a hidden path. */
  public static GeneratedFile mask(Path path, boolean folder) {
    return new GeneratedFile(path, new byte[0], () -> "(empty, mode 000)", false, folder);
  }

  public Path path() {
    return path;
  }

  public byte[] content() {
    return content.clone();
  }

  public String preview() {
    return preview.get();
  }

  public boolean isReadable() {
    return readable;
  }

  public boolean isFolder() {
    return folder;
  }
}
