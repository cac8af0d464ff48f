/*
 * `watch` stays outside the fence, as two processes that are both subreapers, so that the tree ends
 * whichever of them is killed:
 *
 *   front  is what the spawner holds. It passes signals on, and exits with the command's status.
 *   keeper is its child. It holds the control socket, starts the wrapper, and kills the tree when
 *          the JVM says so, the JVM dies or the front dies.
 *
 * A parent-death signal would not do: it follows the Java thread that spawned, not the JVM.
 */
#include "launcher.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

struct options {
  int control;
  const char *lock;
  bool terminal;
  int passed[FIRST_PRIVATE_FD - FIRST_PASSED_FD];
  int passed_count;
  char **wrapper;
};

static const int FORWARDED[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};

/* Moves a descriptor clear of those that the wrapper is given. */
static int private_fd(int fd, const char *name) {
  int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
  if (moved < 0) fail("cannot open", name);
  close(fd);
  return moved;
}

static int connect_control(const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (strlen(path) >= sizeof address.sun_path) refuse("path too long", path);
  strcpy(address.sun_path, path);
  int fd = private_fd(socket(AF_UNIX, SOCK_STREAM, 0), path);
  if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
    fail("the launch is closed or was already spawned; cannot reach", path);
  return fd;
}

static struct options parse(struct words *words) {
  struct options options = {.control = -1};
  for (const char *option; !is(option = word(words), "--");) {
    bool take = is(option, "--take");
    if (is(option, "--control")) {
      options.control = connect_control(word(words));
    } else if (is(option, "--lock")) {
      options.lock = word(words);
    } else if (is(option, "--terminal")) {
      options.terminal = true;
    } else if (take || is(option, "--refer")) {
      if (options.passed_count == FIRST_PRIVATE_FD - FIRST_PASSED_FD) refuse("too many", option);
      const char *path = word(words);
      options.passed[options.passed_count++] = private_fd(open(path, take ? O_RDONLY : O_PATH), path);
      /* The script holds the child's secrets, which need not stay on disk. */
      if (take && unlink(path) < 0) fail("cannot remove", path);
    } else {
      refuse("unknown option", option);
    }
  }
  options.wrapper = words->next;
  if (options.control < 0 || !*options.wrapper) refuse("usage", "watch --control SOCKET -- WRAPPER");
  return options;
}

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

static pid_t parent_of(const char *pid) {
  char path[300], text[512];
  snprintf(path, sizeof path, "/proc/%s/stat", pid);
  int fd = open(path, O_RDONLY);
  ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
  if (fd >= 0) close(fd);
  text[length < 0 ? 0 : length] = '\0';
  /* "pid (name) S parent", where the name may hold anything. */
  const char *name_end = strrchr(text, ')');
  return name_end && strlen(name_end) > 4 ? atoi(name_end + 4) : 0;
}

/* Only our own children are signalled: their ids cannot be reused until we reap them. */
static void kill_children(void) {
  DIR *processes = opendir("/proc");
  if (!processes) fail("cannot list", "/proc");
  for (struct dirent *entry; (entry = readdir(processes));) {
    pid_t pid = atoi(entry->d_name);
    if (pid > 0 && parent_of(entry->d_name) == getpid()) kill(pid, SIGKILL);
  }
  closedir(processes);
}

/* As each child dies its orphans become ours, so this ends only when no descendant is left. */
static void end_tree(void) {
  for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
    if (reaped == 0) {
      kill_children();
      waitpid(-1, NULL, __WALL);
    }
  }
}

static bool has_ended(pid_t child, int *status) {
  int reported;
  for (pid_t reaped; (reaped = waitpid(-1, &reported, WNOHANG)) > 0;) {
    if (reaped == child) {
      *status = reported;
      return true;
    }
  }
  return false;
}

static pid_t start_wrapper(const struct options *options, int channel) {
  pid_t pid = vfork();
  if (pid < 0) fail("cannot start", *options->wrapper);
  if (pid > 0) return pid;
  bool ready = dup2(STDERR_FILENO, SAVED_STDERR_FD) >= 0 && dup2(channel, CHANNEL_FD) >= 0;
  for (int i = 0; i < options->passed_count; i++)
    ready = ready && dup2(options->passed[i], FIRST_PASSED_FD + i) >= 0;
  if (ready) execve(*options->wrapper, options->wrapper, (char *[]){NULL});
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

/* Each zero byte on the channel moves the launch on. */
enum stage { STARTING, RUNNING, OVER };

/* Tells the JVM what the channel says; false at its end. */
static bool report(int channel, int control, enum stage *stage) {
  char bytes[512];
  ssize_t count = recv(channel, bytes, sizeof bytes, MSG_DONTWAIT);
  if (count > 0 && *stage == STARTING) {
    send(control, bytes, (size_t)count, MSG_DONTWAIT | MSG_NOSIGNAL);
    /* Also for a spawner that shows its user only standard error. */
    write_all(STDERR_FILENO, bytes, strnlen(bytes, (size_t)count));
  }
  for (ssize_t i = 0; i < count; i++)
    if (bytes[i] == '\0' && *stage != OVER && ++*stage == OVER) shutdown(control, SHUT_WR);
  return count > 0;
}

static int keep(const struct options *options, int front) {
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
  pid_t wrapper = start_wrapper(options, far_end);
  if (options->terminal) setsid();
  close(far_end);

  enum { CHILD, CHANNEL, CONTROL, FRONT, OWNER, COUNT };
  struct pollfd events[COUNT] = {
      [CHILD] = {signal_reader(&child_ended), POLLIN, 0},
      [CHANNEL] = {channel, POLLIN, 0},
      [CONTROL] = {options->control, POLLIN, 0},
      [FRONT] = {front, POLLIN, 0},
      [OWNER] = {watch_owner(options->control), POLLIN, 0},
  };
  enum stage stage = STARTING;
  int status = SIGKILL;
  while (poll(events, COUNT, -1) >= 0 || errno == EINTR) {
    struct signalfd_siginfo ignored;
    if (events[CHANNEL].revents && !report(channel, options->control, &stage))
      events[CHANNEL].fd = -1;
    /* The JVM now closes the socket, which no longer asks for a kill. */
    if (stage == OVER) events[CONTROL] = (struct pollfd){.fd = -1};
    if (events[CHILD].revents && read(events[CHILD].fd, &ignored, sizeof ignored) > 0 &&
        has_ended(wrapper, &status))
      break;
    if ((events[CONTROL].revents && !pass_on(options->control, channel)) ||
        (events[FRONT].revents && !pass_on(front, channel)) || events[OWNER].revents)
      break;
  }
  end_tree();
  while (report(channel, options->control, &stage)) continue;
  return stage != STARTING || status == SIGKILL ? exit_code(status) : EXIT_LAUNCHER;
}

int watch(struct words *arguments) {
  close_from(SAVED_STDERR_FD);
  check_streams();
  struct options options = parse(arguments);

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (size_t i = 0; i < sizeof FORWARDED / sizeof *FORWARDED; i++) sigaddset(&signals, FORWARDED[i]);
  signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_SETMASK, &signals, NULL);
  bool foreground = options.terminal && tcgetpgrp(STDIN_FILENO) == getpgrp();
  int pair[2];
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) fail("cannot become", "a subreaper");
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0) fail("cannot make", "a socket pair");
  pid_t keeper = fork();
  if (keeper < 0) fail("cannot start", "the keeper");
  if (keeper == 0) {
    close(pair[0]);
    _exit(keep(&options, private_fd(pair[1], "a socket")));
  }
  close(pair[1]);

  int status;
  for (siginfo_t info;;) {
    int received = sigwaitinfo(&signals, &info);
    if (received == SIGCHLD && has_ended(keeper, &status)) break;
    /* The terminal sends its keys to the whole group, but a hang-up to the leader alone. */
    bool delivered = options.terminal && info.si_code == SI_KERNEL && received != SIGHUP;
    if (received > 0 && received != SIGCHLD && !delivered)
      send(pair[0], &(char){(char)received}, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  }
  end_tree();
  if (foreground) {
    /* A shell inside takes the terminal, and cannot name the group to hand it back to. */
    signal(SIGTTOU, SIG_IGN);
    tcsetpgrp(STDIN_FILENO, getpgrp());
  }
  return exit_code(status);
}
