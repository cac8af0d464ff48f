/*
 * `dial ADDRESS PORT` connects and exits; the trial uses it. With a further HOST and PORT it asks
 * that proxy for a tunnel and joins it to the standard streams, as ssh's ProxyCommand.
 */
#include "launcher.h"

#include <sys/time.h>

enum { MAX_HEAD = 4096, TRIAL_MICROS = 300000 };

static void copy(int from, int to) {
  static char bytes[64 * 1024];
  for (ssize_t count; (count = read(from, bytes, sizeof bytes)) > 0;)
    if (!write_all(to, bytes, (size_t)count)) return;
}

static void open_tunnel(int proxy, const char *host, unsigned port) {
  /* Any other character could add a line to the request. The proxy checks the host itself. */
  if (host[strspn(host, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:")])
    refuse("not a host", host);
  bool six = strchr(host, ':');
  const char *open = six ? "[" : "", *close = six ? "]" : "";
  dprintf(proxy, "CONNECT %s%s%s:%u HTTP/1.1\r\nHost: %s%s%s:%u\r\n\r\n", open, host, close, port,
          open, host, close, port);
  /* A byte at a time, since what follows the head belongs to the tunnel. */
  char head[MAX_HEAD] = "";
  for (size_t length = 0; length < 4 || !is(head + length - 4, "\r\n\r\n"); length++)
    if (length == MAX_HEAD - 1 || read(proxy, head + length, 1) != 1)
      refuse("no answer from the proxy for", host);
  if (strncmp(head + strcspn(head, " "), " 200", 4) != 0) {
    head[strcspn(head, "\r")] = '\0';
    refuse(host, head);
  }
}

int dial(char **arguments) {
  struct sockaddr_storage address;
  socklen_t size = ip_address(arguments[0], arguments[1], &address);
  int fd = socket(address.ss_family, SOCK_STREAM, 0);
  /* In a pod, a connection that the boundary stops is never answered. */
  if (!arguments[2]) setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0, TRIAL_MICROS}, sizeof(struct timeval));
  if (fd < 0 || connect(fd, (struct sockaddr *)&address, size) < 0) fail("cannot connect to", arguments[0]);
  if (!arguments[2]) return 0;

  open_tunnel(fd, arguments[2], (unsigned)number(arguments[3]));
  pid_t sender = fork();
  if (sender < 0) fail("cannot start", "the sender");
  if (sender == 0) {
    close(STDOUT_FILENO);
    copy(STDIN_FILENO, fd);
    _exit(shutdown(fd, SHUT_WR) < 0);
  }
  copy(fd, STDOUT_FILENO);
  return kill(sender, SIGKILL) < 0;
}
