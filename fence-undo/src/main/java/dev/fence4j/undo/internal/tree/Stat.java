package dev.fence4j.undo.internal.tree;

/**
 * What {@code lstat} said of an entry. Times are in nanoseconds.
 *
 * @param mode the twelve permission bits
 * @param changed the ctime, which a child cannot set
 */
public record Stat(int mode, int uid, int gid, long size, long modified, long changed, long inode) {
  public static final Stat NONE = new Stat(0, 0, 0, 0, 0, 0, 0);

  public boolean hasSameAccess(Stat other) {
    return mode == other.mode && uid == other.uid && gid == other.gid;
  }

  /** Whether this is the same inode as before, and its ctime has not moved. */
  public boolean isStill(Stat before) {
    return inode == before.inode && changed == before.changed && modified == before.modified;
  }

  public Stat withSize(long newSize) {
    return new Stat(mode, uid, gid, newSize, modified, changed, inode);
  }
}
