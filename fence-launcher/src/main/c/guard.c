/*
 * When a host process replaces a file, as git does with its config and editors do on saving, the
 * kernel drops every mount on that file. The guard is a child of `outside` that mounts the cover
 * again, and also covers a hidden path that appears later. It stays outside the PID namespace, so
 * nothing inside needs a capability. If it cannot cover a path it exits, which ends the launch.
 */
#include "launcher.h"

#include <sched.h>

enum { GET_OWNING_USER_NAMESPACE = 0xb701, SAVED_STDERR_FD = 3, PARENT_FD, LINK_FD };

/* Waits for an event on `fd`, which may be -1. Exits if `outside` has gone. */
static void await(int fd, short event, int millis) {
  struct pollfd events[2] = {{fd, event, 0}, {PARENT_FD, 0, 0}};
  if (poll(events, 2, millis) > 0 && events[1].revents) _exit(0);
}

/* For a launch that is ending by itself, where our exit would be taken for a failure. */
static _Noreturn void await_end(void) {
  for (;;) await(-1, 0, -1);
}

static int open_in_proc(pid_t pid, const char *name) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
  int fd = open(path, O_RDONLY);
  if (fd < 0 && (errno == ENOENT || errno == ESRCH || errno == EINVAL)) await_end();
  if (fd < 0) fail("cannot guard the launch:", path);
  return fd;
}

static void enter(int mount_namespace) {
  /* EINVAL: root was given no user namespace, so we are in the right one already. */
  int owner = ioctl(mount_namespace, GET_OWNING_USER_NAMESPACE);
  if (owner < 0 || (setns(owner, CLONE_NEWUSER) < 0 && errno != EINVAL) ||
      setns(mount_namespace, CLONE_NEWNS) < 0)
    fail("cannot guard the launch:", "entering its namespace");
}

static _Noreturn void keep_covered(const struct script *script, int mountinfo) {
  /* The pause grows with the number of paths, so that checking thousands takes little processor time. */
  for (;;) await(mountinfo, POLLPRI, CHECK_INTERVAL_MILLIS + repair_covers(script));
}

/* Returns this process's end of a pipe between the two, which hangs up when the other has ended. */
static int fork_guard(pid_t *pid) {
  int ends[2];
  if (pipe(ends) < 0 || (*pid = fork()) < 0) fail("cannot start", "the guard");
  close(ends[*pid == 0 ? 0 : 1]);
  return *pid == 0 ? dup2(ends[1], PARENT_FD) : ends[0];
}

/* Guards a command that is running. Returns a descriptor that hangs up if the guard fails. */
int start_guard(const struct script *script, pid_t wrapper, pid_t *pid) {
  int pipe_end = fork_guard(pid);
  if (*pid > 0) return pipe_end;
  close_from(PARENT_FD + 1);
  pid_t first = signal_children(wrapper, 0, 0);
  int mountinfo = open_in_proc(first, "mountinfo");
  enter(open_in_proc(first, "ns/mnt"));
  keep_covered(script, mountinfo);
}

/*
 * The same for via-channel, where `inside` has no capability. It waits at the other end of `link`
 * while the guard applies the section `mount`. Until then the guard's errors go to the channel.
 */
int start_mounting_guard(const struct script *script, int link, int channel) {
  pid_t pid;
  int pipe_end = fork_guard(&pid);
  if (pid > 0) return pipe_end;
  if (dup2(STDERR_FILENO, SAVED_STDERR_FD) < 0 || dup2(channel, STDERR_FILENO) < 0 || dup2(link, LINK_FD) < 0)
    fail("cannot start", "the guard");
  close_from(LINK_FD + 1);
  await(LINK_FD, POLLIN, -1);
  /* The wrapper has failed. It reports why, and our exit would cut that short. */
  if (recv(LINK_FD, &(char){0}, 1, MSG_PEEK) != 1) await_end();

  struct fd_message mounts = receive_fds(LINK_FD);
  struct stat theirs, ours;
  if (mounts.count != 2 || fstat(mounts.fds[1], &theirs) < 0 || stat("/proc/self/ns/mnt", &ours) < 0)
    fail("cannot guard the launch:", "finding its namespace");
  if (theirs.st_ino == ours.st_ino) refuse("there is no fence", "the command shares the host's mounts");
  enter(mounts.fds[1]);
  /* First, because `seal` would make an uncovered path a mount point, which then passes the check. */
  repair_covers(script);
  apply_mounts(script, false);
  if (dup2(SAVED_STDERR_FD, STDERR_FILENO) < 0 || !write_all(LINK_FD, "", 1))
    fail("cannot start", "the command");
  keep_covered(script, mounts.fds[0]);
}
