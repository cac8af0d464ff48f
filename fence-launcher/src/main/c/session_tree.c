/*
 * A session's processes. The command server is a child of `inside`, each of its children is the shim of
 * one command, and all of that command's processes descend from the shim.
 */
#include "launcher.h"

enum { MAX_DEPTH = 4096 };
#define SHIM_NAME "fence:"

_Atomic pid_t server;
uint32_t only_command;
static _Atomic uint32_t none_ended;
_Atomic uint32_t *commands_ended = &none_ended;

/* Only the process itself can change its name, so the name says which command this is. */
void name_shim(const char *command_number) {
  char name[PROGRAM_NAME];
  snprintf(name, sizeof name, SHIM_NAME "%s", command_number);
  prctl(PR_SET_NAME, name);
}

/* The number of the command that a process or a thread belongs to, or 0 if that cannot be told. */
uint32_t command_of(pid_t id) {
  char name[PROGRAM_NAME];
  for (int step = 0; server && id > 1 && step < MAX_DEPTH; step++)
    if ((id = parent_of(id, name)) == server) return (uint32_t)atol(name + strlen(SHIM_NAME));
  return only_command;
}

/* A shim cannot list /proc itself, as the broker cannot read its calls. 0 stands for a shim that has died. */
void ask_to_kill_children(pid_t shim) { write_all(KILL_REQUESTS_FD, &shim, sizeof shim); }

/* The processes of a shim that has died pass to `inside`. Call it again whenever one of them is reaped. */
void kill_orphans(void) { signal_children(getpid(), server, SIGKILL); }

void take_kill_request(int requests) {
  pid_t shim;
  char name[PROGRAM_NAME];
  if (read(requests, &shim, sizeof shim) != sizeof shim) return;
  if (shim == 0) kill_orphans();
  /* The shim may have ended since, and its id may be another process's. */
  else if (parent_of(shim, name) == server) signal_children(shim, 0, SIGKILL);
}
