/* Applies the Landlock rules and the seccomp program that the JVM computed. */
#include "launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ASK_VERSION = 1, RULE_PATH_BENEATH = 1, SECCOMP_FILTER = 2 };
enum { CAPABILITY_VERSION_3 = 0x20080522, INSTRUCTION_BYTES = 8 };

static int ruleset = -1;
static struct {
  unsigned short length;
  unsigned char *instructions;
} filter;

void drop_capabilities(void) {
  /* The bounding set can only be emptied by root, for whom it matters; no-new-privs backs it up. */
  for (int capability = 0, held; (held = prctl(PR_CAPBSET_READ, capability)) >= 0; capability++)
    if (held) prctl(PR_CAPBSET_DROP, capability);
  uint32_t header[2] = {CAPABILITY_VERSION_3, 0}, none[6] = {0};
  if (syscall(SYS_capset, header, none) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
    fail("cannot drop", "capabilities");
}

int landlock_abi(void) {
  long abi = syscall(CALL_CREATE_RULESET, NULL, 0, ASK_VERSION);
  return abi < 0 ? 0 : (int)abi;
}

void landlock_begin(uint64_t handled, uint64_t scoped) {
  uint64_t attributes[3] = {handled, 0, scoped};
  ruleset = (int)syscall(CALL_CREATE_RULESET, attributes, sizeof attributes, 0);
  if (ruleset < 0) fail("cannot create", "a Landlock rule set");
}

static long add_rule(int fd, uint64_t rights) {
  struct __attribute__((packed)) {
    uint64_t rights;
    int32_t fd;
  } rule = {rights, fd};
  return syscall(CALL_ADD_RULE, ruleset, RULE_PATH_BENEATH, &rule, 0);
}

void landlock_allow_path(const char *path, uint64_t rights) {
  int fd = refer(AT_FDCWD, path, 0);
  if (fd < 0 || add_rule(fd, rights) < 0) fail("cannot add a Landlock rule for", path);
  close(fd);
}

/* Lets /dev/stdout be opened again. A pipe takes no rule, and needs none. */
void landlock_allow_output(int fd, uint64_t rights) {
  if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY && add_rule(fd, rights) < 0 && errno != EBADFD)
    fail("cannot add a Landlock rule for", "an output stream");
}

void seccomp_prepare(const char *hex) {
  size_t bytes = strlen(hex) / 2;
  if (strspn(hex, "0123456789abcdef") != strlen(hex) || strlen(hex) % (2 * INSTRUCTION_BYTES) ||
      bytes == 0 || bytes / INSTRUCTION_BYTES > UINT16_MAX)
    refuse("malformed script", "the seccomp program");
  filter.length = (unsigned short)(bytes / INSTRUCTION_BYTES);
  filter.instructions = allocate(bytes);
  for (size_t i = 0; i < bytes; i++)
    filter.instructions[i] = (unsigned char)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
}

void restrict_self(void) {
  if (ruleset >= 0 && syscall(CALL_RESTRICT, ruleset, 0) < 0) fail("cannot apply", "Landlock");
  if (filter.length && prctl(PR_SET_SECCOMP, SECCOMP_FILTER, &filter) < 0)
    fail("cannot apply", "the seccomp program");
}
