/*
 * `inside` is the first process in the boundary. It prepares the boundary, starts the command or a
 * session's command server in it, and stays to reap orphans, pass signals on and serve the relays.
 */
#include "launcher.h"

#include <sys/epoll.h>

enum { MAX_EVENTS = 64, COUNTERS_MILLIS = 2000 };

/* Whether our parent is a container's init, which passes on the engine's signals. */
static bool under_init;

/* Whether `outside` needs the exit status from us, because the wrapper may exit with another. */
static bool reports_status;

static bool has_broker, has_ports, has_engine_cgroup;

/* Whether a signal ended the command, which its exit status cannot show. */
static bool was_signalled = true;

/* In a session, the pipe on which the shims ask to have their trees killed. */
static int kill_requests = -1;

/* Does all that depends on no command. restrict_self then applies the Landlock and seccomp rules. */
static void prepare_boundary(const struct script *script) {
  /* With via-channel, the guard has made the mounts by now. */
  if (!script->given[VIA_CHANNEL]) apply_mounts(script, true);
  if (script->given[BOUND]) {
    verify_binds(script, AT_FDCWD, HOST_ROOT_FD);
    close(HOST_ROOT_FD);
  }
  raise_descriptor_limit();
  relay_listen(script);
  seccomp_prepare(script);
  if (!script->given[MONITOR]) {
    drop_capabilities();
    /* This process may do more than the command, so the command must not reach its memory or descriptors. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0) fail("cannot hide", "the launcher");
  }
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) fail("cannot become", "a subreaper");
  landlock_prepare(script, true);
  /* The broker reads its table meanwhile. */
  broker_start(script);
  landlock_prepare(script, false);
  broker_make_spares(script);
}

static void listen_to(int epoll, int fd, void *tag) {
  struct epoll_event event = {.events = EPOLLIN, .data.ptr = tag};
  /* EPERM: with via-files the channel is a file, from which no signal comes. */
  if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event) < 0 && errno != EPERM) fail("cannot wait for", "events");
}

/* The engine removes the container's cgroup once we have gone. */
static void await_counters_read(void) {
  struct pollfd event = {CHANNEL_FD, POLLIN, 0};
  for (char order = 0; order != COUNTERS_READ && poll(&event, 1, COUNTERS_MILLIS) > 0;)
    if (read(CHANNEL_FD, &order, 1) != 1) return;
}

/*
 * Ends the tree and says so with a second zero byte, so that the JVM can clean up while the kernel
 * takes the namespaces down.
 */
static void finish(int epoll, int signals, int code) {
  if (getpid() == 1) {
    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0) continue;
  } else {
    end_tree();
  }
  broker_finish();
  send_usage(was_signalled);
  if (has_engine_cgroup) await_counters_read();
  epoll_ctl(epoll, EPOLL_CTL_DEL, signals, NULL);
  epoll_ctl(epoll, EPOLL_CTL_DEL, CHANNEL_FD, NULL);
  relay_drain();
  /* A launch in a container ends only when the client has seen the container removed. */
  if (!under_init) write_all(CHANNEL_FD, (char[]){0, (char)code}, reports_status ? 2 : 1);
}

static void deliver(pid_t command, char signal_number) {
  if (signal_number == FREE_FILES) return free_files();
  if (signal_number == JOB_TO_FOREGROUND) tcsetpgrp(STDIN_FILENO, command);
  if (signal_number == JOB_TO_FOREGROUND || signal_number == SIGCONT) kill(-command, SIGCONT);
  else kill(command, signal_number);
}

/* In a container's own terminal no shell could resume the command, so it is resumed at once. */
static void report_stop(pid_t command) {
  if (!under_init) write_all(CHANNEL_FD, &(char){JOB_STOPPED}, 1);
  else if (kill(-command, SIGCONT) < 0) kill(0, SIGCONT);
}

/* Passes on init's signals. A terminal sends its own SIGWINCH, once it has the new size. */
static bool is_for_command(const struct signalfd_siginfo *taken) {
  bool early = taken->ssi_signo == SIGWINCH && tcgetpgrp(STDIN_FILENO) >= 0;
  return taken->ssi_signo != SIGCHLD && taken->ssi_pid == 1 && !early;
}

static int host_change_reader(void) {
  sigset_t change;
  sigemptyset(&change);
  sigaddset(&change, SIGIO);
  return signalfd(-1, &change, SFD_CLOEXEC);
}

/* Returns the command's exit status, or -1 while it runs. In a session the command server takes its place. */
static int reap(pid_t command) {
  int code = -1, status;
  bool had_orphan = false;
  for (pid_t reaped; (reaped = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
    if (reaped == command) was_signalled = !WIFEXITED(status);
    if (reaped != command) had_orphan = true;
    else if (!WIFSTOPPED(status)) code = exit_code(status);
    else if (server) code = EXIT_KILLED;
    else if (WSTOPSIG(status) != SIGSTOP) report_stop(command);
  }
  if (server && had_orphan && code < 0) kill_orphans();
  return code;
}

static int serve(pid_t command, int epoll, int signals) {
  static char signals_tag, channel_tag, host_tag, ports_tag, kills_tag;
  listen_to(epoll, signals, &signals_tag);
  listen_to(epoll, CHANNEL_FD, &channel_tag);
  int host_changes = has_broker ? host_change_reader() : -1;
  if (has_broker) listen_to(epoll, host_changes, &host_tag);
  if (has_ports) listen_to(epoll, PORTS_FD, &ports_tag);
  if (server) listen_to(epoll, kill_requests, &kills_tag);
  relay_start(epoll);
  /* Every event of a batch is handled, because epoll does not repeat a relay's event. */
  int code = -1;
  while (code < 0) {
    struct epoll_event events[MAX_EVENTS];
    int count = epoll_wait(epoll, events, MAX_EVENTS, count_files());
    if (count < 0 && errno != EINTR) fail("cannot wait for", "events");
    for (int i = 0; i < count; i++) {
      if (events[i].data.ptr == &signals_tag) {
        struct signalfd_siginfo taken;
        if (read(signals, &taken, sizeof taken) < 0) continue;
        if (is_for_command(&taken)) kill(command, (int)taken.ssi_signo);
        code = code < 0 ? reap(command) : code;
      } else if (events[i].data.ptr == &channel_tag) {
        char signal_number;
        /* The end of the channel means that `outside` was killed. */
        if (read(CHANNEL_FD, &signal_number, 1) == 1) deliver(command, signal_number);
        else code = EXIT_KILLED;
      } else if (events[i].data.ptr == &host_tag) {
        broker_follow_host();
      } else if (events[i].data.ptr == &ports_tag) {
        take_port_request();
      } else if (events[i].data.ptr == &kills_tag) {
        take_kill_request(kill_requests);
      } else {
        relay_handle(events[i].data.ptr);
      }
    }
    relay_sweep();
  }
  /* The relay takes every event for its own while it drains. */
  epoll_ctl(epoll, EPOLL_CTL_DEL, host_changes, NULL);
  epoll_ctl(epoll, EPOLL_CTL_DEL, kill_requests, NULL);
  if (has_ports) epoll_ctl(epoll, EPOLL_CTL_DEL, PORTS_FD, NULL);
  finish(epoll, signals, code);
  return code;
}

int inside(char **route) {
  obtain_descriptors(route);
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  struct script script = read_script(SCRIPT_FD);
  close(SCRIPT_FD);
  under_init = script.given[UNDER_INIT];
  has_broker = script.given[ENFORCE];
  has_engine_cgroup = script.given[ENGINE_CGROUP];
  has_ports = script.given[PORTS];
  reports_status = script.given[VIA_CHANNEL];
  if (script.given[NUMBER]) only_command = (uint32_t)number(*script.given[NUMBER]);
  if (script.given[SERVE]) kill_requests = prepare_server();

  prepare_boundary(&script);
  receive_cgroups(&script);
  start_counting_files(&script);
  int signals = signal_reader(under_init ? &all : NULL), epoll = epoll_create1(EPOLL_CLOEXEC);
  if (epoll < 0) fail("cannot wait for", "events");
  return serve(script.given[SERVE] ? start_server() : start_command(&script), epoll, signals);
}
