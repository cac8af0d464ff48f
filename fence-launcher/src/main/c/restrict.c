/* Drops capabilities, and applies the seccomp program that the JVM computed. */
#include "launcher.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CAPABILITY_VERSION_3 = 0x20080522, INSTRUCTION_BYTES = 8, SET_FILTER = 1, SOCK_DIAG = 4 };

/* Once the supervisor has a call, only a fatal signal ends the wait, so no call is made twice. */
enum { NEW_LISTENER = 8, WAIT_KILLABLE_RECV = 32 };

struct program {
  unsigned short length;
  unsigned char *instructions;
};

static struct program plain, supervised;
static int supervisor = -1;

void drop_capabilities(void) {
  /* The bounding set can only be emptied by root, for whom it matters; no-new-privs backs it up. */
  for (int capability = 0, held; (held = prctl(PR_CAPBSET_READ, capability)) >= 0; capability++)
    if (held) prctl(PR_CAPBSET_DROP, capability);
  uint32_t header[2] = {CAPABILITY_VERSION_3, 0}, none[6] = {0};
  if (syscall(SYS_capset, header, none) < 0) fail("cannot drop", "capabilities");
}

static int digit(char hex) { return hex <= '9' ? hex - '0' : hex - 'a' + 10; }

static struct program decode(const char *hex) {
  size_t bytes = strlen(hex) / 2;
  if (strspn(hex, "0123456789abcdef") != strlen(hex) || strlen(hex) % (2 * INSTRUCTION_BYTES) ||
      bytes == 0 || bytes / INSTRUCTION_BYTES > UINT16_MAX)
    refuse("malformed script", "the seccomp program");
  struct program program = {(unsigned short)(bytes / INSTRUCTION_BYTES), allocate(bytes)};
  for (size_t i = 0; i < bytes; i++)
    program.instructions[i] = (unsigned char)(digit(hex[2 * i]) << 4 | digit(hex[2 * i + 1]));
  return program;
}

void seccomp_prepare(const char *hex) { plain = decode(hex); }

void seccomp_prepare_supervised(int socket, const char *hex) {
  supervisor = socket;
  supervised = decode(hex);
}

static int listen_with(struct program *program) {
  return (int)syscall(SYS_seccomp, SET_FILTER, NEW_LISTENER | WAIT_KILLABLE_RECV, program);
}

/*
 * Sends our parent's id and an error number. With no error, the listener comes too, and a socket
 * that lists the sockets of this network namespace.
 */
static bool hand_over(void) {
  struct sockaddr_storage peer;
  if (getpeername(supervisor, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) < 0) return false;
  int table = socket(AF_NETLINK, SOCK_RAW, SOCK_DIAG), fds[2] = {listen_with(&supervised), table};
  int32_t news[2] = {getppid(), fds[0] < 0 ? errno : 0};
  size_t size = (table < 0 ? 1 : 2) * sizeof *fds;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fds)] = {0};
  struct cmsghdr rights = {.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(control, &rights, sizeof rights);
  memcpy(control + CMSG_LEN(0), fds, size);
  struct msghdr message = {.msg_iov = &(struct iovec){news, sizeof news},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = news[1] ? 0 : CMSG_SPACE(size)};
  if (sendmsg(supervisor, &message, MSG_NOSIGNAL) < 0) fail("cannot reach", "the supervisor");
  errno = news[1];
  return news[1] == 0;
}

/* The caller must close the listener before it runs the command, which could answer itself. */
void restrict_self(void) {
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0) fail("cannot give up", "privileges");
  landlock_apply();
  if (supervised.length && hand_over()) return;
  if (supervised.length && !plain.length) fail("cannot hand calls to", "the supervisor");
  if (plain.length && syscall(SYS_seccomp, SET_FILTER, 0, &plain) < 0)
    fail("cannot apply", "the seccomp program");
}

/* Prints the Landlock ABI, and the error that a supervised program would meet, or 0. */
int probe(void) {
  struct program allow_all = decode("060000000000ff7f");
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  int error = listen_with(&allow_all) < 0 ? errno : 0;
  return printf("%d %d\n", landlock_abi(), error) < 0;
}
