/*
 * `pod` is a container's first process, so that everything ends with it. What such a process prints is kept
 * in the pod's log. So the JVM runs `attach` in the container, which hands it the streams of that call.
 *
 * Neither has the commands' seccomp program, so neither is dumpable, and `pod` starts a process only once,
 * before any command runs.
 */
#include "pod.h"

enum { ATTACH_MILLIS = 60000, ATTACH_TRIES = 1000, ATTACH_MICROS = 10000, BACKLOG = 4096 };

/* The kinds of channel, as in Link.java. The first three are opened here. */
enum { IS_CONTROL = 'o', IS_PROXY = 'x', IS_TRIAL = 't', IS_SCRIPT = 's', IS_FILES = 'f', IS_COMMANDS = 'c', IS_PORTS = 'p' };

static int to_boundary = -1;

static void enter(const char *folder) {
  if (prctl(PR_SET_DUMPABLE, 0) < 0) fail("cannot hide", "the launcher");
  if (chdir(folder) < 0) fail("cannot enter", folder);
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
}

int attach_streams(const char *folder) {
  int link;
  enter(folder);
  for (int try = 0; !connect_unix("attach", &link); try++) {
    if (try == ATTACH_TRIES) fail("cannot reach", "the pod's first process");
    close(link);
    usleep(ATTACH_MICROS);
  }
  struct fd_message streams = {0};
  for (int fd = 0; fd < STREAMS; fd++) add_fd(&streams, fd, fd);
  send_fds(link, &streams);
  /* The call lasts as long as this process does. */
  return (int)read(link, &(char){0}, 1);
}

/* The JVM attaches again if the API server's answer does not reach it. The streams on which it speaks are the ones. */
static void await_streams(void) {
  struct pollfd events[] = {{listen_unix("attach", 1), POLLIN, 0}, {-1, POLLIN, 0}};
  for (int link = -1; !(events[1].revents & POLLIN);) {
    if (poll(events, 2, ATTACH_MILLIS) <= 0) refuse("the host", "it never connected");
    if (events[1].revents) events[1].fd = -1;
    if (!events[0].revents || (events[1].revents & POLLIN)) continue;
    close(link);
    struct fd_message streams = receive_fds(link = private_fd(accept(events[0].fd, NULL, NULL), "a connection"));
    if (!install_fds(&streams)) fail("cannot take", "the host's streams");
    close_fds(&streams);
    events[1].fd = STDIN_FILENO;
  }
  if (unlink("attach") < 0) fail("cannot remove", "a socket");
  close(events[0].fd);
}

/* The child reads its script on a channel, and writes its messages there. */
static pid_t start_boundary(char *launcher) {
  int pair[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0) fail("cannot make", "a socket pair");
  pid_t pid = fork();
  if (pid < 0) fail("cannot start", "the boundary");
  to_boundary = pair[0];
  if (pid > 0) return close(pair[1]), pid;
  for (int fd = 0; fd < STREAMS; fd++) dup2(pair[1], fd);
  close_from(STREAMS);
  char bytes[4096];
  int script = open("script", O_WRONLY | O_CREAT | O_EXCL, S_IRUSR);
  for (ssize_t got; (got = read(STDIN_FILENO, bytes, sizeof bytes)) > 0;)
    if (!write_all(script, bytes, (size_t)got)) fail("cannot write", "the script");
  _exit(outside("script", (char *[]){launcher, "inside", NULL}));
}

/* The sockets lose their names before the first command starts, so that no command can reach them. */
static int dial_boundary(bool is_for_ports) {
  static const char *const NAMES[] = {"commands", "ports", "control", "proxy"};
  static int files[2];
  for (int i = files[0] ? 4 : 0; i < 4; i++) {
    if (i < 2) files[i] = private_fd(open(NAMES[i], O_PATH), NAMES[i]);
    if (unlink(NAMES[i]) < 0) fail("cannot remove", NAMES[i]);
  }
  char path[32];
  int fd;
  snprintf(path, sizeof path, "/proc/self/fd/%d", files[is_for_ports]);
  return connect_unix(path, &fd) ? fd : (close(fd), -1);
}

static int open_kind(char kind) {
  if (kind == IS_COMMANDS || kind == IS_PORTS) return dial_boundary(kind == IS_PORTS);
  if (kind == IS_FILES) return start_file_server();
  int fd = kind == IS_SCRIPT ? to_boundary : -1;
  to_boundary = -1;
  return fd;
}

/* Listens on the pod's own address, and shows that a process with no seccomp program gets there. */
static void listen_for_trial(const char *host, const char *port) {
  struct sockaddr_storage address;
  socklen_t size = ip_address(host, port, &address);
  int listener = socket(address.ss_family, SOCK_STREAM, 0), client = socket(address.ss_family, SOCK_STREAM, 0);
  if (bind(listener, (struct sockaddr *)&address, size) < 0 || listen(listener, 1) < 0 ||
      connect(client, (struct sockaddr *)&address, size) < 0 || close(accept(listener, NULL, NULL)) < 0)
    fail("the trial cannot use the pod's address", host);
  close(client);
  link_listen(listener, IS_TRIAL);
}

/*
 * A command that stopped or killed `outside` would escape its watcher. A SIGTERM from outside the container
 * means that the pod is being deleted. Either way the tree ends, and the JVM can still collect the files.
 */
static void take_signal(int signals, pid_t boundary) {
  struct signalfd_siginfo taken;
  if (read(signals, &taken, sizeof taken) < 0) return;
  bool is_deleted = taken.ssi_signo == SIGTERM && taken.ssi_pid == 0;
  if (is_deleted || waitpid(boundary, NULL, WNOHANG | WUNTRACED) != 0) end_tree();
}

/* The arguments are FOLDER and SECONDS, for which the JVM may be silent; in the trial also ADDRESS and PORT. */
int pod(char *launcher, char **arguments) {
  enter(arguments[0]);
  await_streams();
  link_listen(listen_unix("control", 1), IS_CONTROL);
  link_listen(listen_unix("proxy", BACKLOG), IS_PROXY);
  if (arguments[2]) listen_for_trial(arguments[2], arguments[3]);
  pid_t boundary = start_boundary(launcher);
  raise_descriptor_limit();
  sigset_t term;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  int signals = signal_reader(&term);
  while (link_serve(open_kind, signals, (int)number(arguments[1]))) take_signal(signals, boundary);
  /* exit would wait for the file server to let go of its streams. */
  _exit(0);
}
