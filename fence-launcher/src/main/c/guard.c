/*
 * When someone outside replaces a file, as git does its config and editors do on saving, the kernel
 * drops every mount on it. The guard mounts the cover again, and also covers a hidden path that
 * appears later. It runs outside the PID namespace, so nothing inside needs a capability. Whatever
 * it cannot cover, it reports by exiting, and `watch` then ends the launch.
 */
#include "launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { GET_OWNING_USER_NAMESPACE = 0xb701, TREE_CLONE = 1, RECURSIVE = 0x8000 };
enum { FROM_FD_TO_FD = 0x44, SET_STRING = 1, CREATE = 6, SEALED = 1 | 2 | 4 /* ro, nosuid, nodev */ };

/* A path that appears raises no event, so each is also looked at this often. */
enum { INTERVAL_MILLIS = 100 };

/* Covering fails if the file is replaced meanwhile. With no limit, a child could keep it so. */
enum { COVER_TRIES = 8 };

/* The second is a pipe to `watch`, which fails when that has gone. */
static struct pollfd events[2] = {{-1, POLLPRI, 0}, {-1, 0, 0}};

static void rest(int millis) {
  if (poll(events, 2, millis) > 0 && events[1].revents) _exit(0);
}

static int open_of(pid_t pid, const char *name) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
  int fd = open(path, O_RDONLY);
  /* The launch is ending by itself, and our exit would be taken for a failure. */
  bool ending = fd < 0 && (errno == ENOENT || errno == ESRCH || errno == EINVAL);
  while (ending) rest(-1);
  if (fd < 0) fail("cannot guard the launch:", path);
  return fd;
}

static void enter(int mounts) {
  /* EINVAL: root was given no user namespace, so we are in the right one already. */
  int owner = ioctl(mounts, GET_OWNING_USER_NAMESPACE);
  if (owner < 0 || (setns(owner, CLONE_NEWUSER) < 0 && errno != EINVAL) ||
      setns(mounts, CLONE_NEWNS) < 0)
    fail("cannot guard the launch:", "entering its namespace");
}

static int sealed_copy(int folder, const char *path) {
  uint64_t attributes[4] = {SEALED};
  int copy = (int)syscall(CALL_OPEN_TREE, folder, path, TREE_CLONE | RECURSIVE | AT_EMPTY_PATH);
  int flags = AT_EMPTY_PATH | RECURSIVE;
  return syscall(CALL_MOUNT_SETATTR, copy, "", flags, attributes, sizeof attributes) < 0 ? -1 : copy;
}

static int unreadable_folder(void) {
  int system = (int)syscall(CALL_FSOPEN, "tmpfs", 0);
  if (syscall(CALL_FSCONFIG, system, SET_STRING, "mode", "0", 0) < 0 ||
      syscall(CALL_FSCONFIG, system, CREATE, NULL, NULL, 0) < 0)
    return -1;
  int folder = (int)syscall(CALL_FSMOUNT, system, 0, SEALED);
  close(system);
  return folder;
}

bool cover(int target, bool hide) {
  struct stat file;
  if (fstat(target, &file) < 0) return false;
  /* A device on a nodev mount cannot be opened. */
  int mount = !hide                  ? sealed_copy(target, "")
              : S_ISDIR(file.st_mode) ? unreadable_folder()
                                      : sealed_copy(AT_FDCWD, "/dev/null");
  bool covered = mount >= 0 && syscall(CALL_MOVE_MOUNT, mount, "", target, "", FROM_FD_TO_FD) == 0;
  int error = errno;
  close(mount);
  errno = error;
  return covered;
}

/* Kinds: "read-only" and "hidden" lie in a writable folder and must exist; "if-present" is hidden. */
static void check(const char *kind, const char *path) {
  bool optional = is(kind, "if-present");
  for (int tries = 1;; tries++) {
    int target = refer(AT_FDCWD, path, 0);
    if (target < 0 && !optional) fail("ending the launch, which could now write", path);
    bool safe = target < 0 || is_mount_point(path) || cover(target, !is(kind, "read-only"));
    if (!safe && tries == COVER_TRIES) fail("ending the launch: cannot cover", path);
    close(target);
    if (safe) return;
  }
}

static int check_all(struct words script) {
  int count = 0;
  for (; is(word(&script), "guard"); count++) {
    const char *kind = word(&script);
    check(kind, word(&script));
  }
  return count;
}

static _Noreturn void keep_checking(struct words script) {
  /* Longer for thousands of paths, so that looking stays a small part of the time. */
  for (;;) rest(INTERVAL_MILLIS + check_all(script));
}

_Noreturn void guard(int script, pid_t wrapper, int lifeline) {
  struct words all = read_script(script);
  events[1].fd = dup2(lifeline, FIRST_PASSED_FD);
  close_from(FIRST_PASSED_FD + 1);
  pid_t first = signal_children(wrapper, 0);
  events[0].fd = open_of(first, "mountinfo");
  enter(open_of(first, "ns/mnt"));
  keep_checking(all);
}

/* The command waits at the other end of `meeting`. Until then, standard error is the channel. */
_Noreturn void fit_and_guard(const struct options *options, int meeting, int lifeline) {
  struct words all = read_script(options->guarded), fittings = read_script(options->fittings);
  events[1].fd = dup2(lifeline, FIRST_PASSED_FD);
  meeting = dup2(meeting, FIRST_PASSED_FD + 1);
  close_from(FIRST_PASSED_FD + 2);
  /* If the wrapper gives up, it says why, and our exit would cut that short. */
  events[0] = (struct pollfd){meeting, POLLIN, 0};
  rest(-1);
  events[0].fd = -1;
  if (recv(meeting, &(char){0}, 1, MSG_PEEK) != 1)
    for (;;) rest(-1);

  struct parcel view = receive_parcel(meeting);
  struct stat theirs, ours;
  if (view.count != 2 || fstat(view.fds[1], &theirs) < 0 || stat("/proc/self/ns/mnt", &ours) < 0)
    fail("cannot guard the launch:", "finding its namespace");
  if (theirs.st_ino == ours.st_ino) refuse("there is no fence", "the command shares the host's mounts");
  enter(view.fds[1]);
  check_all(all);
  fit(fittings);
  if (dup2(SAVED_STDERR_FD, STDERR_FILENO) < 0 || !write_all(meeting, "", 1))
    fail("cannot start", "the command");
  events[0] = (struct pollfd){view.fds[0], POLLPRI, 0};
  keep_checking(all);
}
