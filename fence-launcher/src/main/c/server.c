/*
 * The command server of a session. It is restricted once, and forks a shim for each command, so that all
 * commands are in one Landlock domain and have one seccomp listener. No command can inspect it. Any can
 * signal it, and if it dies or stops, `inside` ends the session.
 *
 * A client connects to the session's socket, which no launch can reach. `join` then sends its streams as
 * descriptors. The JVM cannot, so it makes a connection for each stream: see CommandServer.java.
 */
#include "launcher.h"

#include <sys/mman.h>

/* The first of the sixteen bytes with which the JVM starts a connection. */
enum { IS_INPUT = 'i', IS_OUTPUT = 'o', IS_ERRORS = 'e', IS_CHANNEL = 'c', PING = 'p' };

static void start_shim(struct fd_message *passed, int channel) {
  add_fd(passed, CHANNEL_FD, channel);
  pid_t pid = fork();
  if (pid < 0) dprintf(channel, "fence-launcher: cannot start the command: %s\n", strerror(errno));
  if (pid == 0) {
    if (!install_fds(passed)) _exit(EXIT_LAUNCHER);
    close(SESSION_FD);
    close_from(FIRST_PRIVATE_FD);
    run_shim();
  }
  close_fds(passed);
  passed->count = 0;
}

static void take_connection(void) {
  /* The JVM makes one command's connections in a row, and starts with the input. */
  static struct fd_message streams;
  int accepted = accept(SESSION_FD, NULL, NULL);
  if (accepted < 0) return;
  int client = private_fd(accepted, "a connection");
  struct fd_message sent = receive_fds_or_none(client);
  char kind = sent.numbers[0];
  if (sent.count > 0) return start_shim(&sent, client);
  if (kind == IS_CHANNEL) return start_shim(&streams, client);
  if (kind == IS_INPUT) {
    close_fds(&streams);
    streams.count = 0;
    add_fd(&streams, STDIN_FILENO, client);
  } else if (kind == IS_OUTPUT || kind == IS_ERRORS) {
    add_fd(&streams, kind == IS_OUTPUT ? STDOUT_FILENO : COMMAND_STDERR_FD, client);
  } else {
    if (kind == PING) write_all(client, &kind, 1);
    close(client);
  }
}

/* A command must not escape its timeout by stopping or killing its shim, so its tree goes with the shim. */
static void reap_shims(int signals) {
  struct signalfd_siginfo ignored;
  int status;
  if (read(signals, &ignored, sizeof ignored) < 0) return;
  for (pid_t shim; (shim = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
    if (WIFSTOPPED(status)) {
      kill(shim, SIGKILL);
    } else if (status != 0) {
      ++*commands_ended;
      ask_to_kill_children(0);
    }
  }
}

static _Noreturn void serve(void) {
  int nothing = open("/dev/null", O_RDWR);
  join_cgroups();
  if (listener_link >= 0 && !write_all(listener_link, "", 1)) fail("cannot reach", "the broker");
  if (nothing < 0 || setsid() < 0 || prctl(PR_SET_DUMPABLE, 0) < 0) fail("cannot start", "the command server");
  restrict_self();
  restore_descriptor_limit();
  if (!write_all(CHANNEL_FD, "", 1)) fail("cannot report", "the start");
  for (int fd = 0; fd <= STDERR_FILENO; fd++) dup2(nothing, fd);
  for (int fd = COMMAND_STDERR_FD; fd < FIRST_PRIVATE_FD; fd++)
    if (fd != SESSION_FD && fd != KILL_REQUESTS_FD) close(fd);
  close_from(FIRST_PRIVATE_FD);
  struct pollfd events[] = {{private_fd(signal_reader(NULL), "signals"), POLLIN, 0}, {SESSION_FD, POLLIN, 0}};
  for (;;) {
    if (poll(events, 2, -1) < 0 && errno != EINTR) fail("cannot wait for", "events");
    if (events[0].revents) reap_shims(events[0].fd);
    if (events[1].revents) take_connection();
  }
}

/* Call it before any other descriptor is opened. Returns the one from which to read the shims' requests. */
int prepare_server(void) {
  int ends[2];
  if (pipe(ends) < 0) fail("cannot make", "a pipe");
  int requests = private_fd(ends[0], "a pipe"), sent = private_fd(ends[1], "a pipe");
  commands_ended = mmap(NULL, sizeof *commands_ended, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (commands_ended == MAP_FAILED || dup2(sent, KILL_REQUESTS_FD) < 0) fail("cannot start", "the command server");
  close(sent);
  return requests;
}

pid_t start_server(void) {
  pid_t pid = fork();
  if (pid < 0) fail("cannot start", "the command server");
  if (pid == 0) serve();
  /* Once the server has gone, a client must be refused and not left waiting. */
  close(SESSION_FD);
  return server = pid;
}
