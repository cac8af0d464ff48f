/*
 * Takes the JVM's requests about a session's ports and processes: see PortSocket.java. Each comes on a new
 * connection, as words that end in zero bytes, and is answered with `y` or `n`.
 *
 *   dial PORT                    Connects to a server inside. The connection then carries frames, as in relay.c.
 *   relay ADDRESS PORT GREETING  Adds a relay to the proxy.
 *   list NUMBER                  Lines follow the answer, each with a port on which that command listens.
 *   runs NAME                    Asks whether a process of the session has that name.
 */
#include "launcher.h"

enum { MAX_REQUEST = 1024, MAX_WORDS = 4, REQUEST_MILLIS = 1000, REFUSAL_MILLIS = 10 };

/* A refusal comes at once. A connection that takes longer is waiting in the server's backlog. */
static int dial_server(const char *host, const char *port) {
  struct sockaddr_storage address;
  socklen_t size = ip_address(host, port, &address);
  int fd = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  struct pollfd event = {fd, POLLOUT, 0};
  if (fd < 0) return -1;
  if ((connect(fd, (struct sockaddr *)&address, size) == 0 || errno == EINPROGRESS) &&
      poll(&event, 1, REFUSAL_MILLIS) >= 0 && !(event.revents & POLLERR))
    return fd;
  close(fd);
  return -1;
}

void take_port_request(void) {
  char text[MAX_REQUEST + 1] = {0}, *words[MAX_WORDS] = {0};
  int jvm = accept4(PORTS_FD, NULL, NULL, SOCK_CLOEXEC), count = 0, inner = -1;
  if (jvm < 0) return;
  ssize_t length = poll(&(struct pollfd){jvm, POLLIN, 0}, 1, REQUEST_MILLIS) > 0 ? read(jvm, text, MAX_REQUEST) : 0;
  for (char *at = text; at < text + length && count < MAX_WORDS; at += strlen(at) + 1) words[count++] = at;
  if (count == 2 && is(words[0], "dial") && (inner = dial_server("127.0.0.1", words[1])) < 0)
    inner = dial_server("::1", words[1]);
  bool lists = count == 2 && is(words[0], "list");
  bool done = lists || inner >= 0 || (count == 2 && is(words[0], "runs") && runs_program(words[1])) ||
              (count == 4 && is(words[0], "relay") && relay_add(words[1], words[2], words[3]));
  send(jvm, done ? "y" : "n", 1, MSG_NOSIGNAL);
  if (lists) list_ports((uint32_t)number(words[1]), jvm);
  if (inner >= 0) relay_carry(inner, jvm);
  else close(jvm);
}
