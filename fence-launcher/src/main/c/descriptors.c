/* The script's section `descriptors`: `outside` opens them, and `inside` obtains them. */
#include "launcher.h"

static int open_private(const char *path, int flags) { return private_fd(open(path, flags), path); }

/* Tells the clean-up in another JVM that this tree may still run. The lock follows the descriptor. */
static int hold_lock(const char *path) {
  struct flock second_byte = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = 1, .l_len = 1};
  int fd = open_private(path, O_RDONLY);
  if (fcntl(fd, F_OFD_SETLK, &second_byte) < 0) fail("cannot lock", path);
  return fd;
}

int connect_control(const struct script *script) {
  char **path = script->given[CONTROL];
  int fd;
  if (!path) refuse("malformed script", "it names no control socket");
  if (!connect_unix(*path, &fd)) fail("the launch is closed or was already spawned; cannot reach", *path);
  return fd;
}

/* `inside` gets the control socket and the lock too, so that both outlast a killed `outside`. */
struct fd_message open_descriptors(const struct script *script, int script_fd, int channel) {
  char **const *given = script->given;
  struct fd_message passed = {0};
  int fd;
  add_fd(&passed, STDIN_FILENO, command_streams[STDIN_FILENO]);
  add_fd(&passed, STDOUT_FILENO, command_streams[STDOUT_FILENO]);
  add_fd(&passed, COMMAND_STDERR_FD, command_streams[STDERR_FILENO]);
  add_fd(&passed, CHANNEL_FD, channel);
  add_fd(&passed, SCRIPT_FD, script_fd);
  add_fd(&passed, CONTROL_FD, connect_control(script));
  if (given[LOCK]) add_fd(&passed, LOCK_FD, hold_lock(*given[LOCK]));
  if (given[BOUND]) add_fd(&passed, HOST_ROOT_FD, open_private("/", O_PATH));
  if (given[PROXY]) add_fd(&passed, PROXY_FD, open_private(*given[PROXY], O_PATH));
  if (given[SUPERVISOR]) {
    /* restrict.c decides what follows if this fails. */
    connect_unix(*given[SUPERVISOR], &fd);
    add_fd(&passed, SUPERVISOR_FD, fd);
  }
  if (given[GIT]) {
    if (!connect_unix(given[GIT][0], &fd)) fail("cannot reach", given[GIT][0]);
    add_fd(&passed, GIT_FD, fd);
    add_fd(&passed, JOURNAL_FD, open_private(given[GIT][1], O_WRONLY | O_APPEND));
  }
  if (given[SESSION]) add_fd(&passed, SESSION_FD, listen_unix(*given[SESSION], SOMAXCONN));
  if (given[PORTS]) add_fd(&passed, PORTS_FD, listen_unix(*given[PORTS], SOMAXCONN));
  if (given[WRAPPER_FILE]) {
    add_fd(&passed, WRAPPER_FILE_FD, open_private(*given[WRAPPER_FILE], O_RDONLY));
    if (unlink(*given[WRAPPER_FILE]) < 0) fail("cannot remove", *given[WRAPPER_FILE]);
  }
  return passed;
}

/*
 * For via-channel. `inside` has the channel already, so a socket to the guard takes the channel's
 * place in the message. Returns the guard's end of that socket.
 */
int send_over_channel(int channel, struct fd_message passed) {
  int link[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) < 0) fail("cannot make", "a socket pair");
  *find_fd(&passed, CHANNEL_FD) = link[1];
  send_fds(channel, &passed);
  close(link[1]);
  return private_fd(link[0], "a socket");
}

/* Lets a process outside follow our mounts. `handle` is our mount namespace or our root. */
static void send_mounts(int link, const char *handle, int flags) {
  struct fd_message mounts = {0};
  add_fd(&mounts, 0, open_private("/proc/self/mountinfo", O_RDONLY));
  add_fd(&mounts, 1, open_private(handle, flags));
  send_fds(link, &mounts);
  close_fds(&mounts);
}

static void obtain_from_channel(void) {
  close_from(COMMAND_STDERR_FD);
  struct fd_message passed = receive_fds(CHANNEL_FD), installed = passed;
  int guard = *find_fd(&passed, CHANNEL_FD);
  send_mounts(guard, "/proc/self/ns/mnt", O_RDONLY);
  /* The guard answers once it has made the mounts. If it failed, it has reported why. */
  if (read(guard, &(char){0}, 1) != 1) _exit(EXIT_LAUNCHER);
  *find_fd(&installed, CHANNEL_FD) = CHANNEL_FD;
  if (!install_fds(&installed)) fail("cannot take", "a descriptor");
  close_fds(&passed);
}

/* The host's terminal cannot control a process in a container, so use the one that the engine made. */
static void use_container_terminal(struct fd_message *passed) {
  /* The client sets its size only after the start, when the command may already have asked for it. */
  struct winsize size;
  if (ioctl(*find_fd(passed, STDIN_FILENO), TIOCGWINSZ, &size) == 0) ioctl(STDIN_FILENO, TIOCSWINSZ, &size);
  *find_fd(passed, STDIN_FILENO) = *find_fd(passed, STDOUT_FILENO) = STDIN_FILENO;
  int *errors = find_fd(passed, COMMAND_STDERR_FD);
  if (isatty(*errors)) *errors = STDIN_FILENO;
}

/* The socket stays open: container.c learns from its end that we have gone. */
static void obtain_from_socket(const char *path) {
  int link;
  if (!connect_unix(path, &link)) fail("cannot reach", path);
  send_mounts(link, "/", O_PATH);
  struct fd_message passed = receive_fds(link), installed = passed;
  if (isatty(STDIN_FILENO)) use_container_terminal(&installed);
  if (!install_fds(&installed)) fail("cannot take", "a descriptor");
  close_fds(&passed);
}

/* For an engine that shares no socket with the host. A report file replaces the channel. */
static void obtain_from_files(const char *report, const char *script) {
  struct fd_message opened = {0};
  add_fd(&opened, CHANNEL_FD, open_private(report, O_WRONLY | O_APPEND));
  add_fd(&opened, SCRIPT_FD, open_private(script, O_RDONLY));
  if (dup2(STDERR_FILENO, COMMAND_STDERR_FD) < 0 || !install_fds(&opened)) fail("cannot take", report);
  close_fds(&opened);
}

/* The route is an argument because the script is one of the descriptors. With none, they are inherited. */
void obtain_descriptors(char **route) {
  if (!route[0]) return;
  if (is(route[0], "via-channel")) obtain_from_channel();
  else if (is(route[0], "via-socket") && route[1]) obtain_from_socket(route[1]);
  else if (is(route[0], "via-files") && route[1] && route[2]) obtain_from_files(route[1], route[2]);
  else refuse("usage", "inside [via-channel | via-socket SOCKET | via-files REPORT SCRIPT]");
}
