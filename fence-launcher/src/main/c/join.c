/*
 * `join` is the process that a spawner holds for one command of a session. It hands its streams to the
 * session's command server, passes signals on, and exits with the command's status. If it is killed, the
 * shim sees its channel close and kills the command's tree.
 */
#include "launcher.h"

#include <termios.h>

static void send_command(int channel, int script_fd, int control) {
  struct fd_message passed = {0};
  add_fd(&passed, STDIN_FILENO, STDIN_FILENO);
  add_fd(&passed, STDOUT_FILENO, STDOUT_FILENO);
  add_fd(&passed, COMMAND_STDERR_FD, STDERR_FILENO);
  /* So that the JVM waits for the tree even if this process is killed. */
  add_fd(&passed, CONTROL_FD, control);
  send_fds(channel, &passed);
  size_t size;
  char *text = read_file(script_fd, &size);
  if (!write_all(channel, &(uint32_t){(uint32_t)size}, sizeof(uint32_t)) || !write_all(channel, text, size))
    fail("cannot send", "the command");
}

/* The command's own terminal edits and echoes, so ours must pass every byte on as it is. */
static bool make_raw(int channel, struct termios *modes) {
  if (tcgetattr(STDIN_FILENO, modes) < 0) return false;
  struct termios raw = *modes;
  cfmakeraw(&raw);
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  write_all(channel, modes, sizeof *modes);
  return true;
}

/* Returns once the shim has closed the channel. */
static void serve(struct channel *shim, int control) {
  enum { CHANNEL, ORDERS, SIGNALS, COUNT };
  struct pollfd events[COUNT] = {
      [CHANNEL] = {shim->fd, POLLIN, 0}, [ORDERS] = {control, POLLIN, 0}, [SIGNALS] = {forwarded_signals(), POLLIN, 0}};
  while (poll(events, COUNT, -1) > 0 || errno == EINTR) {
    struct signalfd_siginfo taken;
    if (events[CHANNEL].revents && !read_channel(shim, control)) return;
    if (events[SIGNALS].revents && read(events[SIGNALS].fd, &taken, sizeof taken) > 0)
      tell(shim->fd, (char)taken.ssi_signo);
    if (events[ORDERS].revents && !pass_order(control, shim, NULL)) {
      shutdown(shim->fd, SHUT_WR);
      events[ORDERS].fd = -1;
    }
  }
}

int join(const char *script_path) {
  int script_fd = private_fd(open_script(script_path), script_path);
  struct script script = read_script(script_fd);
  struct channel shim = {.status = -1};
  struct termios modes;
  int control = connect_control(&script);
  if (unlink(script_path) < 0) fail("cannot remove", script_path);
  if (!script.given[SESSION] || !connect_unix(*script.given[SESSION], &shim.fd))
    refuse("cannot start the command", "the session has ended");
  send_command(shim.fd, script_fd, control);
  allow_suspending();
  bool is_raw = script.given[TERMINAL] && make_raw(shim.fd, &modes);
  serve(&shim, control);
  if (is_raw) tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  return shim.stage == STARTING ? EXIT_LAUNCHER : shim.status >= 0 ? shim.status : EXIT_KILLED;
}
