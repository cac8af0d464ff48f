/*
 * A shim starts one command of a session, and is the subreaper of that command's tree. It stays until
 * the last background process has gone. No command can inspect it, so none can change what it reports.
 *
 * Its channel is its standard error. It reads the script there, after its length in four bytes, and then
 * signal numbers. The channel's end means: kill the tree. It sends any error messages, a zero byte when
 * the command starts, and when the command has ended a line with its usage, another zero byte and
 * the exit status.
 *
 * With `remote-terminal`, the script and each SIGWINCH are followed by the rows and the columns, in two bytes
 * each. After the script, NO_TERMINAL for both means that the streams are not a terminal after all.
 */
#include "launcher.h"

#include <arpa/inet.h>
#include <sys/mman.h>
#include <termios.h>

enum { OPEN_PEER_TERMINAL = 0x5441, STALLED_MILLIS = 20, LAST_OUTPUT_MILLIS = 1000, NO_TERMINAL = 0xffff };

static const int COMMAND_STREAMS[STREAMS] = {STDIN_FILENO, STDOUT_FILENO, COMMAND_STDERR_FD};

/* The spawner's terminal, and the master of the command's own. */
static int spawners_terminal = -1, master = -1;

static void receive(void *bytes, size_t length) {
  if (recv(CHANNEL_FD, bytes, length, MSG_WAITALL) != (ssize_t)length) refuse("did not arrive", "the command");
}

static struct script receive_script(void) {
  uint32_t size;
  receive(&size, sizeof size);
  char *text = allocate_for_good((size_t)size + 1);
  receive(text, size);
  return parse_script(text, size);
}

/* In a process of its own, because the broker answers an open only for a caller that it can inspect. */
static struct fd_message open_terminal(void) {
  int link[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, link) < 0) fail("cannot make", "a socket pair");
  pid_t pid = fork();
  if (pid == 0) {
    struct fd_message ends = {0};
    dup2(link[1], STDIN_FILENO);
    close_from(STDOUT_FILENO);
    prctl(PR_SET_DUMPABLE, 1);
    add_fd(&ends, 0, open("/dev/ptmx", O_RDWR | O_NOCTTY));
    unlockpt(ends.fds[0]);
    add_fd(&ends, 1, ioctl(ends.fds[0], OPEN_PEER_TERMINAL, O_RDWR | O_NOCTTY));
    send_fds(STDIN_FILENO, &ends);
    _exit(0);
  }
  close(link[1]);
  struct fd_message ends = receive_fds_or_none(link[0]);
  close(link[0]);
  if (ends.count != 2) refuse("cannot open", "a new terminal");
  return ends;
}

static struct winsize receive_size(void) {
  uint16_t sides[2];
  receive(sides, sizeof sides);
  return (struct winsize){.ws_row = ntohs(sides[0]), .ws_col = ntohs(sides[1])};
}

static void copy_size(void) {
  struct winsize size = spawners_terminal < 0 ? receive_size() : (struct winsize){0};
  if (spawners_terminal < 0 || ioctl(spawners_terminal, TIOCGWINSZ, &size) == 0) ioctl(master, TIOCSWINSZ, &size);
}

static void copy_terminal(int screen) {
  add_copier(private_fd(dup(STDIN_FILENO), "the terminal"), private_fd(dup(master), "the terminal"), true);
  add_copier(private_fd(dup(master), "the terminal"), private_fd(dup(screen), "the terminal"), false);
}

/* Input and output lead to a terminal on the JVM's machine. So do the errors, if they have no stream of their own. */
static void make_terminal(void) {
  struct winsize size = receive_size();
  if (size.ws_row == NO_TERMINAL) return;
  struct fd_message ends = open_terminal();
  master = ends.fds[0];
  ioctl(master, TIOCSWINSZ, &size);
  copy_terminal(STDOUT_FILENO);
  dup2(ends.fds[1], STDIN_FILENO);
  dup2(ends.fds[1], STDOUT_FILENO);
  close(ends.fds[1]);
}

/* The spawner's terminal controls another process already, so the command gets one that is like it. */
static void replace_terminal(void) {
  struct termios modes;
  receive(&modes, sizeof modes);
  struct fd_message ends = open_terminal();
  master = ends.fds[0];
  spawners_terminal = private_fd(dup(STDIN_FILENO), "the terminal");
  tcsetattr(ends.fds[1], TCSANOW, &modes);
  copy_size();
  copy_terminal(isatty(STDOUT_FILENO) ? STDOUT_FILENO : STDIN_FILENO);
  for (int i = 0; i < STREAMS; i++)
    if (isatty(COMMAND_STREAMS[i])) dup2(ends.fds[1], COMMAND_STREAMS[i]);
  close(ends.fds[1]);
}

static void pipe_streams(void) {
  struct stat output, errors;
  /* One pipe for one file, so that output and errors stay in order. */
  bool merged = fstat(COMMAND_STDERR_FD, &errors) < 0 ||
                (fstat(STDOUT_FILENO, &output) == 0 && is_same_file(&output, &errors));
  pipe_stream(STDIN_FILENO);
  pipe_stream(STDOUT_FILENO);
  if (merged) dup2(STDOUT_FILENO, COMMAND_STDERR_FD);
  else pipe_stream(COMMAND_STDERR_FD);
}

struct command {
  pid_t pid;
  /* The exit status, or -1 while it runs. */
  int code;
  /* Whether it was told to stop, and so leaves nothing behind; and whether the time for that is up. */
  bool stopped, killed;
  bool was_signalled;
};

/* Returns whether any process of the tree is left. */
static bool reap(struct command *command) {
  int status;
  pid_t reaped;
  while ((reaped = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
    if (reaped != command->pid || command->code >= 0) continue;
    command->code = exit_code(status);
    command->was_signalled = WIFSIGNALED(status);
  }
  return reaped == 0;
}

static void take_order(struct command *command, struct pollfd *channel) {
  char signal_number;
  if (read(CHANNEL_FD, &signal_number, 1) != 1) {
    command->stopped = command->killed = true;
    channel->fd = -1;
  } else if (signal_number == SIGWINCH && master >= 0) {
    copy_size();
  } else {
    command->stopped |= signal_number == SIGTERM || signal_number == SIGHUP;
    if (command->code < 0) kill(command->pid, signal_number);
  }
}

/* Returns once the command has ended, and if it was stopped, once its whole tree has. */
static void await_command(struct command *command, struct pollfd events[2]) {
  for (;;) {
    bool has_children = reap(command), ended = command->code >= 0;
    if (ended && !(command->stopped && has_children)) return;
    if (ended || command->killed) ask_to_kill_children(getpid());
    struct signalfd_siginfo ignored;
    if (poll(events, 2, -1) < 0 && errno != EINTR) fail("cannot wait for", "events");
    if (events[0].revents && read(events[0].fd, &ignored, sizeof ignored) < 0) fail("cannot read", "signals");
    if (events[1].revents) take_order(command, &events[1]);
  }
}

/* Waits for a slow reader, but only briefly once the command has been stopped. */
static void await_output(struct command *command, struct pollfd events[2], int output_done) {
  struct pollfd waits[] = {{output_done, POLLIN, 0}, events[1]};
  end_copiers();
  if (poll(waits, 1, STALLED_MILLIS) > 0) return;
  enlarge_outputs();
  while (poll(waits, 2, command->stopped ? LAST_OUTPUT_MILLIS : -1) > 0 && !waits[0].revents)
    take_order(command, &waits[1]);
  events[1] = waits[1];
  await_command(command, events);
}

/* The streams and the channel must have their numbers already. */
_Noreturn void run_shim(void) {
  struct script script = receive_script();
  char **const *given = script.given;
  if (!given[NUMBER] || !given[DIRECTORY]) refuse("malformed script", "it is not that of a session's command");
  name_shim(*given[NUMBER]);
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) fail("cannot become", "a subreaper");
  if (chdir(*given[DIRECTORY]) < 0) fail("cannot enter", *given[DIRECTORY]);
  madvise((void *)commands_ended, sizeof *commands_ended, MADV_DONTFORK);
  if (given[TERMINAL] && isatty(STDIN_FILENO)) replace_terminal();
  if (given[REMOTE_TERMINAL]) make_terminal();
  pipe_streams();

  int gate[2] = {-1, -1};
  if (given[PROCESSES] && pipe(gate) < 0) fail("cannot make", "a pipe");
  for (int i = 0; given[PROCESSES] && i < 2; i++) gate[i] = private_fd(gate[i], "a pipe");
  struct command command = {.pid = start_session_command(&script, master >= 0, gate[0]), .code = -1};
  struct pollfd events[] = {{signal_reader(NULL), POLLIN, 0}, {CHANNEL_FD, POLLIN, 0}};
  int output_done = start_copiers();
  for (int i = 0; i < STREAMS; i++) close(COMMAND_STREAMS[i]);
  write_all(CHANNEL_FD, "", 1);
  if (gate[1] >= 0) write_all(gate[1], "", 1);
  await_command(&command, events);
  await_output(&command, events, output_done);

  syscall(CALL_OPENAT2, SEND_REPORTS, NULL, NULL, 0);
  ++*commands_ended;
  send_usage(command.was_signalled);
  write_all(CHANNEL_FD, (char[]){0, (char)(command.code == 0 && output_was_lost ? EXIT_LAUNCHER : command.code)}, 2);
  close(CHANNEL_FD);
  close(CONTROL_FD);
  close(spawners_terminal);
  while (waitpid(-1, NULL, __WALL) > 0) continue;
  _exit(0);
}
