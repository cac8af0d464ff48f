/* The keeper: see watch.c. */
#include "launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A command that is over by then is spared the cost of a guard. */
enum { GUARD_DELAY_MILLIS = 20 };

static pid_t start_wrapper(const struct options *options, int channel) {
  char *environment[] = {options->job ? JOB_VARIABLE "=1" : NULL, NULL};
  pid_t pid = vfork();
  if (pid < 0) fail("cannot start", *options->wrapper);
  if (pid > 0) return pid;
  bool ready = dup2(STDERR_FILENO, SAVED_STDERR_FD) >= 0 && dup2(channel, CHANNEL_FD) >= 0;
  for (int i = 0; i < options->passed_count; i++)
    ready = ready && dup2(options->passed[i], FIRST_PASSED_FD + i) >= 0;
  if (ready) execve(*options->wrapper, options->wrapper, environment);
  fail("cannot start", *options->wrapper);
}

/* Tells a reaper in another JVM that this tree may still be running. */
static void hold_lock(const char *path) {
  struct flock second_byte = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = 1, .l_len = 1};
  if (fcntl(private_fd(open(path, O_RDONLY), path), F_SETLK, &second_byte) < 0)
    fail("cannot lock", path);
}

/* The socket closes when the JVM dies, unless a native fork in it holds a copy. This covers that. */
static int watch_owner(int control) {
  struct ucred owner;
  socklen_t size = sizeof owner;
  if (getsockopt(control, SOL_SOCKET, SO_PEERCRED, &owner, &size) < 0) return -1;
  return (int)syscall(CALL_PIDFD_OPEN, owner.pid, 0);
}

/* Copies what is waiting on a socket; false at its end. */
static bool pass_on(int from, int to) {
  char bytes[512];
  ssize_t count = recv(from, bytes, sizeof bytes, MSG_DONTWAIT);
  if (count > 0) send(to, bytes, (size_t)count, MSG_DONTWAIT | MSG_NOSIGNAL);
  return count > 0;
}

static void signal_front(pid_t front, int signal_number) {
  if (getppid() == front) kill(front, signal_number);
}

/* Each zero byte on the channel moves the launch on. */
enum stage { STARTING, RUNNING, OVER };

/* Acts on what the channel says; false at its end. */
static bool report(int channel, const struct options *options, enum stage *stage) {
  char bytes[512];
  ssize_t count = recv(channel, bytes, sizeof bytes, MSG_DONTWAIT);
  if (count > 0 && *stage == STARTING) {
    send(options->control, bytes, (size_t)count, MSG_DONTWAIT | MSG_NOSIGNAL);
    /* Also for a spawner that shows its user only standard error. */
    write_all(STDERR_FILENO, bytes, strnlen(bytes, (size_t)count));
  }
  for (ssize_t i = 0; i < count; i++) {
    if (bytes[i] == '\0' && *stage != OVER) ++*stage;
    if (bytes[i] == JOB_STOPPED && *stage == RUNNING) signal_front(options->front, JOB_SIGNAL);
  }
  return count > 0;
}

/* Returns a descriptor that hangs up when the guard ends, which it does only on failure. */
static int start_guard(int script, pid_t wrapper, pid_t *pid) {
  int lifeline[2];
  if (pipe(lifeline) < 0 || (*pid = fork()) < 0) fail("cannot start", "the guard");
  /* The guard closes the private descriptors, and the pipe's are below those. */
  if (*pid == 0) guard(script, wrapper);
  close(lifeline[1]);
  return lifeline[0];
}

int keep(const struct options *options, int front) {
  sigset_t all, child_ended;
  /* The wrapper inherits this mask, and so outlives the Ctrl-C that is meant for the command. */
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) fail("cannot become", "a subreaper");
  if (options->lock) hold_lock(options->lock);
  int pair[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0) fail("cannot make", "a socket pair");
  int channel = private_fd(pair[0], "a socket"), far_end = private_fd(pair[1], "a socket");

  /* Out of the spawner's group, so that killing that group leaves the keeper to finish the job. */
  if (!options->terminal) setsid();
  pid_t wrapper = start_wrapper(options, far_end), guardian = 0;
  if (options->terminal) setsid();
  close(far_end);

  enum { CHILD, CHANNEL, CONTROL, FRONT, OWNER, GUARD, COUNT };
  struct pollfd events[COUNT] = {
      [CHILD] = {signal_reader(&child_ended), POLLIN, 0},
      [CHANNEL] = {channel, POLLIN, 0},
      [CONTROL] = {options->control, POLLIN, 0},
      [FRONT] = {front, POLLIN, 0},
      [OWNER] = {watch_owner(options->control), POLLIN, 0},
      [GUARD] = {-1, POLLIN, 0},
  };
  enum stage stage = STARTING;
  int status = SIGKILL;
  for (;;) {
    bool guard_due = stage == RUNNING && options->guarded >= 0 && !guardian;
    int ready = poll(events, COUNT, guard_due ? GUARD_DELAY_MILLIS : -1);
    if (ready < 0 && errno != EINTR) break;
    if (ready == 0) events[GUARD].fd = start_guard(options->guarded, wrapper, &guardian);
    if (events[CHANNEL].revents && !report(channel, options, &stage)) events[CHANNEL].fd = -1;
    if (stage == OVER && events[CONTROL].fd >= 0) {
      /* The JVM will now remove its placeholders and close the socket, and neither is a fault. */
      if (guardian) kill(guardian, SIGKILL);
      shutdown(options->control, SHUT_WR);
      events[CONTROL] = events[GUARD] = (struct pollfd){.fd = -1};
    }
    struct signalfd_siginfo ignored;
    if (events[GUARD].revents || events[OWNER].revents ||
        (events[CHILD].revents && read(events[CHILD].fd, &ignored, sizeof ignored) > 0 &&
         has_ended(wrapper, &status)) ||
        (events[CONTROL].revents && !pass_on(options->control, channel)) ||
        (events[FRONT].revents && !pass_on(front, channel)))
      break;
  }
  end_tree();
  while (report(channel, options, &stage)) continue;
  /* A stopped front would never exit. */
  signal_front(options->front, SIGCONT);
  return stage != STARTING || status == SIGKILL ? exit_code(status) : EXIT_LAUNCHER;
}
