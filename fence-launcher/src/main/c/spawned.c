/* What `outside` and `join` share. A spawner holds either, and each has a channel to the boundary. */
#include "launcher.h"

static const int FORWARDED[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};

/* Undoes what a spawner may have left, and opens the script. */
int open_script(const char *path) {
  /* A wrapper inherits this mask, and so outlives a Ctrl-C that is meant for the command. */
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  signal(SIGCHLD, SIG_DFL);
  close_from(COMMAND_STDERR_FD);
  check_streams();
  int fd = open(path, O_RDONLY);
  if (fd < 0) fail("the launch is closed or was already spawned; cannot reach", path);
  return fd;
}

/* A shell must see its job stop. */
void allow_suspending(void) {
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGTSTP);
  sigaddset(&stops, SIGTTIN);
  sigprocmask(SIG_UNBLOCK, &stops, NULL);
}

/* A signalfd for SIGCHLD and for the signals that are meant for the command. */
int forwarded_signals(void) {
  sigset_t forwarded;
  sigemptyset(&forwarded);
  for (size_t i = 0; i < sizeof FORWARDED / sizeof *FORWARDED; i++) sigaddset(&forwarded, FORWARDED[i]);
  return signal_reader(&forwarded);
}

void tell(int socket, char byte) { send(socket, &byte, 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

static ssize_t receive(struct channel *channel, char *bytes, size_t size) {
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))] = {0};
  struct msghdr message = {.msg_iov = &(struct iovec){bytes, size},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof control};
  ssize_t count = recvmsg(channel->fd, &message, MSG_DONTWAIT);
  if (count > 0) memcpy(&channel->sender, control + CMSG_LEN(0), sizeof channel->sender);
  return count;
}

/* Passes the command's usage on to the JVM, and keeps the lines that are for the watcher. */
static void take_text(struct channel *channel, int control, char next) {
  char *line = channel->line;
  size_t length = strlen(line);
  if (next != '\n') {
    if (next >= ' ' && length < sizeof channel->line - 1) line[length] = next;
    return;
  }
  bool is_usage = strncmp(line, "reaped ", 7) == 0, is_freed = strncmp(line, "freed ", 6) == 0;
  if (is_usage) send_line(control, "%s", line);
  if (is_freed || strncmp(line, "files ", 6) == 0) channel->file_bytes = strtoull(line + 6, NULL, 10);
  channel->has_usage |= is_usage;
  channel->is_freeing_files &= !is_freed;
  memset(line, 0, length);
}

/* Takes in what has arrived on the channel. False if nothing has. */
bool read_channel(struct channel *channel, int control) {
  char bytes[512];
  ssize_t count = receive(channel, bytes, sizeof bytes);
  if (count > 0 && channel->stage == STARTING) {
    size_t text = strnlen(bytes, (size_t)count);
    channel->starter = channel->sender;
    send(control, bytes, text + (text < (size_t)count), MSG_DONTWAIT | MSG_NOSIGNAL);
    /* A spawner may show its user only standard error. */
    write_all(STDERR_FILENO, bytes, text);
  }
  for (ssize_t i = 0; i < count; i++) {
    if (channel->stage == OVER && channel->status < 0) channel->status = (unsigned char)bytes[i];
    if (channel->stage == RUNNING) take_text(channel, control, bytes[i]);
    if (bytes[i] == '\0' && channel->stage != OVER) channel->stage++;
    channel->suspended |= bytes[i] == JOB_STOPPED && channel->stage == RUNNING;
  }
  return count > 0;
}

/* Passes on a signal that the JVM asks for. False when it asks us to kill the tree. */
bool pass_order(int control, const struct channel *channel, void (*on_catch_up)(void)) {
  char signal_number;
  if (recv(control, &signal_number, 1, MSG_DONTWAIT) != 1) return false;
  if (signal_number == CATCH_UP && on_catch_up) on_catch_up();
  else tell(channel->fd, signal_number);
  return true;
}
