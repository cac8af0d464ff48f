/*
 * Every mount operation: the script's sections `mount` and `verify`. All of it runs on Linux 5.6,
 * except what calls set_attributes, which needs 5.12.
 */
#include "launcher.h"

#include <dirent.h>
#include <limits.h>
#include <sched.h>
#include <sys/mount.h>

enum { CALL_OPEN_TREE = 428, CALL_MOVE_MOUNT, CALL_FSOPEN, CALL_FSCONFIG, CALL_FSMOUNT };
enum { CALL_MOUNT_SETATTR = 442 };
enum { TREE_CLONE = 1, RECURSIVE = 0x8000, FROM_FD_TO_FD = 0x44, SET_STRING = 1, CREATE = 6 };
enum { NO_WRITES = 1, NO_WRITES_SUID_OR_DEVICES = 1 | 2 | 4 };

/* Covering fails if the file is replaced meanwhile. Without a limit, a child could keep us retrying. */
enum { COVER_TRIES = 8 };

static const char CHANGED[] = "this path changed while it was being mounted";

int open_how(int folder, const char *path, uint64_t flags, uint64_t resolve) {
  uint64_t how[3] = {O_PATH | O_CLOEXEC | flags, 0, resolve};
  return (int)syscall(CALL_OPENAT2, folder, path, how, sizeof how);
}

/* Returns an O_PATH descriptor, or -1. The path must not pass through a symlink. */
int open_path(int folder, const char *path) { return open_how(folder, path, 0, NO_SYMLINKS); }

/* The same for an absolute path under another root. AT_FDCWD stands for our own root. */
static int open_under(int root, const char *path) {
  return open_how(root, path, 0, NO_SYMLINKS | (root == AT_FDCWD ? 0 : IN_ROOT));
}

/* Whether the last open failed because the command could not reach the path either. */
static bool was_absent(void) { return errno == ENOENT || errno == ENOTDIR || errno == EACCES; }

static int open_if_present(const char *path) {
  int fd = open_path(AT_FDCWD, path);
  if (fd < 0 && !was_absent() && errno != ELOOP) fail("cannot examine", path);
  return fd;
}

static bool is_mount_point(int root, const char *path) {
  char *parent = strdup(path), *slash = parent ? strrchr(parent, '/') : NULL;
  if (!slash) refuse("cannot verify the mount of", path);
  const char *name = path + (slash - parent) + 1;
  slash[1] = '\0';
  int folder = open_under(root, parent);
  int same_mount = folder < 0 ? -1 : open_how(folder, name, 0, NO_SYMLINKS | NO_MOUNT_CROSSING);
  bool crossed = folder >= 0 && same_mount < 0 && errno == EXDEV;
  close(folder);
  close(same_mount);
  free(parent);
  return crossed;
}

/* Returns a detached copy of the mounts at a path, or -1. An empty path means `folder` itself. */
static int copy_tree(int folder, const char *path) {
  return (int)syscall(CALL_OPEN_TREE, folder, path, TREE_CLONE | RECURSIVE | AT_EMPTY_PATH);
}

static bool set_attributes(int tree, int flags, uint64_t set) {
  uint64_t attributes[4] = {set};
  return syscall(CALL_MOUNT_SETATTR, tree, "", AT_EMPTY_PATH | flags, attributes, sizeof attributes) == 0;
}

/* Mounts a detached tree on the target, and closes the tree. */
static bool attach(int tree, int target) {
  bool attached = tree >= 0 && syscall(CALL_MOVE_MOUNT, tree, "", target, "", FROM_FD_TO_FD) == 0;
  int error = errno;
  close(tree);
  errno = error;
  return attached;
}

static int sealed_copy(int folder, const char *path) {
  int copy = copy_tree(folder, path);
  return set_attributes(copy, RECURSIVE, NO_WRITES_SUID_OR_DEVICES) ? copy : -1;
}

static int unreadable_folder(void) {
  int system = (int)syscall(CALL_FSOPEN, "tmpfs", 0);
  if (syscall(CALL_FSCONFIG, system, SET_STRING, "mode", "0", 0) < 0 ||
      syscall(CALL_FSCONFIG, system, CREATE, NULL, NULL, 0) < 0)
    return -1;
  int folder = (int)syscall(CALL_FSMOUNT, system, 0, NO_WRITES_SUID_OR_DEVICES);
  close(system);
  return folder;
}

/* Makes the target read-only or unreadable. /dev/null cannot be opened on a mount without devices. */
static bool cover(int target, bool hidden) {
  struct stat file;
  if (fstat(target, &file) < 0) return false;
  if (!hidden) return attach(sealed_copy(target, ""), target);
  return attach(S_ISDIR(file.st_mode) ? unreadable_folder() : sealed_copy(AT_FDCWD, "/dev/null"), target);
}

static void bind_mount(const char *source, const char *path) {
  int from = open_path(AT_FDCWD, source), target = open_path(AT_FDCWD, path);
  if (!attach(copy_tree(from, ""), target)) fail("cannot mount on", path);
  close(from);
  close(target);
}

/*
 * The wrapper's mount namespace may belong to an outer user namespace, where `inside` has no
 * capability. It then needs a copy. The guard must never take one: the command would not see it.
 */
static bool take_own_mounts(void) {
  static bool taken;
  return taken = taken || unshare(CLONE_NEWNS) == 0;
}

static void pin_link(const char *path, bool from_inside) {
  if (from_inside && !take_own_mounts()) fail("cannot protect the symlink", path);
  struct stat file;
  int link = open_how(AT_FDCWD, path, O_NOFOLLOW, NO_SYMLINKS);
  if (fstat(link, &file) < 0 || !S_ISLNK(file.st_mode)) refuse(CHANGED, path);
  if (!attach(copy_tree(link, ""), link)) fail("cannot protect the symlink", path);
  close(link);
}

static bool remount_read_only(const char *path) {
  /* These flags would stop /dev/zero being mapped or opened, so they stay only if they are locked. */
  static const unsigned long LOCKED[] = {0, MS_NOEXEC, MS_NOEXEC | MS_NODEV};
  for (size_t i = 0; i < sizeof LOCKED / sizeof *LOCKED; i++)
    if (mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | LOCKED[i], NULL) == 0)
      return true;
  return false;
}

/* Works before Linux 5.12, but follows symlinks: it is only for /proc and /dev, which no child controls. */
static void make_read_only(const char *path, bool from_inside) {
  /* bwrap puts root in a second user namespace when its group is not root's. */
  if (!remount_read_only(path) && !(from_inside && take_own_mounts() && remount_read_only(path)))
    fail("cannot make read-only", path);
}

/* Mounts beneath the path stay as they are. */
static void seal(const char *path) {
  int fd = open_if_present(path);
  if (fd < 0) return;
  if (!is_mount_point(AT_FDCWD, path)) bind_mount(path, path);
  close(fd);
  fd = open_path(AT_FDCWD, path);
  if (!set_attributes(fd, 0, NO_WRITES)) fail("cannot make read-only (it takes Linux 5.12)", path);
  close(fd);
}

static void hide(const char *path) {
  int fd = open_if_present(path);
  if (fd >= 0 && !cover(fd, true)) fail("cannot hide", path);
  close(fd);
}

/* Mounts an entry of the old folder, with all beneath it, under the same name in the new one. */
static bool carry_over(int old, int new, const char *name) {
  char text[PATH_MAX] = {0};
  struct stat file;
  if (readlinkat(old, name, text, sizeof text - 1) > 0) return symlinkat(text, new, name) == 0;
  if (fstatat(old, name, &file, AT_SYMLINK_NOFOLLOW) < 0) return false;
  if ((S_ISDIR(file.st_mode) ? mkdirat(new, name, 0755) : mknodat(new, name, S_IFREG | 0644, 0)) < 0) return false;
  int target = open_path(new, name);
  bool attached = attach(copy_tree(old, name), target);
  close(target);
  return attached;
}

/* The wrapper's tmpfs belongs to an outer user namespace and cannot be resized, so a smaller one covers it. */
static void shrink(const char *path, const char *bytes) {
  char options[48];
  snprintf(options, sizeof options, "mode=1777,size=%" PRIu64, number(bytes));
  DIR *old = opendir(path);
  if (!old || mount("tmpfs", path, "tmpfs", MS_NOSUID | MS_NODEV, options) < 0) fail("cannot set the size of", path);
  int new = open_path(AT_FDCWD, path);
  for (struct dirent *entry; (entry = readdir(old));)
    if (!is(entry->d_name, ".") && !is(entry->d_name, "..") && !carry_over(dirfd(old), new, entry->d_name))
      fail("cannot mount on", entry->d_name);
  closedir(old);
  close(new);
}

/* Makes a symlink with this text, or a folder if the text is NULL. */
static void make_entry(char *path, const char *text) {
  for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0755);
    *slash = '/';
  }
  if ((text ? symlink(text, path) : mkdir(path, 0755)) < 0 && errno != EEXIST) fail("cannot make", path);
}

/* Needs CAP_SYS_ADMIN if there is anything to mount. */
void apply_mounts(const struct script *script, bool from_inside) {
  for (const struct directive *each = script->directives; each->verb != EXEC; each++) {
    char **operands = each->operands;
    if (each->verb == MAKE_FOLDER) make_entry(operands[0], NULL);
    if (each->verb == MAKE_LINK) make_entry(operands[1], operands[0]);
    if (each->verb == BIND) bind_mount(operands[0], operands[1]);
    if (each->verb == PIN_LINK) pin_link(operands[0], from_inside);
    if (each->verb == READ_ONLY) make_read_only(operands[0], from_inside);
    if (each->verb == SHRINK) shrink(operands[0], operands[1]);
    if (each->verb == SEAL) seal(operands[0]);
    if (each->verb == HIDE) hide(operands[0]);
  }
}

static struct stat status_of(int fd, const char *path) {
  struct stat file;
  if (fd < 0 || fstat(fd, &file) < 0) fail("cannot verify the mount of", path);
  close(fd);
  return file;
}

/*
 * Another launch may swap a folder for a symlink while the wrapper is mounting it. The wrapper then
 * mounts something else, or mounts it somewhere else. This detects both.
 */
void verify_binds(const struct script *script, int root, int host_root) {
  for (const struct directive *each = script->directives; each->verb != EXEC; each++) {
    if (each->verb != BOUND && each->verb != SAME) continue;
    bool in_image = each->verb == SAME;
    const char *path = each->operands[0], *source = in_image ? each->operands[1] : path;
    /* In a container, the path may lead through one of the image's own symlinks. */
    struct stat seen = status_of(in_image ? open_how(root, path, 0, IN_ROOT) : open_under(root, path), path);
    struct stat wanted = status_of(open_under(host_root, source), source);
    if (seen.st_dev != wanted.st_dev || seen.st_ino != wanted.st_ino) refuse(CHANGED, path);
    if (!in_image && !is_mount_point(root, path)) refuse(CHANGED, path);
  }
}

static void repair_cover(const char *path, bool hidden, bool required) {
  for (int tries = 1;; tries++) {
    int target = open_path(AT_FDCWD, path);
    if (target < 0 && required) fail("ending the launch, which could now write", path);
    bool safe = target < 0 || is_mount_point(AT_FDCWD, path) || cover(target, hidden);
    if (!safe && tries == COVER_TRIES) fail("ending the launch: cannot cover", path);
    close(target);
    if (safe) return;
  }
}

/* Covers each denied path that has lost its mount, or exits. Returns how many paths it checked. */
int repair_covers(const struct script *script) {
  int count = 0;
  for (const struct directive *each = script->directives; each->verb != EXEC; each++) {
    if (each->verb != COVERED && each->verb != COVERED_IF_PRESENT) continue;
    repair_cover(each->operands[0], !is(each->operands[1], "read-only"), each->verb == COVERED);
    count++;
  }
  return count;
}

/* For a container, where we cannot mount. Returns a denied path that has lost its mount, or NULL. */
const char *find_uncovered(const struct script *script, int root) {
  for (const struct directive *each = script->directives; each->verb != EXEC; each++) {
    const char *path = each->operands[0];
    if ((each->verb != COVERED && each->verb != COVERED_IF_PRESENT) || is_mount_point(root, path)) continue;
    if (each->verb == COVERED) return path;
    int fd = open_under(root, path);
    if (fd < 0 && was_absent()) continue;
    close(fd);
    return path;
  }
  return NULL;
}
