/* Drops capabilities, and applies the seccomp program that the JVM computed. */
#include "launcher.h"

enum { CAPABILITY_VERSION_3 = 0x20080522, INSTRUCTION_BYTES = 8, SET_FILTER = 1, ON_ALL_THREADS = 1 };

/* Once the broker has a call, only a fatal signal ends the wait, so no call is made twice. */
enum { NEW_LISTENER = 8, WAIT_KILLABLE_RECV = 32 };

struct program {
  unsigned short length;
  unsigned char *instructions;
};

static struct program plain, supervised, for_launcher, for_session;
int listener_link = -1;

void drop_capabilities(void) {
  /* Only root can empty the bounding set, and only root needs to. no_new_privs is a second defence. */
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
  struct program program = {(unsigned short)(bytes / INSTRUCTION_BYTES), allocate_for_good(bytes)};
  for (size_t i = 0; i < bytes; i++)
    program.instructions[i] = (unsigned char)(digit(hex[2 * i]) << 4 | digit(hex[2 * i + 1]));
  return program;
}

void seccomp_prepare(const struct script *script) {
  if (script->given[SECCOMP]) plain = decode(*script->given[SECCOMP]);
  if (script->given[SECCOMP_SUPERVISED]) supervised = decode(*script->given[SECCOMP_SUPERVISED]);
  if (script->given[SECCOMP_SESSION]) for_session = decode(*script->given[SECCOMP_SESSION]);
  if (script->given[SECCOMP_LAUNCHER]) for_launcher = decode(*script->given[SECCOMP_LAUNCHER]);
}

static int listen_with(struct program *program) {
  return (int)syscall(SYS_seccomp, SET_FILTER, NEW_LISTENER | WAIT_KILLABLE_RECV, program);
}

/* Installs the supervised program, and sends the broker its listener or else an error number. */
static bool start_supervision(void) {
  int listener = listen_with(&supervised), error = listener < 0 ? errno : 0;
  if (!send_with_fds(listener_link, &(char){(char)error}, 1, &listener, !error)) fail("cannot reach", "the broker");
  errno = error;
  return error == 0;
}

/* The caller must close the listener before exec, or the command could answer its own trapped calls. */
void restrict_self(void) {
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0) fail("cannot give up", "privileges");
  landlock_apply();
  if (for_session.length && syscall(SYS_seccomp, SET_FILTER, 0, &for_session) < 0)
    fail("cannot apply", "the session's seccomp program");
  if (supervised.length && start_supervision()) return;
  if (supervised.length && !plain.length)
    fail("cannot make a seccomp listener for", "the broker (spawn it from a process that has none)");
  if (plain.length && syscall(SYS_seccomp, SET_FILTER, 0, &plain) < 0)
    fail("cannot apply", "the seccomp program");
}

/* Call it after the command has been forked, or the command would inherit the program. */
void restrict_launcher(void) {
  if (for_launcher.length && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
                              syscall(SYS_seccomp, SET_FILTER, ON_ALL_THREADS, &for_launcher) != 0))
    fail("cannot apply", "the launcher's seccomp program");
}

/*
 * Prints the Landlock ABI, and the error from making a seccomp listener, or 0. Given a socket, it
 * also tries to connect, so that the JVM can see whether a container reaches the host's sockets.
 */
int probe(const char *socket_path) {
  if (socket_path) connect_unix(socket_path, &(int){0});
  struct program allow_all = decode("060000000000ff7f");
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  int error = listen_with(&allow_all) < 0 ? errno : 0;
  /* The broker looks callers up in /proc, which must be that of our own PID namespace. */
  if (!error && listed_id() != getpid()) error = ESRCH;
  return printf("%d %d\n", landlock_abi(), error) < 0;
}
