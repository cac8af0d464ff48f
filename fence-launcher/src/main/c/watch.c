/*
 * `watch` is the process that a spawner holds, outside the fence. It starts the wrapper, passes
 * signals on, and exits with the command's status. As a subreaper, it kills the tree when the JVM
 * says so or dies. If it is killed itself, `run` sees its channel close and does the same inside.
 *
 * A parent-death signal would not do: it follows the Java thread that spawned, not the JVM.
 */
#include "launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A command that is over by then is spared the cost of a guard. */
enum { GUARD_DELAY_MILLIS = 20 };

/* Each zero byte on the channel moves the launch on. */
enum stage { STARTING, RUNNING, OVER };

/* What `receive` said of the command, since a wrapper such as srt may exit with another status. */
static int reported_status = -1;

static const int WATCHED[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                              SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};

static void check_streams(void) {
  for (int fd = 0; fd <= STDERR_FILENO; fd++) {
    struct stat stream;
    if (fstat(fd, &stream) < 0) {
      if (open("/dev/null", O_RDWR) != fd) fail("cannot open", "/dev/null");
    } else if (S_ISDIR(stream.st_mode)) {
      /* Paths below it would be looked up among the host's mounts, not the fence's. */
      refuse("a standard stream is a folder", "give a file, a pipe or a terminal");
    }
  }
}

static void tell(int socket, char byte) { send(socket, &byte, 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

static bool in_foreground(void) { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

/* The command was suspended: do the same to our job, and say how it was resumed. */
static char suspend(void) {
  if (!in_foreground()) kill(0, SIGTSTP);
  return in_foreground() ? JOB_TO_FOREGROUND : SIGCONT;
}

/* Only from a group that is gone: if the JVM has died, its shell has the terminal by now. */
static void take_terminal_back(void) {
  pid_t holder = tcgetpgrp(STDIN_FILENO);
  if (holder > 0 && kill(-holder, 0) < 0 && errno == ESRCH) tcsetpgrp(STDIN_FILENO, getpgrp());
}

static bool pass_all(const struct options *options, int channel) {
  bool ready = dup2(command_streams[STDIN_FILENO], STDIN_FILENO) >= 0 &&
               dup2(command_streams[STDOUT_FILENO], STDOUT_FILENO) >= 0 &&
               dup2(command_streams[STDERR_FILENO], SAVED_STDERR_FD) >= 0 && dup2(channel, CHANNEL_FD) >= 0;
  for (int i = 0; i < options->passed_count; i++)
    ready = ready && dup2(options->passed[i], FIRST_PASSED_FD + i) >= 0;
  return ready;
}

/* The rest has been handed down, so the wrapper can neither read nor write the command's streams. */
static bool pass_only(int channel) {
  int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  return dup2(nothing, STDIN_FILENO) >= 0 && dup2(nothing, STDOUT_FILENO) >= 0 &&
         dup2(channel, CHANNEL_FD) >= 0;
}

static pid_t start_wrapper(const struct options *options, int channel) {
  char *environment[] = {options->job ? JOB_VARIABLE "=1" : NULL, NULL};
  pid_t pid = vfork();
  if (pid < 0) fail("cannot start", *options->wrapper);
  if (pid > 0) return pid;
  bool ready = options->fittings >= 0 ? pass_only(channel) : pass_all(options, channel);
  /* bwrap will not run for an ordinary user who has capabilities, as a service may. */
  if (options->guarded >= 0) prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
  /* Out of the spawner's group, so that killing that group leaves `run` to finish in order. */
  if (ready && (options->terminal || setpgid(0, 0) == 0))
    execve(*options->wrapper, options->wrapper, environment);
  fail("cannot start", *options->wrapper);
}

/* Returns a descriptor that hangs up when the guard ends, which it does only on failure. */
static int start_guard(int script, pid_t wrapper, pid_t *pid) {
  int lifeline[2];
  if (pipe(lifeline) < 0 || (*pid = fork()) < 0) fail("cannot start", "the guard");
  close(lifeline[*pid == 0 ? 0 : 1]);
  if (*pid == 0) guard(script, wrapper, lifeline[1]);
  return lifeline[0];
}

/* As `start_guard`, for a guard that the command waits for. */
static int start_fitter(const struct options *options, int meeting, int far_end) {
  int lifeline[2];
  pid_t pid;
  if (pipe(lifeline) < 0 || (pid = fork()) < 0) fail("cannot start", "the guard");
  close(lifeline[pid == 0 ? 0 : 1]);
  if (pid > 0) return lifeline[0];
  int own_end = private_fd(lifeline[1], "a pipe");
  if (dup2(STDERR_FILENO, SAVED_STDERR_FD) < 0 || dup2(far_end, CHANNEL_FD) < 0)
    fail("cannot start", "the guard");
  fit_and_guard(options, meeting, own_end);
}

/* The socket closes when the JVM dies, unless a native fork in it holds a copy. This covers that. */
static int watch_owner(int control) {
  struct ucred owner;
  socklen_t size = sizeof owner;
  if (getsockopt(control, SOL_SOCKET, SO_PEERCRED, &owner, &size) < 0) return -1;
  return (int)syscall(CALL_PIDFD_OPEN, owner.pid, 0);
}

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
    if (*stage == OVER && reported_status < 0) reported_status = (unsigned char)bytes[i];
    if (bytes[i] == '\0' && *stage != OVER) ++*stage;
    if (bytes[i] == JOB_STOPPED && *stage == RUNNING && options->job) tell(channel, suspend());
  }
  return count > 0;
}

/* Passes on a signal that we were sent. True for the end of a child, which is ours to handle. */
static bool take_signal(int signals, int channel, bool terminal) {
  struct signalfd_siginfo info;
  if (read(signals, &info, sizeof info) != sizeof info) return false;
  /* The terminal sends its keys to the whole group, but a hang-up to the leader alone. */
  bool delivered = terminal && info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
  if (info.ssi_signo != SIGCHLD && !delivered) tell(channel, (char)info.ssi_signo);
  return info.ssi_signo == SIGCHLD;
}

/* Passes on a signal that the JVM asks for; false when it asks for the kill. */
static bool take_order(int control, int channel) {
  char signal_number;
  if (recv(control, &signal_number, 1, MSG_DONTWAIT) != 1) return false;
  tell(channel, signal_number);
  return true;
}

static int supervise(const struct options *options, pid_t wrapper, int channel, int fitter) {
  sigset_t watched;
  sigemptyset(&watched);
  for (size_t i = 0; i < sizeof WATCHED / sizeof *WATCHED; i++) sigaddset(&watched, WATCHED[i]);
  enum { SIGNALS, CHANNEL, CONTROL, OWNER, GUARD, FIRST_STREAM, COUNT = FIRST_STREAM + STREAMS };
  struct pollfd events[COUNT] = {
      [SIGNALS] = {signal_reader(&watched), POLLIN, 0},
      [CHANNEL] = {channel, POLLIN, 0},
      [CONTROL] = {options->control, POLLIN, 0},
      [OWNER] = {watch_owner(options->control), POLLIN, 0},
      [GUARD] = {fitter, POLLIN, 0},
  };
  enum stage stage = STARTING;
  pid_t guardian = 0;
  int status = SIGKILL;
  for (;;) {
    for (int fd = 0; fd < STREAMS; fd++) events[FIRST_STREAM + fd] = stream_event(fd);
    bool guard_due = stage == RUNNING && options->guarded >= 0 && fitter < 0 && !guardian;
    int ready = poll(events, COUNT, guard_due ? GUARD_DELAY_MILLIS : -1);
    if (ready < 0 && errno != EINTR) break;
    bool copied = false;
    for (int fd = 0; fd < STREAMS; fd++) copied |= events[FIRST_STREAM + fd].revents && copy_stream(fd);
    /* A command that keeps writing would otherwise put the guard off for ever. */
    if (guard_due && (ready == 0 || copied)) events[GUARD].fd = start_guard(options->guarded, wrapper, &guardian);
    if (events[CHANNEL].revents && !report(channel, options, &stage)) events[CHANNEL].fd = -1;
    /* Such a wrapper has processes of its own outside, and the JVM must wait for their end too. */
    if (fitter >= 0 && reported_status >= 0) break;
    if (fitter < 0 && stage == OVER && events[CONTROL].fd >= 0) {
      /* The JVM will now remove its placeholders and close the socket, and neither is a fault. */
      if (guardian) kill(guardian, SIGKILL);
      shutdown(options->control, SHUT_WR);
      close(options->guarded);
      events[CONTROL] = events[GUARD] = (struct pollfd){.fd = -1};
    }
    if (events[GUARD].revents || events[OWNER].revents) break;
    if (events[CONTROL].revents && !take_order(options->control, channel)) break;
    if (events[SIGNALS].revents && take_signal(events[SIGNALS].fd, channel, options->terminal) &&
        has_ended(wrapper, &status))
      break;
  }
  end_tree();
  while (report(channel, options, &stage)) continue;
  if (fitter >= 0 && stage != STARTING) return reported_status >= 0 ? reported_status : 128 + SIGKILL;
  return stage != STARTING || status == SIGKILL ? exit_code(status) : EXIT_LAUNCHER;
}

int watch(struct words *arguments) {
  /* The wrapper inherits this mask, and so outlives the Ctrl-C that is meant for the command. */
  sigset_t blocked;
  sigfillset(&blocked);
  sigprocmask(SIG_SETMASK, &blocked, NULL);
  signal(SIGCHLD, SIG_DFL);
  close_from(SAVED_STDERR_FD);
  check_streams();
  struct options options = parse_options(arguments);
  /* Not in a pipeline, whose other programs may need the terminal too. */
  options.job = options.terminal && in_foreground() && isatty(STDOUT_FILENO);

  if (!options.pass_files) pipe_file_streams();

  int pair[2];
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) fail("cannot become", "a subreaper");
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0) fail("cannot make", "a socket pair");
  int channel = private_fd(pair[0], "a socket"), far_end = private_fd(pair[1], "a socket");
  int meeting = options.fittings >= 0 ? hand_down(channel, &options) : -1;
  pid_t wrapper = start_wrapper(&options, far_end);
  int fitter = meeting >= 0 ? start_fitter(&options, meeting, far_end) : -1;
  close(meeting);
  close(far_end);
  for (int i = 0; i < options.passed_count; i++) {
    int fd = options.passed[i];
    if (fd != options.control && fd != options.lock && fd != options.guarded) close(fd);
  }
  /* A shell must see its job stop. */
  sigdelset(&blocked, SIGTSTP);
  sigdelset(&blocked, SIGTTIN);
  sigprocmask(SIG_SETMASK, &blocked, NULL);

  int code = supervise(&options, wrapper, channel, fitter);
  if (options.terminal) take_terminal_back();
  return finish_streams() || code != 0 ? code : EXIT_LAUNCHER;
}
