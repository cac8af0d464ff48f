package dev.fence4j.undo.internal.folder;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.fence4j.internal.host.OpenFolder;
import dev.fence4j.undo.internal.tree.Stat;
import dev.fence4j.undo.internal.tree.Type;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;

/** What is at a path now. Java gives a ctime and a whole mode only by path. */
public record Found(Type type, Stat stat, long device, int links, Object key) {
  private static final String ALL =
      "unix:mode,uid,gid,size,lastModifiedTime,ctime,ino,dev,nlink,fileKey";

  public static Found at(Path path) throws IOException {
    Map<String, Object> values = Files.readAttributes(path, ALL, NOFOLLOW_LINKS);
    int mode = (int) number(values, "mode");
    Type type =
        switch (mode & 0170000) {
          case 0100000 -> Type.FILE;
          case 0040000 -> Type.FOLDER;
          case 0120000 -> Type.LINK;
          default -> Type.SPECIAL;
        };
    Stat stat =
        new Stat(
            mode & 07777,
            (int) number(values, "uid"),
            (int) number(values, "gid"),
            number(values, "size"),
            number(values, "lastModifiedTime"),
            number(values, "ctime"),
            number(values, "ino"));
    return new Found(
        type,
        stat,
        number(values, "dev"),
        (int) number(values, "nlink"),
        requireNonNull(values.get("fileKey")));
  }

  /**
   * Whether the path has that inode, ctime and size. It runs for every file, so it asks no more.
   */
  static boolean isStill(Path path, Stat known) {
    try {
      Map<String, Object> values =
          Files.readAttributes(path, "unix:ctime,ino,size", NOFOLLOW_LINKS);
      return number(values, "ctime") == known.changed()
          && number(values, "ino") == known.inode()
          && number(values, "size") == known.size();
    } catch (IOException e) {
      return false;
    }
  }

  /** Fails if the path has led, through a link, to another entry than the open folder's. */
  Found checkIsIn(OpenFolder folder, Path name) throws IOException {
    if (!key.equals(folder.attributes(name).readAttributes().fileKey())) {
      throw new IOException("it was replaced meanwhile");
    }
    return this;
  }

  private static long number(Map<String, Object> values, String name) {
    Object value = requireNonNull(values.get(name));
    return value instanceof FileTime time ? time.to(NANOSECONDS) : ((Number) value).longValue();
  }
}
