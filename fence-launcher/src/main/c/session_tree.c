/*
 * A session's processes. The command server is a child of `inside`, each of its children is the shim of
 * one command, and all of that command's processes descend from the shim.
 */
#include "launcher.h"

#include <dirent.h>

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

/* Returns 0 for a shim that has not named itself yet. */
uint32_t number_in_name(const char *name) {
  return strncmp(name, SHIM_NAME, strlen(SHIM_NAME)) == 0 ? (uint32_t)atol(name + strlen(SHIM_NAME)) : 0;
}

/* Also gives the name of the ancestor's child that leads to it. */
static bool find_ancestor(pid_t id, pid_t ancestor, char name[PROGRAM_NAME]) {
  for (int step = 0; id > 1 && step < MAX_DEPTH; step++)
    if ((id = parent_of(id, name)) == ancestor) return true;
  return false;
}

bool descends_from(pid_t id, pid_t ancestor) { return find_ancestor(id, ancestor, (char[PROGRAM_NAME]){0}); }

/* The number of the command that a process or a thread belongs to, or 0 if that cannot be told. */
uint32_t command_of(pid_t id) {
  char name[PROGRAM_NAME];
  return server && find_ancestor(id, server, name) ? number_in_name(name) : only_command;
}

bool runs_program(const char *wanted) {
  char name[PROGRAM_NAME];
  bool found = false;
  DIR *processes = opendir("/proc");
  for (struct dirent *entry; !found && processes && (entry = readdir(processes));) {
    pid_t id = atoi(entry->d_name);
    found = id > 0 && parent_of(id, name) && is(name, wanted) && descends_from(id, server);
  }
  if (processes) closedir(processes);
  return found;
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
