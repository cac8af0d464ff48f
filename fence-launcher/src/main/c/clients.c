/* Finds which of a session's commands holds a socket: one that has connected to a relay, or that listens. */
#include "launcher.h"

#include <dirent.h>
#include <netinet/in.h>

enum { SOCK_DIAG = 4, BY_FAMILY = 20, REQUEST = 1, LOOPBACK_DEVICE = 1, INODE_AT = 21, LISTENS = 10, MAX_LISTENERS = 1024 };

struct listening {
  unsigned port, inode;
};

static int table = -1;

/* Call it before the launcher's seccomp program is applied. */
void open_socket_table(void) { table = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, SOCK_DIAG); }

struct query {
  uint32_t length;
  uint16_t type, flags;
  uint32_t sequence, sender;
  uint8_t family, protocol, extensions, padding;
  uint32_t states;
  uint16_t ports[2];
  uint8_t addresses[2][16];
  uint32_t interface, cookie[2];
};

/* Asks sock_diag(7) for the inode of the connection's other end. It is 0 if that has been closed. */
static uint32_t inode_of_peer(int connection) {
  struct query query = {.length = sizeof query, .type = BY_FAMILY, .flags = REQUEST,
                        .protocol = IPPROTO_TCP, .states = ~0U, .interface = LOOPBACK_DEVICE, .cookie = {~0U, ~0U}};
  for (int end = 0; end < 2; end++) {
    union {
      struct sockaddr any;
      struct sockaddr_in four;
      struct sockaddr_in6 six;
    } address;
    if ((end ? getsockname : getpeername)(connection, &address.any, &(socklen_t){sizeof address}) < 0) return 0;
    query.family = (uint8_t)address.any.sa_family;
    query.ports[end] = address.four.sin_port;
    if (query.family == AF_INET) memcpy(query.addresses[end], &address.four.sin_addr, 4);
    else memcpy(query.addresses[end], &address.six.sin6_addr, 16);
  }
  uint32_t answer[256];
  bool found = send(table, &query, sizeof query, 0) > 0 &&
               recv(table, answer, sizeof answer, MSG_DONTWAIT) > (ssize_t)(INODE_AT * sizeof *answer);
  return found && (uint16_t)answer[1] == BY_FAMILY ? answer[INODE_AT] : 0;
}

static bool holds(pid_t process, uint32_t inode) {
  char path[32], text[32], socket_name[32];
  snprintf(socket_name, sizeof socket_name, "socket:[%u]", inode);
  snprintf(path, sizeof path, "/proc/%d/fd", (int)process);
  DIR *descriptors = opendir(path);
  bool found = false;
  for (struct dirent *entry; !found && descriptors && (entry = readdir(descriptors));) {
    ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, text, sizeof text);
    found = length == (ssize_t)strlen(socket_name) && !memcmp(text, socket_name, (size_t)length);
  }
  if (descriptors) closedir(descriptors);
  return found;
}

/* The number of the command at the other end, or 0 if that cannot be told. */
uint32_t command_behind(int connection) {
  /* One process usually makes many connections. */
  static pid_t last;
  if (!server) return only_command;
  uint32_t inode = inode_of_peer(connection);
  if (inode && holds(last, inode)) return command_of(last);
  /* A relay has a PID namespace, so this lists only the session's processes. */
  DIR *processes = inode ? opendir("/proc") : NULL;
  bool found = false;
  for (struct dirent *entry; !found && processes && (entry = readdir(processes));)
    found = (last = atoi(entry->d_name)) > 0 && last != getpid() && holds(last, inode);
  if (processes) closedir(processes);
  return found ? command_of(last) : 0;
}

/* The kernel lists the listeners first. */
static void add_listeners(const char *table_path, struct listening *found, int *count) {
  FILE *lines = fopen(table_path, "re");
  char line[256];
  unsigned state = LISTENS;
  while (lines && state == LISTENS && *count < MAX_LISTENERS && fgets(line, sizeof line, lines)) {
    struct listening *next = &found[*count];
    int fields = sscanf(line, "%*d: %*[^:]:%x %*s %x %*s %*s %*s %*s %*s %u", &next->port, &state, &next->inode);
    *count += fields == 3 && state == LISTENS;
  }
  if (lines) fclose(lines);
}

/* Writes a line for each TCP port on which a process of that command listens. */
void list_ports(uint32_t command, int output) {
  static struct listening found[MAX_LISTENERS];
  int count = 0;
  add_listeners("/proc/self/net/tcp", found, &count);
  add_listeners("/proc/self/net/tcp6", found, &count);
  DIR *processes = count ? opendir("/proc") : NULL;
  for (struct dirent *entry; processes && (entry = readdir(processes));) {
    pid_t id = atoi(entry->d_name);
    if (id <= 0 || id == getpid() || (server ? command_of(id) != command : !descends_from(id, getpid()))) continue;
    for (int i = 0; i < count; i++)
      if (holds(id, found[i].inode)) dprintf(output, "%u\n", found[i].port);
  }
  if (processes) closedir(processes);
}
