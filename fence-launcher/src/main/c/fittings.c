/* Changes to a wrapper's mounts that it has no setting for. The guard makes them, from outside. */
#include "launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CLONE_TREE = 1 | 0x8000 /* recursive */, FROM_FD_TO_FD = 0x44, READ_ONLY = 1, NO_SYMLINKS = 4 };

/* As `refer`, but the last name may be a symlink, which is then what is meant. */
static int refer_exactly(const char *path) {
  uint64_t how[3] = {O_PATH | O_NOFOLLOW | O_CLOEXEC, 0, NO_SYMLINKS};
  return (int)syscall(CALL_OPENAT2, AT_FDCWD, path, how, sizeof how);
}

static void mount_on(int source, int target, const char *path) {
  int copy = (int)syscall(CALL_OPEN_TREE, source, "", CLONE_TREE | AT_EMPTY_PATH);
  if (copy < 0 || syscall(CALL_MOVE_MOUNT, copy, "", target, "", FROM_FD_TO_FD) < 0)
    fail("cannot mount on", path);
  close(copy);
}

static void show(const char *source, const char *path) {
  int from = refer(AT_FDCWD, source, 0), target = refer(AT_FDCWD, path, 0);
  mount_on(from, target, path);
  close(from);
  close(target);
}

static void pin(const char *path) {
  struct stat file;
  int link = refer_exactly(path);
  if (fstat(link, &file) < 0 || !S_ISLNK(file.st_mode))
    refuse("this path changed while it was being mounted", path);
  mount_on(link, link, path);
  close(link);
}

/* Returns -1 for a path that the launch cannot reach by this name either. */
static int refer_if_present(const char *path) {
  int fd = refer(AT_FDCWD, path, 0);
  if (fd < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP && errno != EACCES)
    fail("cannot examine", path);
  return fd;
}

/* Mounts beneath the path stay as they are, and a device stays usable. */
static void seal(const char *path) {
  int fd = refer_if_present(path);
  if (fd < 0) return;
  if (!is_mount_point(path)) show(path, path);
  close(fd);
  uint64_t attributes[4] = {READ_ONLY};
  fd = refer(AT_FDCWD, path, 0);
  if (syscall(CALL_MOUNT_SETATTR, fd, "", AT_EMPTY_PATH, attributes, sizeof attributes) < 0)
    fail("cannot make read-only (it takes Linux 5.12)", path);
  close(fd);
}

static void hide(const char *path) {
  int fd = refer_if_present(path);
  if (fd >= 0 && !cover(fd, true)) fail("cannot hide", path);
  close(fd);
}

static void make_parents(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0755);
    *slash = '/';
  }
}

void fit(struct words words) {
  for (const char *fitting; !is(fitting = word(&words), "done");) {
    char *first = word(&words);
    if (is(fitting, "make-folder")) {
      make_parents(first);
      if (mkdir(first, 0755) < 0 && errno != EEXIST) fail("cannot make", first);
    } else if (is(fitting, "make-link")) {
      char *path = word(&words);
      make_parents(path);
      if (symlink(first, path) < 0 && errno != EEXIST) fail("cannot make", path);
    } else if (is(fitting, "show")) {
      show(first, word(&words));
    } else if (is(fitting, "pin")) {
      pin(first);
    } else if (is(fitting, "seal")) {
      seal(first);
    } else if (is(fitting, "hide")) {
      hide(first);
    } else {
      refuse("unknown fitting", fitting);
    }
  }
}
