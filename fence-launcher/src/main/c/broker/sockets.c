/*
 * Binds Unix sockets, since that makes a file. The JVM's supervisor decides every other call on a
 * socket, and the broker sends it what it needs for that: it cannot look into the boundary itself.
 */
#include "broker.h"

#include <netinet/in.h>

enum { MAX_HELD = 512, UNUSED_MILLIS = 10000, SMALLEST_IP_ADDRESS = 16, STACK = 256 << 10 };
enum { DNS_PORT = 53, MAX_QUERY = 512 };

int supervisor_calls = -1;

/* Call.java knows this layout. The socket and its destination's file come with it, if there are any. */
struct question {
  struct call call;
  /* Each is a negative error number if it could not be read. */
  int64_t socket_inode, address_size;
  union {
    struct sockaddr_storage any;
    struct sockaddr_un local;
    /* An IPv6 address has its port at the same place. */
    struct sockaddr_in ip;
  } address;
  int32_t has_socket, has_file;
  struct caller caller;
  /* What a sendto would send to a name server from the launch's own network. */
  int32_t query_size;
  char query[MAX_QUERY];
};

/* Where pidfd_getfd may be refused, the broker makes each Unix socket and keeps a copy. Oldest first. */
static struct held {
  int fd, number;
  uint32_t thread;
  int64_t inode;
  long made_at;
} held[MAX_HELD];
static int held_count;

static int64_t socket_inode(const struct call *call, int fd) {
  struct stat file;
  if (fd < 0 || stat(descriptor_link(call, fd), &file) < 0) return -EBADF;
  return S_ISSOCK(file.st_mode) ? (int64_t)file.st_ino : -ENOTSOCK;
}

static void release(int index) {
  close(held[index].fd);
  memmove(held + index, held + index + 1, (size_t)(--held_count - index) * sizeof *held);
}

static bool is_closed(const struct held *socket) {
  return socket_inode(&(struct call){.thread = socket->thread}, socket->number) != socket->inode;
}

/* Closes the oldest copy of a socket that its maker no longer has. With `bound`, only one that has a name. */
static bool release_closed(bool bound) {
  for (int i = 0; i < held_count; i++) {
    struct sockaddr_un name;
    socklen_t size = sizeof name;
    if (bound && (getsockname(held[i].fd, (struct sockaddr *)&name, &size) < 0 || size == sizeof(sa_family_t)))
      continue;
    if (!is_closed(&held[i])) continue;
    release(i);
    return true;
  }
  return false;
}

long make_unix_socket(const struct call *call) {
  struct stat file;
  /* Not sooner, because its maker may have handed it to another process, which has yet to use it. */
  for (int i = 0; i < held_count && now_millis() - held[i].made_at > UNUSED_MILLIS; i++)
    if (is_closed(&held[i])) release(i--);
  if (held_count == MAX_HELD && !release_closed(false)) return -ENFILE;
  int type = (int)call->arguments[1], fd = socket(AF_UNIX, type, (int)call->arguments[2]);
  if (fd < 0 || fstat(fd, &file) < 0) return -errno;
  long number = give_as(call, fd, type);
  if (number < 0) return close(fd), number;
  held[held_count++] = (struct held){fd, (int)number, call->thread, (int64_t)file.st_ino, now_millis()};
  return ANSWERED;
}

/* Returns a copy of the call's socket, or -1. A socket that is `taken` is no longer held. */
static int copy_socket(const struct question *question, bool taken) {
  for (int i = 0; i < held_count; i++) {
    if (held[i].inode != question->socket_inode) continue;
    int copy = dup(held[i].fd);
    if (taken) release(i);
    return copy;
  }
  if (options[HOLD_SOCKETS] || options[REPORT_ALL]) return -1;
  int process = (int)syscall(CALL_PIDFD_OPEN, caller_status(&question->call, "\nTgid:", 10), 0);
  int copy = (int)syscall(CALL_PIDFD_GETFD, process, (int)question->call.arguments[0], 0);
  close(process);
  return copy;
}

static long ask(struct question *question, int socket, int file) {
  int fds[2] = {socket >= 0 ? socket : file, file};
  question->has_socket = socket >= 0;
  question->has_file = file >= 0;
  question->caller = caller_of(&question->call);
  bool sent = send_with_fds(supervisor_calls, question, sizeof *question, fds, (socket >= 0) + (file >= 0));
  long failure = errno == EAGAIN ? -EAGAIN : -ENOSYS;
  if (socket >= 0) close(socket);
  return sent ? ANSWERED : options[SUPERVISOR_DECIDES] ? failure : PASS_ON;
}

long ask_supervisor(const struct call *call) { return ask(&(struct question){.call = *call}, -1, -1); }

struct binding {
  int socket, folder;
  struct sockaddr_un address;
  long result;
};

/* The kernel looks the path up again, so this thread may make a socket only beneath the judged folder. */
static void *bind_beneath(void *argument) {
  struct binding *binding = argument;
  bool bound = landlock_confine_sockets(binding->folder) &&
               bind(binding->socket, (struct sockaddr *)&binding->address, sizeof binding->address) == 0;
  binding->result = bound ? 0 : -errno;
  return NULL;
}

static long bind_file(const struct question *question, int socket, const char *path, const struct target *entry) {
  struct binding binding = {socket, entry->folder, question->address.local, -EAGAIN};
  char folder[PATH_MAX];
  *strrchr(strcpy(folder, entry->path), '/') = '\0';
  const struct node *node = verdict_on(*folder ? folder : "/").node;
  /* A socket keeps the path that it was given. But with a deny beneath, the path must not pass a name
   * that could become a symlink. The folders above a deny cannot. */
  bool by_name = !strchr(path, '/') || (node && node->above_rule && !is(path, entry->path)) || entry->through_self;
  if (by_name && strlen(entry->name) > strlen(path)) return -EINVAL;
  if (by_name) strncpy(binding.address.sun_path, strrchr(entry->path, '/') + 1, sizeof binding.address.sun_path - 1);
  if (by_name ? fchdir(entry->folder) < 0 : chdir(descriptor_link(&question->call, AT_FDCWD)) < 0 && *path != '/')
    return -errno;
  use_caller_umask(&question->call);
  pthread_t thread;
  if (start_thread(&thread, STACK, bind_beneath, &binding)) pthread_join(thread, NULL);
  if (binding.result == 0) note_made(entry, -1);
  return chdir("/") < 0 ? -errno : binding.result;
}

/* With `hold-sockets` no bind is passed on: it could become one that takes a UDP port of the host's. */
static long bind_socket(struct question *question, const char *path) {
  const struct call *call = &question->call;
  TARGET(entry);
  if (*path) {
    long error = look_up(call, AT_FDCWD, path, AS_ENTRY, 0, &entry);
    if (!error) error = entry.file >= 0 ? -EADDRINUSE : strchr(entry.name, '/') ? -ENOENT : 0;
    if (!error && (!judge(call, &entry, MAKE) || is_kept_for_folder(call, &entry))) error = -EACCES;
    if (!options[HOLD_SOCKETS] && (error || entry.verdict.access != BROKERED)) return PASS_ON;
    if (error) return error;
  } else if (!options[HOLD_SOCKETS]) {
    return PASS_ON;
  }
  int socket = copy_socket(question, false);
  if (socket < 0 && !*path) return question->address_size < SMALLEST_IP_ADDRESS ? PASS_ON : ask(question, -1, -1);
  if (socket < 0) return -EINVAL;
  long result;
  do result = *path ? bind_file(question, socket, path, &entry)
                    : result_of(bind(socket, (struct sockaddr *)&question->address, (socklen_t)question->address_size));
  while (result == -EADDRINUSE && !*path && release_closed(true));
  close(socket);
  return result;
}

/* Such a send is trapped only to learn which host was wanted. The network namespace confines it. */
static long note_query(struct question *question) {
  const uint64_t *a = question->call.arguments;
  bool is_ip = question->address.any.ss_family == AF_INET || question->address.any.ss_family == AF_INET6;
  if (!is_ip || ntohs(question->address.ip.sin_port) != DNS_PORT || a[2] > MAX_QUERY ||
      read_memory(&question->call, a[1], question->query, a[2]))
    return PASS_ON;
  question->query_size = (int32_t)a[2];
  return ask(question, -1, -1);
}

/* bind, connect, listen, and the calls that may send a datagram. */
long use_socket(const struct call *call) {
  const uint64_t *a = call->arguments, *address = call->number == SYS_sendto ? a + 4 : a + 1;
  bool connects = call->number == SYS_connect, binds = call->number == SYS_bind, listens = call->number == SYS_listen;
  struct question question = {.call = *call, .socket_inode = socket_inode(call, (int)a[0])};
  bool sends = !connects && !binds && !listens;
  if (sends && question.socket_inode < 0) return PASS_ON;
  if (connects || binds || (call->number == SYS_sendto && address[0])) {
    uint32_t size = (uint32_t)address[1];
    long error = size > sizeof question.address ? -EINVAL : read_memory(call, address[0], &question.address, size);
    if (error == -EPERM) report(call, UNINSPECTABLE, READ, "");
    question.address_size = error ? error : size;
  }
  if (sends && !options[HOLD_SOCKETS] && !options[REPORT_ALL]) return note_query(&question);
  char path[sizeof question.address.local.sun_path + 1] = "";
  if (question.address_size > 0 && question.address.any.ss_family == AF_UNIX) {
    if (question.address_size > (int64_t)sizeof question.address.local) return -EINVAL;
    memcpy(path, question.address.local.sun_path, sizeof path - 1);
  }
  if (binds && question.socket_inode < 0 && options[HOLD_SOCKETS]) return question.socket_inode;
  if (binds && question.address_size < 0 && options[HOLD_SOCKETS]) return question.address_size;
  if (binds) return bind_socket(&question, path);
  TARGET(server);
  if (*path) {
    /* The C library looks for a name service in this way, and need not wait for the JVM to miss it. */
    long error = look_up(call, AT_FDCWD, path, FOLLOW, 0, &server);
    if (error || server.file < 0) return options[SUPERVISOR_DECIDES] ? (error ? error : -ENOENT) : PASS_ON;
  }
  return ask(&question, sends ? -1 : copy_socket(&question, true), server.file);
}
