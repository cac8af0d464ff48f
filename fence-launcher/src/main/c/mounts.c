/* What a wrapper such as bubblewrap cannot be asked to do with mounts. */
#include "launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TREE_CLONE = 1, MOVE_FROM_FD = 4, NO_MOUNT_CROSSING = 1, NO_SYMLINKS = 4, IN_ROOT = 16 };

/* A descriptor that only names the path, which must not pass through a symlink. */
int refer(int folder, const char *path, uint64_t resolve) {
  uint64_t how[3] = {O_PATH | O_CLOEXEC, 0, resolve | NO_SYMLINKS};
  return (int)syscall(CALL_OPENAT2, folder, path, how, sizeof how);
}

static struct stat identify(int folder, const char *path, uint64_t resolve) {
  struct stat file;
  int fd = refer(folder, path, resolve);
  if (fd < 0 || fstat(fd, &file) < 0) fail("cannot verify the mount of", path);
  close(fd);
  return file;
}

bool is_mount_point(const char *path) {
  char *parent = strdup(path), *slash = parent ? strrchr(parent, '/') : NULL;
  if (!slash) refuse("cannot verify the mount of", path);
  const char *name = path + (slash - parent) + 1;
  slash[1] = '\0';
  int folder = refer(AT_FDCWD, parent, 0);
  int same_mount = folder < 0 ? -1 : refer(folder, name, NO_MOUNT_CROSSING);
  bool crossed = folder >= 0 && same_mount < 0 && errno == EXDEV;
  close(folder);
  close(same_mount);
  free(parent);
  return crossed;
}

/*
 * Another launch may swap a folder for a symlink while the wrapper is mounting it, so that something
 * else is mounted, or it is mounted elsewhere. This sees both.
 */
void expect_mount(int host_root, const char *path) {
  struct stat inside = identify(AT_FDCWD, path, 0), outside = identify(host_root, path, IN_ROOT);
  if (inside.st_dev != outside.st_dev || inside.st_ino != outside.st_ino || !is_mount_point(path))
    refuse("this path changed while it was being mounted", path);
}

/* The wrapper's mount namespace may belong to an outer user namespace, where we hold nothing. */
static bool take_own_mounts(void) {
  static bool taken;
  return taken = taken || unshare(CLONE_NEWNS) == 0;
}

/* Mounts a symlink on itself, so that it cannot be replaced. Needs CAP_SYS_ADMIN. */
void pin_link(const char *path) {
  if (!take_own_mounts()) fail("cannot protect the symlink", path);
  struct stat file;
  int link = (int)syscall(CALL_OPEN_TREE, AT_FDCWD, path, TREE_CLONE | AT_SYMLINK_NOFOLLOW);
  if (link < 0 || fstat(link, &file) < 0 ||
      syscall(CALL_MOVE_MOUNT, link, "", AT_FDCWD, path, MOVE_FROM_FD) < 0)
    fail("cannot protect the symlink", path);
  if (!S_ISLNK(file.st_mode)) refuse("this path changed while it was being mounted", path);
  close(link);
}

static bool remount_read_only(const char *path) {
  /* These would stop /dev/zero being mapped or opened, so they stay only where they are locked. */
  static const unsigned long LOCKED[] = {0, MS_NOEXEC, MS_NOEXEC | MS_NODEV};
  for (size_t i = 0; i < sizeof LOCKED / sizeof *LOCKED; i++)
    if (mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | LOCKED[i], NULL) == 0)
      return true;
  return false;
}

/* Unlike bubblewrap's own option, this leaves a device usable. Needs CAP_SYS_ADMIN. */
void make_read_only(const char *path) {
  /* Root is put in a second user namespace when its group is not root's. */
  if (!remount_read_only(path) && !(take_own_mounts() && remount_read_only(path)))
    fail("cannot make read-only", path);
}
