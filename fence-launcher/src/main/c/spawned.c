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

/* Takes in what has arrived on the channel. False if nothing has. */
bool read_channel(struct channel *channel, int control) {
  char bytes[512];
  ssize_t count = recv(channel->fd, bytes, sizeof bytes, MSG_DONTWAIT);
  if (count > 0 && channel->stage == STARTING) {
    send(control, bytes, (size_t)count, MSG_DONTWAIT | MSG_NOSIGNAL);
    /* A spawner may show its user only standard error. */
    write_all(STDERR_FILENO, bytes, strnlen(bytes, (size_t)count));
  }
  for (ssize_t i = 0; i < count; i++) {
    if (channel->stage == OVER && channel->status < 0) channel->status = (unsigned char)bytes[i];
    if (bytes[i] == '\0' && channel->stage != OVER) channel->stage++;
    channel->suspended |= bytes[i] == JOB_STOPPED && channel->stage == RUNNING;
  }
  return count > 0;
}

/* Passes on a signal that the JVM asks for. False when it asks us to kill the tree. */
bool pass_order(int control, const struct channel *channel) {
  char signal_number;
  if (recv(control, &signal_number, 1, MSG_DONTWAIT) != 1) return false;
  tell(channel->fd, signal_number);
  return true;
}
