/*
 * Closes the network where no namespace can be made, as in a restricted pod. The broker makes each IP socket
 * and binds it to the loopback device, which the command has no capability to change.
 *
 * Only IPv4 TCP stays bound. A UDP socket is freed by disconnecting it, and an IPv6 one by binding a
 * link-local address.
 */
#include "broker.h"

#include <netinet/in.h>

enum { KIND_OF_SOCKET = 0xf, LOOPBACK_NETWORK = 127 };

long make_loopback_socket(const struct call *call) {
  int type = (int)call->arguments[1], protocol = (int)call->arguments[2];
  if ((int)call->arguments[0] != AF_INET) return -EAFNOSUPPORT;
  /* Java and others want a datagram socket only to list the interfaces, which works with any family. */
  if ((type & KIND_OF_SOCKET) == SOCK_DGRAM) return give(call, socket(AF_UNIX, type, 0), type);
  if ((type & KIND_OF_SOCKET) != SOCK_STREAM || (protocol != 0 && protocol != IPPROTO_TCP)) return -EPROTONOSUPPORT;
  int fd = socket(AF_INET, type, 0);
  if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo") < 0) return close(fd), -EACCES;
  return give(call, fd, type);
}

/* This enforces nothing, since the command can change the address. Without it the connection would hang. */
long fail_remote_connect(const struct call *call) {
  struct sockaddr_in address;
  if (read_memory(call, call->arguments[1], &address, sizeof address) || address.sin_family != AF_INET) return PASS_ON;
  uint32_t host = ntohl(address.sin_addr.s_addr);
  return host == INADDR_ANY || host >> 24 == LOOPBACK_NETWORK ? PASS_ON : -ENETUNREACH;
}
