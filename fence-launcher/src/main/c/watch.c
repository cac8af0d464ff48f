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

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const int FORWARDED[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};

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
  struct options options = {.control = -1, .guarded = -1, .front = getpid()};
  for (const char *option; !is(option = word(words), "--");) {
    bool take = is(option, "--take");
    if (is(option, "--control")) {
      options.control = connect_control(word(words));
    } else if (is(option, "--lock")) {
      options.lock = word(words);
    } else if (is(option, "--guard") && options.passed_count > 0) {
      options.guarded = options.passed[options.passed_count - 1];
    } else if (is(option, "--terminal")) {
      options.terminal = true;
    } else if (take || is(option, "--refer")) {
      if (options.passed_count == FIRST_PRIVATE_FD - FIRST_PASSED_FD) refuse("too many", option);
      const char *path = word(words);
      int fd = open(path, take ? O_RDONLY : O_PATH);
      options.passed[options.passed_count++] = private_fd(fd, path);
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

static bool in_foreground(void) { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

/* The command was suspended: do the same to our job, and say how it was resumed. */
static char suspend(void) {
  if (!in_foreground()) kill(0, SIGTSTP);
  return in_foreground() ? JOB_TO_FOREGROUND : SIGCONT;
}

/* Only from a group that is gone: if the JVM has died, its shell has the terminal by now. */
static void take_terminal_back(void) {
  pid_t holder = tcgetpgrp(STDIN_FILENO);
  signal(SIGTTOU, SIG_IGN);
  if (holder > 0 && kill(-holder, 0) < 0 && errno == ESRCH) tcsetpgrp(STDIN_FILENO, getpgrp());
}

int watch(struct words *arguments) {
  close_from(SAVED_STDERR_FD);
  check_streams();
  struct options options = parse(arguments);

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, JOB_SIGNAL);
  for (size_t i = 0; i < sizeof FORWARDED / sizeof *FORWARDED; i++)
    sigaddset(&signals, FORWARDED[i]);
  signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_SETMASK, &signals, NULL);
  /* Not in a pipeline, whose other programs may need the terminal too. */
  options.job = options.terminal && in_foreground() && isatty(STDOUT_FILENO);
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
    if (received == JOB_SIGNAL) received = options.job ? suspend() : 0;
    if (received > 0 && received != SIGCHLD && !delivered)
      send(pair[0], &(char){(char)received}, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  }
  end_tree();
  if (options.terminal) take_terminal_back();
  return exit_code(status);
}
