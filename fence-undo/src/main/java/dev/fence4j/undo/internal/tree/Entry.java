package dev.fence4j.undo.internal.tree;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One name in a folder, as a checkpoint found it.
 *
 * @param name its bytes, as {@link Names} holds them
 * @param stat for a folder, the size is the number of entries beneath it that were not kept
 * @param settled whether any later change must give it another ctime
 * @param content a file's bytes, a link's target or a folder's {@link Listing}
 */
public record Entry(String name, Type type, Stat stat, boolean settled, Hash content) {
  public static Entry notKept(String name, Type why, Stat stat) {
    return new Entry(name, why, stat, false, Hash.NONE);
  }

  public static boolean isFolder(@Nullable Entry entry) {
    return entry != null && entry.type == Type.FOLDER;
  }

  public static boolean isUnlisted(@Nullable Entry entry) {
    return entry != null && entry.type == Type.UNLISTED;
  }

  /** Whether they are equal but for their times, and for what a folder holds. Null is absence. */
  public static boolean alike(@Nullable Entry one, @Nullable Entry other) {
    if (one == null || other == null) {
      return one == null && other == null;
    }
    return one.type == other.type
        && switch (one.type) {
          case FILE, LINK ->
              one.content.equals(other.content) && one.stat.hasSameAccess(other.stat);
          case FOLDER -> one.stat.hasSameAccess(other.stat);
          case EXCLUDED, OWN, UNLISTED -> true;
          case SPECIAL -> one.stat.inode() == other.stat.inode();
          case UNREADABLE, TOO_LARGE -> one.stat.equals(other.stat);
        };
  }

  /** Whether they are alike, with the same time and the same listing. */
  public static boolean same(@Nullable Entry one, @Nullable Entry other) {
    return alike(one, other)
        && (one == null
            || other == null
            || (one.hasSameTime(other) && one.content.equals(other.content)));
  }

  /** Java sets the time of a link or an open folder only to the microsecond. */
  public boolean hasSameTime(Entry other) {
    TimeUnit step = type == Type.FILE ? TimeUnit.NANOSECONDS : TimeUnit.MICROSECONDS;
    return !type.isKept()
        || step.convert(stat.modified(), TimeUnit.NANOSECONDS)
            == step.convert(other.stat.modified(), TimeUnit.NANOSECONDS);
  }

  /** The number of entries at or beneath this one that were not kept. */
  public long skipped() {
    return type == Type.FOLDER ? stat.size() : type.isKept() ? 0 : 1;
  }
}
