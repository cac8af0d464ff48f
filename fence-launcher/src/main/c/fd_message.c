/* Passes descriptors to another process: by inheritance, or over a Unix socket. */
#include "launcher.h"

enum { MAX_CONTROL = CMSG_SPACE(FIRST_PRIVATE_FD * sizeof(int)) };

void add_fd(struct fd_message *message, int number, int fd) {
  if (message->count == FIRST_PRIVATE_FD) refuse("too many", "descriptors");
  message->numbers[message->count] = (char)number;
  message->fds[message->count++] = fd;
}

int *find_fd(struct fd_message *message, int number) {
  for (int i = 0; i < message->count; i++)
    if (message->numbers[i] == number) return &message->fds[i];
  refuse("did not arrive", "a descriptor");
}

/* Gives each descriptor its number in this process, in the order of the message. */
bool install_fds(const struct fd_message *message) {
  for (int i = 0; i < message->count; i++)
    if (dup2(message->fds[i], message->numbers[i]) < 0) return false;
  return true;
}

void close_fds(const struct fd_message *message) {
  for (int i = 0; i < message->count; i++) close(message->fds[i]);
}

bool send_with_fds(int link, void *bytes, size_t length, const int *fds, int count) {
  size_t size = (size_t)count * sizeof(int);
  _Alignas(struct cmsghdr) char control[MAX_CONTROL] = {0};
  struct cmsghdr rights = {.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(control, &rights, sizeof rights);
  memcpy(control + CMSG_LEN(0), fds, size);
  struct msghdr message = {.msg_iov = &(struct iovec){bytes, length},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = count ? CMSG_SPACE(size) : 0};
  return sendmsg(link, &message, MSG_NOSIGNAL) == (ssize_t)length;
}

void send_fds(int link, struct fd_message *message) {
  if (!send_with_fds(link, message->numbers, (size_t)message->count, message->fds, message->count))
    fail("cannot send", "descriptors");
}

/* A message with no descriptor has a count of 0, and leaves its bytes in `numbers`. */
struct fd_message receive_fds_or_none(int link) {
  struct fd_message received = {0};
  _Alignas(struct cmsghdr) char control[MAX_CONTROL] = {0};
  struct msghdr message = {.msg_iov = &(struct iovec){received.numbers, sizeof received.numbers},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof control};
  received.count = (int)recvmsg(link, &message, MSG_CMSG_CLOEXEC);
  size_t size = (size_t)received.count * sizeof(int);
  struct cmsghdr rights;
  memcpy(&rights, control, sizeof rights);
  if (received.count <= 0 || rights.cmsg_len != CMSG_LEN(size)) received.count = 0;
  else memcpy(received.fds, control + CMSG_LEN(0), size);
  for (int i = 0; i < received.count; i++) received.fds[i] = private_fd(received.fds[i], "a descriptor");
  return received;
}

struct fd_message receive_fds(int link) {
  struct fd_message received = receive_fds_or_none(link);
  if (received.count == 0) refuse("did not arrive", "descriptors");
  return received;
}
