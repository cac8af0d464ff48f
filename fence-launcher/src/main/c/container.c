/*
 * For via-socket. A container's first process is started by the engine, so it inherits nothing from
 * `outside`. This child of `outside` runs the engine's client, and sends `inside` its descriptors
 * over a socket. It then keeps checking the container's mounts from where no command can stop it.
 */
#include "launcher.h"

/* The client fails if it is asked for a terminal and has none. The command then gets our streams. */
static pid_t start_client(char **argv) {
  bool terminal = false, have_one = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
  char **kept = argv + 1;
  for (char **next = argv + 1; *next; next++) {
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
  close_from(COMMAND_STDERR_FD);
  unblock_signals();
  execve(*argv, argv, (char *[]){NULL});
  fail("cannot start", *argv);
}

static _Noreturn void end_launch(const char *why, const char *subject) {
  dprintf(COMMAND_STDERR_FD, "fence-launcher: ending the launch: %s%s\n", why, printable(subject));
  _exit(EXIT_KILLED);
}

/* Verifies the mounts, and only then lets `inside` go on. Returns its mountinfo and its root. */
static struct fd_message release(const struct script *script, const struct fd_message *passed, int link) {
  struct fd_message mounts = receive_fds(link), sent = {0};
  if (mounts.count != 2) fail("cannot enter", "the container's root");
  verify_binds(script, mounts.fds[1], AT_FDCWD);
  const char *uncovered = find_uncovered(script, mounts.fds[1]);
  if (uncovered) refuse("this path changed while it was being mounted", uncovered);
  /* The control socket stays here: a container can outlive the launch. */
  for (int i = 0; i < passed->count; i++)
    if (passed->numbers[i] != CONTROL_FD) add_fd(&sent, passed->numbers[i], passed->numbers[i]);
  send_fds(link, &sent);
  /* Once the command server has gone, a client must be refused and not left waiting. */
  if (script->given[SESSION]) close(SESSION_FD);
  return mounts;
}

/* The descriptors in `passed` must be installed already. Returns the client's exit status. */
int run_container(const struct script *script, const struct fd_message *passed, char **client) {
  const char *path = *script->given[VIA_SOCKET];
  enum { CLIENT, LISTENER, LINK, MOUNTS, COUNT };
  struct pollfd events[COUNT] = {
      [CLIENT] = {signal_reader(NULL), POLLIN, 0},
      [LISTENER] = {listen_unix(path, 1), POLLIN, 0},
      [LINK] = {-1, POLLIN, 0},
      [MOUNTS] = {-1, POLLPRI, 0},
  };
  struct fd_message mounts = {0};
  pid_t pid = start_client(client);
  int status;
  do {
    if (poll(events, COUNT, events[LINK].fd < 0 ? -1 : CHECK_INTERVAL_MILLIS) < 0)
      fail("cannot wait for", "events");
    if (events[LISTENER].revents) {
      events[LINK].fd = private_fd(accept(events[LISTENER].fd, NULL, NULL), path);
      close(events[LISTENER].fd);
      events[LISTENER].fd = -1;
      mounts = release(script, passed, events[LINK].fd);
      events[MOUNTS].fd = mounts.fds[0];
    } else if (events[LINK].revents) {
      /* `inside` has gone. Holding its mounts would keep the engine from removing them. */
      close_fds(&mounts);
      events[LINK].fd = events[MOUNTS].fd = -1;
    } else if (events[LINK].fd >= 0) {
      const char *uncovered = find_uncovered(script, mounts.fds[1]);
      if (uncovered) end_launch("the host replaced, removed or created the denied path ", uncovered);
    }
    struct signalfd_siginfo ignored;
    if (events[CLIENT].revents && read(events[CLIENT].fd, &ignored, sizeof ignored) < 0)
      fail("cannot read", "signals");
  } while (!has_ended(pid, &status));

  if (events[LINK].fd >= 0 && poll(&events[LINK], 1, 0) == 0)
    end_launch("the engine or its client went away", "");
  /* If a container ran, the client has waited for its removal. The missing socket tells the JVM so. */
  if (events[LISTENER].fd < 0 && WIFEXITED(status) && WEXITSTATUS(status) != EXIT_LAUNCHER) unlink(path);
  return exit_code(status);
}
