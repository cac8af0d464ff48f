/* Passes descriptors over a Unix socket, to a process that cannot inherit them. */
#include "launcher.h"

#include <string.h>

void add_to_parcel(struct parcel *parcel, uint64_t wanted, int fd) {
  if (wanted >= FIRST_PRIVATE_FD || parcel->count == FIRST_PRIVATE_FD) refuse("too many", "descriptors");
  parcel->numbers[parcel->count] = (char)wanted;
  parcel->fds[parcel->count++] = fd;
}

void send_parcel(int link, struct parcel *parcel) {
  size_t size = (size_t)parcel->count * sizeof(int);
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof parcel->fds)] = {0};
  struct cmsghdr rights = {.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(control, &rights, sizeof rights);
  memcpy(control + CMSG_LEN(0), parcel->fds, size);
  struct msghdr message = {.msg_iov = &(struct iovec){parcel->numbers, (size_t)parcel->count},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = CMSG_SPACE(size)};
  if (sendmsg(link, &message, MSG_NOSIGNAL) != parcel->count) fail("cannot send", "descriptors");
}

struct parcel receive_parcel(int link) {
  struct parcel parcel;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof parcel.fds)] = {0};
  struct msghdr message = {.msg_iov = &(struct iovec){parcel.numbers, sizeof parcel.numbers},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof control};
  parcel.count = (int)recvmsg(link, &message, MSG_CMSG_CLOEXEC);
  size_t size = (size_t)parcel.count * sizeof(int);
  struct cmsghdr rights;
  memcpy(&rights, control, sizeof rights);
  if (parcel.count <= 0 || rights.cmsg_len != CMSG_LEN(size)) refuse("did not arrive", "descriptors");
  memcpy(parcel.fds, control + CMSG_LEN(0), size);
  for (int i = 0; i < parcel.count; i++) parcel.fds[i] = private_fd(parcel.fds[i], "a descriptor");
  return parcel;
}
