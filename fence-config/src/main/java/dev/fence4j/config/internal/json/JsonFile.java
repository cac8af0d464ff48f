package dev.fence4j.config.internal.json;

import dev.fence4j.config.ConfigException;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;

/** A settings file's bytes, read once, so that the same content is shown, approved and applied. */
public final class JsonFile {
  private final Path file;
  private final byte[] bytes;

  public JsonFile(Path file, OpenOption... options) throws ConfigException {
    this.file = file;
    checkNotAFolder(file);
    try (InputStream in = Files.newInputStream(file, options)) {
      bytes = in.readNBytes(Limits.SETTINGS.bytes() + 1);
    } catch (IOException e) {
      throw unreadable(file, e);
    }
    checkSize(file, bytes.length, Limits.SETTINGS);
  }

  public static void checkNotAFolder(Path file) throws ConfigException {
    if (Files.isDirectory(file)) {
      throw ConfigException.of(file, "this is a folder", "name a file");
    }
  }

  public static void checkSize(Path file, long size, Limits limits) throws ConfigException {
    if (size > limits.bytes()) {
      String problem = "the file is larger than " + limits.mebibytes() + " MiB";
      throw ConfigException.of(
          file, problem, "check that it is the right one, or shorten its lists");
    }
  }

  public static ConfigException unreadable(Path file, IOException cause) {
    if (cause instanceof ConfigException explained) {
      return explained;
    }
    ConfigException refusal;
    if (cause instanceof NoSuchFileException) {
      refusal = ConfigException.of(file, "there is no such file", "correct the path, or create it");
    } else if (cause instanceof AccessDeniedException) {
      refusal =
          ConfigException.of(file, "permission denied", "make it and its folders readable to you");
    } else {
      refusal = ConfigException.of(file, "cannot read it (" + cause + ")", "correct the path");
    }
    refusal.initCause(cause);
    return refusal;
  }

  public String digest() {
    return Text.sha256(bytes);
  }

  /** The file's one object, which is of version 1. */
  public Value parse() throws ConfigException {
    try {
      return JsonReader.read(file, bytes);
    } catch (IOException e) {
      throw unreadable(file, e);
    }
  }
}
