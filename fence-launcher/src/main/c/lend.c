/*
 * An engine starts a container far from `watch`, so the first process in it inherits nothing.
 * `lend`, outside, runs the engine's client and hands `borrow`, inside, the descriptors that `run`
 * would have inherited. From then on it checks the container's mounts, where no child can stop it.
 */
#include "launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* A path that appears raises no event, so each is also looked at this often. */
enum { INTERVAL_MILLIS = 100, EXIT_KILLED = 128 + SIGKILL, RESOLVE_IN_ROOT = 16 };

/* Returns -1 if the socket cannot be bound or reached. */
static int unix_socket(const char *path, bool serve) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (strlen(path) >= sizeof address.sun_path) refuse("path too long", path);
  strcpy(address.sun_path, path);
  int fd = private_fd(socket(AF_UNIX, SOCK_STREAM, 0), path);
  struct sockaddr *name = (struct sockaddr *)&address;
  if (serve) return bind(fd, name, sizeof address) == 0 && listen(fd, 1) == 0 ? fd : -1;
  return connect(fd, name, sizeof address) == 0 ? fd : -1;
}

/* Without a terminal on both ends the client would fail, and the streams are lent instead. */
static pid_t start_client(char **argv) {
  bool terminal = false, have_one = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
  char **kept = argv;
  for (char **next = argv; *next; next++) {
    bool asks = is(*next, "--tty") || is(*next, "--interactive");
    terminal |= asks && have_one;
    if (!asks || have_one) *kept++ = *next;
  }
  *kept = NULL;
  pid_t pid = fork();
  if (pid < 0) fail("cannot start", *argv);
  if (pid > 0) return pid;
  int nothing = open("/dev/null", O_RDWR);
  if (!terminal && (dup2(nothing, STDIN_FILENO) < 0 || dup2(nothing, STDOUT_FILENO) < 0))
    fail("cannot open", "/dev/null");
  close_from(SAVED_STDERR_FD);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  execve(*argv, argv, (char *[]){NULL});
  fail("cannot start", *argv);
}

static struct stat identify(int fd, const char *path) {
  struct stat file;
  if (fd < 0 || fstat(fd, &file) < 0) fail("cannot verify the mount of", path);
  close(fd);
  return file;
}

/* The way inside may lead through a link of the image's own. */
static bool is_same(const char *path, const char *source) {
  uint64_t how[3] = {O_PATH, 0, RESOLVE_IN_ROOT};
  struct stat inside = identify((int)syscall(CALL_OPENAT2, AT_FDCWD, path, how, sizeof how), path + 1);
  struct stat outside = identify(refer(AT_FDCWD, source, 0), source);
  return inside.st_dev == outside.st_dev && inside.st_ino == outside.st_ino;
}

static bool is_present(const char *path) {
  int fd = refer(AT_FDCWD, path, 0);
  return fd < 0 ? errno != ENOENT && errno != ENOTDIR && errno != EACCES : close(fd) == 0;
}

/*
 * Returns a path that is not as the checks say, or NULL. Our working directory is the container's
 * root, so a relative path is the container's, and an absolute one the host's.
 */
static const char *first_fault(struct words checks, bool starting) {
  for (const char *check; !is(check = word(&checks), "end");) {
    const char *path = word(&checks);
    if (is(check, "same")) {
      /* The engine follows links, and another launch may have swapped a folder for one. */
      const char *source = word(&checks);
      if (starting && !is_same(path, source)) return path;
    } else if (is(check, "mounted") || is(check, "mounted-if-present")) {
      if (!is_mount_point(path) && (is(check, "mounted") || is_present(path))) return path;
    } else {
      refuse("unknown check", check);
    }
  }
  return NULL;
}

static _Noreturn void end_launch(const char *why, const char *subject) {
  dprintf(SAVED_STDERR_FD, "fence-launcher: ending the launch: %s%s\n", why, printable(subject));
  _exit(EXIT_KILLED);
}

/* Returns a descriptor that signals each change to the container's mounts. */
static int admit(int link, struct words checks, struct parcel *loan) {
  struct parcel view = receive_parcel(link);
  if (view.count != 2 || fchdir(view.fds[0]) < 0) fail("cannot enter", "the container's root");
  close(view.fds[0]);
  const char *fault = first_fault(checks, true);
  if (fault) refuse("this path changed while it was being mounted", fault + 1);
  send_parcel(link, loan);
  return view.fds[1];
}

/* Arguments: the checks' descriptor, a socket to make, descriptors to lend, `--`, and the client. */
int lend(struct words *arguments) {
  struct words checks = read_script((int)number(arguments));
  const char *path = word(arguments);
  struct parcel loan = {0};
  for (int fd = 0; fd <= SAVED_STDERR_FD; fd++) add_to_parcel(&loan, (uint64_t)fd, fd);
  while (*arguments->next && !is(*arguments->next, "--")) {
    uint64_t fd = number(arguments);
    add_to_parcel(&loan, fd, (int)fd);
  }
  word(arguments);
  if (!*arguments->next) refuse("usage", "lend CHECKS SOCKET DESCRIPTOR... -- CLIENT");

  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  enum { CLIENT, LISTENER, LINK, MOUNTS, COUNT };
  struct pollfd events[COUNT] = {
      [CLIENT] = {signal_reader(&child), POLLIN, 0},
      [LISTENER] = {unix_socket(path, true), POLLIN, 0},
      [LINK] = {-1, POLLIN, 0},
      [MOUNTS] = {-1, POLLPRI, 0},
  };
  if (events[LISTENER].fd < 0) fail("cannot listen on", path);
  pid_t client = start_client(arguments->next);
  int status;
  do {
    if (poll(events, COUNT, events[LINK].fd < 0 ? -1 : INTERVAL_MILLIS) < 0) fail("cannot wait for", "events");
    if (events[LISTENER].revents) {
      events[LINK].fd = private_fd(accept(events[LISTENER].fd, NULL, NULL), path);
      close(events[LISTENER].fd);
      events[LISTENER].fd = -1;
      events[MOUNTS].fd = admit(events[LINK].fd, checks, &loan);
    } else if (events[LINK].revents) {
      /* `run` has gone. Holding its mounts would keep the engine from removing them. */
      close(events[MOUNTS].fd);
      events[LINK].fd = events[MOUNTS].fd = -1;
      if (chdir("/") < 0) fail("cannot leave", "the container's root");
    } else if (events[LINK].fd >= 0) {
      const char *fault = first_fault(checks, false);
      if (fault) end_launch("the host replaced, removed or created the denied path ", fault + 1);
    }
    struct signalfd_siginfo ignored;
    if (events[CLIENT].revents && read(events[CLIENT].fd, &ignored, sizeof ignored) < 0)
      fail("cannot read", "signals");
  } while (!has_ended(client, &status));

  if (events[LINK].fd >= 0 && poll(&events[LINK], 1, 0) == 0)
    end_launch("the engine or its client went away", "");
  /* The client has waited for the removal of a container that ran. This tells the JVM so. */
  if (events[LISTENER].fd < 0 && WIFEXITED(status) && WEXITSTATUS(status) != EXIT_LAUNCHER) unlink(path);
  return exit_code(status);
}

/* Arguments: the socket of `lend`, then those of `run`. */
int borrow(struct words *arguments) {
  const char *path = word(arguments);
  int link = unix_socket(path, false);
  if (link < 0) fail("cannot reach", path);
  struct parcel view = {0};
  add_to_parcel(&view, 0, private_fd(open("/", O_PATH), "/"));
  add_to_parcel(&view, 0, private_fd(open("/proc/self/mountinfo", O_RDONLY), "/proc/self/mountinfo"));
  send_parcel(link, &view);
  close(view.fds[0]);
  close(view.fds[1]);

  struct parcel loan = receive_parcel(link);
  /* The host's terminal cannot control a process here, so one that the engine made stands for it. */
  bool own_terminal = isatty(STDIN_FILENO);
  /* The client gives it a size only after the start, when the command may already have asked. */
  struct winsize size;
  if (own_terminal && ioctl(loan.fds[0], TIOCGWINSZ, &size) == 0) ioctl(STDIN_FILENO, TIOCSWINSZ, &size);
  for (int i = 0; i < loan.count; i++) {
    int wanted = loan.numbers[i], fd = loan.fds[i];
    if (own_terminal && (wanted < CHANNEL_FD || (wanted == SAVED_STDERR_FD && isatty(fd)))) fd = STDIN_FILENO;
    if (dup2(fd, wanted) < 0) fail("cannot take", "a descriptor");
    close(loan.fds[i]);
  }
  return run(arguments);
}

/* Where nothing can be lent. Arguments: a file that stands for the channel, and the script. */
int alone(struct words *arguments) {
  const char *report = word(arguments), *script = word(arguments);
  int channel = private_fd(open(report, O_WRONLY | O_APPEND), report);
  char fd[16];
  snprintf(fd, sizeof fd, "%d", private_fd(open(script, O_RDONLY), script));
  if (dup2(STDERR_FILENO, SAVED_STDERR_FD) < 0 || dup2(channel, CHANNEL_FD) < 0) fail("cannot take", report);
  return run(&(struct words){(char *[]){fd, NULL}});
}

/* Tries a socket, whose listener is the judge, and prints the Landlock ABI. */
int reach(struct words *arguments) {
  unix_socket(word(arguments), false);
  return printf("%d\n", landlock_abi()) < 0;
}
