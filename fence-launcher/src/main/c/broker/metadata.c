/*
 * Changes of mode, owner, times, attributes and length. Landlock does not cover them, so none is
 * passed on. The broker has no capability, so the kernel allows it only what it would allow the caller.
 */
#include "broker.h"

#include <sys/resource.h>
#include <sys/xattr.h>
#include <time.h>

enum { MAX_ATTRIBUTE = 64 << 10, MAX_ATTRIBUTE_NAME = 255, MICROS = 1000000 };

/* What each call changes, and which arguments are its folder or descriptor, path, flags and first value. */
enum { NONE = -1, NEVER_FOLLOWS = -2 };
static const struct form {
  int number;
  enum { MODE, OWNER, NANO_TIMES, MICRO_TIMES, WHOLE_SECONDS, SET_ATTRIBUTE, REMOVE_ATTRIBUTE, LENGTH } change;
  signed char base, path, flags, value;
} FORMS[] = {
    {SYS_fchmod, MODE, 0, NONE, NONE, 1},
    {SYS_fchmodat, MODE, 0, 1, NONE, 2},
    {CALL_FCHMODAT2, MODE, 0, 1, 3, 2},
    {SYS_fchown, OWNER, 0, NONE, NONE, 1},
    {SYS_fchownat, OWNER, 0, 1, 4, 2},
    {SYS_utimensat, NANO_TIMES, 0, 1, 3, 2},
    {SYS_setxattr, SET_ATTRIBUTE, NONE, 0, NONE, 1},
    {SYS_lsetxattr, SET_ATTRIBUTE, NONE, 0, NEVER_FOLLOWS, 1},
    {SYS_fsetxattr, SET_ATTRIBUTE, 0, NONE, NONE, 1},
    {SYS_removexattr, REMOVE_ATTRIBUTE, NONE, 0, NONE, 1},
    {SYS_lremovexattr, REMOVE_ATTRIBUTE, NONE, 0, NEVER_FOLLOWS, 1},
    {SYS_fremovexattr, REMOVE_ATTRIBUTE, 0, NONE, NONE, 1},
    {SYS_truncate, LENGTH, NONE, 0, NONE, 1},
#ifdef SYS_chmod
    {SYS_chmod, MODE, NONE, 0, NONE, 1},
    {SYS_chown, OWNER, NONE, 0, NONE, 1},
    {SYS_lchown, OWNER, NONE, 0, NEVER_FOLLOWS, 1},
    {SYS_utime, WHOLE_SECONDS, NONE, 0, NONE, 1},
    {SYS_utimes, MICRO_TIMES, NONE, 0, NONE, 1},
    {SYS_futimesat, MICRO_TIMES, 0, 1, NONE, 2},
#endif
};

static bool is_times(const struct form *form) { return form->change >= NANO_TIMES && form->change <= WHOLE_SECONDS; }

static long set_times(const struct call *call, const struct form *form, const char *file, uint64_t address) {
  struct timespec times[2] = {{0, UTIME_NOW}, {0, UTIME_NOW}};
  bool whole = form->change == WHOLE_SECONDS;
  long error = address ? read_memory(call, address, times, whole ? sizeof *times : sizeof times) : 0;
  if (address && whole) {
    times[1] = (struct timespec){times[0].tv_nsec, 0};
    times[0].tv_nsec = 0;
  }
  for (int i = 0; i < 2 && address && form->change == MICRO_TIMES && !error; i++) {
    if (times[i].tv_nsec < 0 || times[i].tv_nsec >= MICROS) return -EINVAL;
    times[i].tv_nsec *= 1000;
  }
  return error ? error : result_of(syscall(SYS_utimensat, AT_FDCWD, file, times, 0));
}

static long change_attribute(const struct call *call, const struct form *form, const char *file, const uint64_t *a) {
  static char value[MAX_ATTRIBUTE];
  char name[MAX_ATTRIBUTE_NAME + 1];
  long error = read_string(call, a[0], name, sizeof name);
  if (error) return error == -ENAMETOOLONG ? -ERANGE : error;
  if (form->change == REMOVE_ATTRIBUTE) return result_of(removexattr(file, name));
  if (a[2] > sizeof value) return -E2BIG;
  error = read_memory(call, a[1], value, a[2]);
  return error ? error : result_of(setxattr(file, name, value, a[2], (int)a[3]));
}

/*
 * Root has no capability here, but tar and cp -a fail if root cannot give a file away. So its own file
 * stays its own, and the call succeeds. A user namespace calls every other owner invalid, and programs
 * expect the error that they get outside.
 */
static long set_owner(const char *file, const uint64_t *ids) {
  struct stat status;
  long result = result_of(chown(file, (uid_t)ids[0], (gid_t)ids[1]));
  if (result != -EINVAL && result != -EPERM) return result;
  return geteuid() == 0 && stat(file, &status) == 0 && status.st_uid == 0 ? 0 : -EPERM;
}

static long set_length(const struct call *call, const struct target *target, const char *file, off_t length) {
  struct rlimit limit;
  if (length > target->status.st_size && prlimit((pid_t)call->thread, RLIMIT_FSIZE, NULL, &limit) == 0 &&
      (rlim_t)length > limit.rlim_cur) {
    syscall(SYS_tkill, call->thread, SIGXFSZ);
    return -EFBIG;
  }
  if (!S_ISREG(target->status.st_mode)) return result_of(truncate(file, length));
  /* truncate would wait while another process has a lease on the file, and hold up every other call. */
  int fd = open(file, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0 && errno == EWOULDBLOCK) try_again_later();
  long result = result_of(fd < 0 ? fd : ftruncate(fd, length));
  close(fd);
  return result;
}

/* A device is granted for its data: root owns /dev/null, and could close it to the whole host. */
static bool is_out_of_reach(const struct target *target, bool only_touches) {
  mode_t mode = target->status.st_mode;
  struct stat named;
  if (S_ISCHR(mode) || S_ISBLK(mode)) return !only_touches && !is_own_terminal(target);
  if (!*target->path) return !S_ISFIFO(mode) && !S_ISSOCK(mode) && !target->unlinked;
  /* A FIFO that is a standard stream lies on the host's own mounts, where its name means another file. */
  return S_ISFIFO(mode) && target->folder < 0 && !target->unlinked &&
         (lstat(target->path, &named) < 0 || !is_same_file(&named, &target->status));
}

static long change(const struct call *call, const struct form *form, struct target *target) {
  const uint64_t *values = call->arguments + form->value;
  long refusal = form->change == LENGTH ? -EACCES : -EPERM;
  if (is_own_terminal(target)) target->verdict.access = WRITABLE;
  bool allowed = judge(call, target, CHANGE);
  bool is_roots_chown = form->change == OWNER && options[ENFORCE] && geteuid() == 0;
  if (!options[GUARD_METADATA] && !is_roots_chown) return PASS_ON;
  if (!allowed) return refusal;
  if (is_out_of_reach(target, is_times(form) && !values[0])) {
    report(call, REFUSED, CHANGE, target->path);
    return refusal;
  }
  /* Package managers set the mode that a file of their store already has. */
  if (form->change == MODE && target->status.st_nlink > 1 && S_ISREG(target->status.st_mode) &&
      (target->status.st_mode & MODE_BITS) == (values[0] & MODE_BITS))
    return 0;
  if (has_name_outside(call, target)) return refusal;
  char file[64];
  snprintf(file, sizeof file, "/proc/self/fd/%d", target->file);
  if (form->change == MODE && S_ISLNK(target->status.st_mode)) return -EOPNOTSUPP;
  if (form->change == MODE) return result_of(chmod(file, (mode_t)values[0]));
  if (form->change == OWNER) return set_owner(file, values);
  if (form->change == LENGTH) return set_length(call, target, file, (off_t)values[0]);
  return is_times(form) ? set_times(call, form, file, values[0]) : change_attribute(call, form, file, values);
}

/* Whether it is a descriptor, and not one that was opened with O_PATH. The link's mode nearly always tells. */
static bool is_open(const struct call *call, int fd) {
  struct stat link;
  char name[32], text[128];
  if (fd < 0 || lstat(descriptor_link(call, fd), &link) < 0 || (link.st_mode & S_IRWXU)) return fd >= 0;
  snprintf(name, sizeof name, "fdinfo/%d", fd);
  read_proc(call->thread, name, text, sizeof text);
  const char *flags = strstr(text, "flags:");
  return !flags || !(strtol(flags + strlen("flags:"), NULL, 8) & O_PATH);
}

/* Any other call goes to the supervisor. */
bool change_metadata(const struct call *call, long *result) {
  const struct form *form = FORMS;
  while (form->number != call->number)
    if (++form == FORMS + sizeof FORMS / sizeof *FORMS) return false;
  const uint64_t *a = call->arguments;
  int base = form->base == NONE ? AT_FDCWD : (int)a[form->base];
  int flags = form->flags == NONE ? 0 : form->flags == NEVER_FOLLOWS ? AT_SYMLINK_NOFOLLOW : (int)a[form->flags];
  bool by_descriptor = form->path == NONE || (is_times(form) && base != AT_FDCWD && !a[form->path]);
  enum last_name last = flags & AT_SYMLINK_NOFOLLOW ? NO_FOLLOW : FOLLOW;
  TARGET(target);
  *target.path = '\0';
  bool invalid = (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) ||
                 (form->change == LENGTH && (off_t)a[form->value] < 0);
  long error = invalid                                 ? -EINVAL
               : by_descriptor && !is_open(call, base) ? -EBADF
               : by_descriptor                         ? look_up(call, base, "", FOLLOW, 0, &target)
               : find(call, base, a[form->path], last, flags, CHANGE, &target);
  if (error) lookup_failed(call, &target, CHANGE, error);
  *result = !error ? change(call, form, &target) : options[GUARD_METADATA] ? error : PASS_ON;
  return true;
}
