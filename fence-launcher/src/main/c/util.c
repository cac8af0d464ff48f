/* Small helpers. `fail` and `refuse` exit with a message, to which `fail` adds errno. */
#include "launcher.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>

/*
 * Escapes what would move a terminal's cursor or reorder its text: the controls, and in UTF-8 the
 * C1 controls and the block that has the bidirectional marks. The result lasts until the next call.
 */
const char *printable(const char *text) {
  static char shown[4096];
  size_t length = 0;
  int to_escape = 0;
  for (const unsigned char *at = (const unsigned char *)text; *at && length < sizeof shown - 5; at++) {
    if (*at < 0x20 || *at == 0x7f) to_escape = 1;
    if (*at == 0xc2 && at[1] < 0xa0) to_escape = 2;
    if (*at == 0xe2 && (at[1] == 0x80 || at[1] == 0x81)) to_escape = 3;
    length += (size_t)snprintf(shown + length, 5, to_escape > 0 ? "\\x%02x" : "%c", *at);
    if (to_escape > 0) to_escape--;
  }
  shown[length] = '\0';
  return shown;
}

_Noreturn void fail(const char *what, const char *subject) {
  dprintf(STDERR_FILENO, "fence-launcher: %s %s: %s\n", what, printable(subject), strerror(errno));
  _exit(EXIT_LAUNCHER);
}

_Noreturn void refuse(const char *what, const char *subject) {
  dprintf(STDERR_FILENO, "fence-launcher: %s: %s\n", what, printable(subject));
  _exit(EXIT_LAUNCHER);
}

void *allocate(size_t size) {
  void *memory = calloc(1, size);
  if (!memory) fail("cannot allocate", "memory");
  return memory;
}

/* For memory that is never freed. musl's malloc maps a page or two at a time, which slows a launch. */
void *allocate_for_good(size_t size) {
#ifdef __SANITIZE_ADDRESS__
  return allocate(size);
#endif
  enum { CHUNK = 64 << 10, ALIGNMENT = 16 };
  static _Thread_local char *next;
  static _Thread_local size_t left;
  size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (size > left) {
    left = size > CHUNK ? size : CHUNK;
    next = mmap(NULL, left, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (next == MAP_FAILED) fail("cannot allocate", "memory");
  }
  left -= size;
  return (next += size) - size;
}

uint64_t number(const char *text) {
  char *end;
  errno = 0;
  uint64_t value = strtoull(text, &end, 10);
  if (errno || *end || *text < '0' || *text > '9') refuse("not a number", text);
  return value;
}

bool is(const char *text, const char *expected) { return strcmp(text, expected) == 0; }

bool is_same_file(const struct stat *one, const struct stat *other) {
  return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

bool write_all(int fd, const void *bytes, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t put = write(fd, (const char *)bytes + done, length - done);
    /* A spawner may have made its stream non-blocking. */
    if (put < 0 && errno == EAGAIN) poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
    else if (put < 0 && errno != EINTR) return false;
    if (put > 0) done += (size_t)put;
  }
  return true;
}

/* Reads the start of a small file of the kernel's. False if it is empty or cannot be read. */
bool read_text(int folder, const char *path, char *text, size_t size) {
  int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
  ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
  if (fd >= 0) close(fd);
  text[length < 0 ? 0 : length] = '\0';
  return length > 0;
}

/* Never waits, because the JVM may be paused. The first line break ends whatever a wrapper has printed. */
void send_line(int socket, const char *format, ...) {
  char line[128] = "\n";
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line + 1, sizeof line - 2, format, arguments);
  va_end(arguments);
  strcat(line, "\n");
  /* With via-files the channel is a file. */
  if (send(socket, line, strlen(line), MSG_DONTWAIT | MSG_NOSIGNAL) < 0 && errno == ENOTSOCK) write_all(socket, line, strlen(line));
}

/* Says on the channel how the command ended, and what the processes that we have reaped used. */
void send_usage(bool was_signalled) {
  struct rusage used = {0};
  getrusage(RUSAGE_CHILDREN, &used);
  long micros = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 + used.ru_utime.tv_usec + used.ru_stime.tv_usec;
  send_line(CHANNEL_FD, "reaped %s %ld %ld", was_signalled ? "signalled" : "exited", micros, used.ru_maxrss << 10);
}

void close_from(int first) {
  if (syscall(CALL_CLOSE_RANGE, first, ~0U, 0) == 0) return;
  for (long fd = first, limit = sysconf(_SC_OPEN_MAX); fd < limit; fd++) close((int)fd);
}

int exit_code(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Returns a signalfd for SIGCHLD and the `others`, which may be NULL. They must all be blocked. */
int signal_reader(const sigset_t *others) {
  sigset_t signals;
  sigemptyset(&signals);
  if (others) signals = *others;
  sigaddset(&signals, SIGCHLD);
  int fd = signalfd(-1, &signals, SFD_CLOEXEC);
  if (fd < 0) fail("cannot read", "signals");
  return fd;
}

void unblock_signals(void) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Reads an address literal and a port. Names are never resolved. */
socklen_t ip_address(const char *host, const char *port_text, struct sockaddr_storage *address) {
  uint16_t port = htons((uint16_t)number(port_text));
  struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = port};
  struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = port};
  if (inet_pton(AF_INET, host, &four.sin_addr) == 1) {
    memcpy(address, &four, sizeof four);
    return sizeof four;
  }
  if (inet_pton(AF_INET6, host, &six.sin6_addr) != 1) refuse("not an address", host);
  memcpy(address, &six, sizeof six);
  return sizeof six;
}

struct sockaddr_un unix_address(const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (strlen(path) >= sizeof address.sun_path) refuse("path too long", path);
  strcpy(address.sun_path, path);
  return address;
}

/* Stores a new socket in `fd` even if it cannot connect. */
bool connect_unix(const char *path, int *fd) {
  struct sockaddr_un address = unix_address(path);
  *fd = private_fd(socket(AF_UNIX, SOCK_STREAM, 0), path);
  return connect(*fd, (struct sockaddr *)&address, sizeof address) == 0;
}

int listen_unix(const char *path, int backlog) {
  struct sockaddr_un address = unix_address(path);
  int fd = private_fd(socket(AF_UNIX, SOCK_STREAM, 0), path);
  if (bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, backlog) < 0)
    fail("cannot listen on", path);
  return fd;
}

/* Moves a descriptor above the numbers that are passed to `inside`, and closes it on exec. */
int private_fd(int fd, const char *name) {
  int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
  if (moved < 0) fail("cannot open", name);
  close(fd);
  return moved;
}

long now_millis(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* musl's threads have small stacks by default, and glibc's have large ones. */
bool start_thread(pthread_t *thread, size_t stack, void *(*run)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack);
  return (errno = pthread_create(thread, &attributes, run, argument)) == 0;
}

struct identity identify(int folder, const char *name) {
  enum { INODE_AND_BIRTH = 0x900 };
  uint64_t x[32] = {0};
  syscall(SYS_statx, folder, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, INODE_AND_BIRTH, x);
  return (struct identity){x[17], x[4], (int64_t)x[10], (uint32_t)x[11]};
}

static struct rlimit inherited_limit;

/* For the relay and the broker. The command gets the limit that it would have had outside. */
void raise_descriptor_limit(void) {
  if (getrlimit(RLIMIT_NOFILE, &inherited_limit) < 0) fail("cannot read", "the descriptor limit");
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){inherited_limit.rlim_max, inherited_limit.rlim_max});
}

/* Not setrlimit, which musl may try to repeat on our other threads. */
void restore_descriptor_limit(void) { syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, &inherited_limit, NULL); }
