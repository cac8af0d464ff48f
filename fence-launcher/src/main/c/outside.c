/*
 * `outside` is the process that a spawner holds. It starts the wrapper, passes signals on, and exits
 * with the command's status. As a subreaper, it kills the tree when the JVM says so or dies. If it
 * is killed itself, `inside` sees the channel close and kills the tree.
 *
 * A parent-death signal would not work: it follows the Java thread that spawned, not the JVM.
 */
#include "launcher.h"

/* A command that ends sooner than this does not pay for starting a guard. */
enum { GUARD_DELAY_MILLIS = 20 };

struct launch {
  struct script script;
  int control;
  struct channel channel;
  /* Whether the command gets the terminal as a foreground job of its own. */
  bool job;
};

static bool in_foreground(void) { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

/* The command was suspended: suspend our own job too, and return how it was resumed. */
static char suspend(void) {
  if (!in_foreground()) kill(0, SIGTSTP);
  return in_foreground() ? JOB_TO_FOREGROUND : SIGCONT;
}

/* Takes it only from a group that has gone. If the JVM has died, its shell has the terminal by now. */
static void take_terminal_back(void) {
  pid_t holder = tcgetpgrp(STDIN_FILENO);
  if (holder > 0 && kill(-holder, 0) < 0 && errno == ESRCH) tcsetpgrp(STDIN_FILENO, getpgrp());
}

static pid_t start_wrapper(const struct launch *launch, struct fd_message *passed, char **argv) {
  char **const *given = launch->script.given;
  char *environment[] = {launch->job ? JOB_VARIABLE "=1" : NULL, NULL};
  pid_t pid = given[VIA_SOCKET] ? fork() : vfork();
  if (pid < 0) fail("cannot start", *argv);
  if (pid > 0) return pid;
  struct fd_message inherited = *passed;
  if (given[VIA_CHANNEL]) {
    /* The rest has been sent, so the wrapper can neither read nor write the command's streams. */
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    inherited.count = 0;
    add_fd(&inherited, STDIN_FILENO, nothing);
    add_fd(&inherited, STDOUT_FILENO, nothing);
    add_fd(&inherited, CHANNEL_FD, *find_fd(passed, CHANNEL_FD));
  }
  /* bwrap refuses to run for an ordinary user who has capabilities, as a service may. */
  if (given[VIA_INHERITANCE] || given[VIA_CHANNEL]) prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
  /* Leave the spawner's group, so that `inside` can still clean up if that group is killed. */
  if (!install_fds(&inherited) || (!given[TERMINAL] && setpgid(0, 0) < 0)) fail("cannot start", *argv);
  if (given[VIA_SOCKET]) {
    close_from(FIRST_PRIVATE_FD);
    _exit(run_container(&launch->script, passed, argv));
  }
  execve(*argv, argv, environment);
  fail("cannot start", *argv);
}

/* The control socket stays open after the JVM's death if a native fork holds a copy. A pidfd does not. */
static int watch_jvm(int control) {
  struct ucred jvm;
  if (getsockopt(control, SOL_SOCKET, SO_PEERCRED, &jvm, &(socklen_t){sizeof jvm}) < 0) return -1;
  return (int)syscall(CALL_PIDFD_OPEN, jvm.pid, 0);
}

/* Acts on what has arrived on the channel. False if nothing has. */
static bool take_news(struct launch *launch) {
  bool arrived = read_channel(&launch->channel, launch->control);
  if (launch->channel.suspended && launch->job) tell(launch->channel.fd, suspend());
  launch->channel.suspended = false;
  if (launch->channel.has_usage) {
    finish_watching();
    if (launch->script.given[ENGINE_CGROUP]) tell(launch->channel.fd, COUNTERS_READ);
  }
  launch->channel.has_usage = false;
  return arrived;
}

/* Passes on a signal that we were sent. True for SIGCHLD, which the caller handles. */
static bool read_signal(const struct launch *launch, int signals) {
  struct signalfd_siginfo info;
  if (read(signals, &info, sizeof info) != sizeof info) return false;
  /* A terminal signals the whole group for a key, but only the session's leader for a hang-up. */
  bool delivered = launch->script.given[TERMINAL] && info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
  if (info.ssi_signo != SIGCHLD && !delivered) tell(launch->channel.fd, (char)info.ssi_signo);
  return info.ssi_signo == SIGCHLD;
}

/* Returns the wrapper's wait status, or SIGKILL if the launch must end before the wrapper has. */
static int serve(struct launch *launch, pid_t wrapper, int mounting_guard) {
  bool via_channel = launch->script.given[VIA_CHANNEL];
  enum { SIGNALS, CHANNEL, ORDERS, JVM, GUARD, OUT_OF_MEMORY, FIRST_STREAM, COUNT = FIRST_STREAM + STREAMS };
  struct pollfd events[COUNT] = {
      [SIGNALS] = {forwarded_signals(), POLLIN, 0},
      [CHANNEL] = {launch->channel.fd, POLLIN, 0},
      [ORDERS] = {launch->control, POLLIN, 0},
      [JVM] = {watch_jvm(launch->control), POLLIN, 0},
      [GUARD] = {mounting_guard, POLLIN, 0},
  };
  bool has_covers = launch->script.given[COVERED] || launch->script.given[COVERED_IF_PRESENT];
  bool needs_guard = has_covers && launch->script.given[VIA_INHERITANCE];
  pid_t guard = 0;
  int status = SIGKILL;
  long guard_at = 0;
  for (;;) {
    int pause = watch();
    if (watcher_is_blind()) {
      dprintf(STDERR_FILENO, "fence-launcher: ending the launch: its processes cannot be watched\n");
      return status;
    }
    events[OUT_OF_MEMORY] = pause < 0 ? (struct pollfd){.fd = -1} : oom_event;
    for (int fd = 0; fd < STREAMS; fd++) events[FIRST_STREAM + fd] = stream_event(fd);
    bool guard_due = launch->channel.stage == RUNNING && needs_guard && !guard;
    if (guard_due && !guard_at) guard_at = now_millis() + GUARD_DELAY_MILLIS;
    if (guard_due && (pause < 0 || pause > GUARD_DELAY_MILLIS)) pause = GUARD_DELAY_MILLIS;
    if (poll(events, COUNT, pause) < 0 && errno != EINTR) return status;
    oom_event.revents = events[OUT_OF_MEMORY].revents;
    for (int fd = 0; fd < STREAMS; fd++)
      if (events[FIRST_STREAM + fd].revents) copy_stream(fd);
    if (guard_due && now_millis() + 1 >= guard_at) events[GUARD].fd = start_guard(&launch->script, wrapper, &guard);
    if (events[CHANNEL].revents && !take_news(launch)) events[CHANNEL].fd = -1;
    /* srt has processes of its own outside, so the JVM must wait until we have killed those too. */
    if (via_channel && launch->channel.status >= 0) return status;
    if (!via_channel && launch->channel.stage == OVER && events[ORDERS].fd >= 0) {
      /* The JVM will now remove its placeholders and close the socket. Neither is a failure. */
      if (guard) kill(guard, SIGKILL);
      remove_cgroups();
      shutdown(launch->control, SHUT_WR);
      events[ORDERS] = events[GUARD] = (struct pollfd){.fd = -1};
    }
    if (events[GUARD].revents || events[JVM].revents) return status;
    if (events[ORDERS].revents && !pass_order(launch->control, &launch->channel, catch_up)) return status;
    if (events[SIGNALS].revents && read_signal(launch, events[SIGNALS].fd) && has_ended(wrapper, &status))
      return status;
  }
}

/* Has `inside` end the tree itself, because only its broker knows the launch's names in shared folders. */
static void await_clean_up(struct launch *launch, pid_t inside) {
  shutdown(launch->channel.fd, SHUT_WR);
  kill(inside, SIGCONT);
  struct pollfd event = {launch->channel.fd, POLLIN, 0};
  while (launch->channel.stage == RUNNING && poll(&event, 1, -1) > 0 && take_news(launch)) continue;
}

static int finish(struct launch *launch, int status) {
  end_tree();
  while (take_news(launch)) continue;
  finish_watching();
  remove_cgroups();
  if (launch->script.given[TERMINAL]) take_terminal_back();
  int code = exit_code(status);
  if (launch->channel.stage == STARTING && status != SIGKILL) code = EXIT_LAUNCHER;
  if (launch->channel.stage != STARTING && launch->script.given[VIA_CHANNEL])
    code = launch->channel.status >= 0 ? launch->channel.status : EXIT_KILLED;
  return finish_streams() || code != 0 ? code : EXIT_LAUNCHER;
}

int outside(const char *script_path, char **wrapper) {
  int script_fd = open_script(script_path);
  struct launch launch = {.script = read_script(script_fd), .channel.status = -1};
  char **const *given = launch.script.given;
  /* Not in a pipeline, whose other programs may need the terminal too. */
  launch.job = given[TERMINAL] && in_foreground() && isatty(STDOUT_FILENO);
  /* With no mounts, Landlock and the supervisor judge a stream's file like any other. */
  if (given[VIA_INHERITANCE] || given[VIA_CHANNEL] || given[VIA_SOCKET]) pipe_file_streams();

  int pair[2];
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) fail("cannot become", "a subreaper");
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0) fail("cannot make", "a socket pair");
  launch.channel.fd = private_fd(pair[0], "a socket");
  /* That tells the watcher which process is the command, also across a PID namespace. */
  setsockopt(launch.channel.fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
  int far_end = private_fd(pair[1], "a socket");
  struct fd_message passed = open_descriptors(&launch.script, private_fd(script_fd, script_path), far_end);
  launch.control = *find_fd(&passed, CONTROL_FD);
  /* The script holds the command's secrets, which need not stay on disk. */
  if (unlink(script_path) < 0) fail("cannot remove", script_path);

  int link = given[VIA_CHANNEL] ? send_over_channel(launch.channel.fd, passed) : -1;
  pid_t pid = start_wrapper(&launch, &passed, wrapper);
  int guard = link >= 0 ? start_mounting_guard(&launch.script, link, far_end) : -1;
  close(link);
  close(far_end);
  for (int i = 0; i < passed.count; i++) {
    int as = passed.numbers[i];
    if (as >= SCRIPT_FD && as != CONTROL_FD && as != LOCK_FD) close(passed.fds[i]);
  }
  /* The wrapper is starting meanwhile. */
  make_cgroups(&launch.script, launch.channel.fd, launch.control);
  start_watcher(&launch.script, &launch.channel, launch.control);
  allow_suspending();
  int status = serve(&launch, pid, guard);
  if (status == SIGKILL) finish_watching();
  if (given[SHARED] && waitpid(pid, NULL, WNOHANG) == 0) await_clean_up(&launch, pid);
  return finish(&launch, status);
}
