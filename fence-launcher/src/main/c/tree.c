/* Finds, reaps and ends the descendants of a subreaper. */
#include "launcher.h"

#include <dirent.h>

/* Also gives the process's own name. Returns 0 if it has gone. */
pid_t parent_of(pid_t id, char name[PROGRAM_NAME]) {
  char path[32], text[512];
  snprintf(path, sizeof path, "/proc/%d/stat", (int)id);
  read_text(AT_FDCWD, path, text, sizeof text);
  /* "pid (name) S parent", where the name may hold anything. */
  char *name_end = strrchr(text, ')');
  if (!name_end || strlen(name_end) <= 4) return 0;
  *name_end = name[PROGRAM_NAME - 1] = '\0';
  strncpy(name, strchr(text, '(') + 1, PROGRAM_NAME - 1);
  return atoi(name_end + 4);
}

/* Our id as /proc lists it. It differs from getpid() if /proc belongs to an outer PID namespace. */
pid_t listed_id(void) {
  char text[16] = {0};
  return readlink("/proc/self", text, sizeof text - 1) > 0 ? atoi(text) : getpid();
}

static void signal_listed(DIR *processes, const char *pid, int signal_number) {
  if (listed_id() == getpid()) {
    kill(atoi(pid), signal_number);
    return;
  }
  int process = openat(dirfd(processes), pid, O_RDONLY | O_DIRECTORY);
  syscall(CALL_PIDFD_SEND_SIGNAL, process, signal_number, NULL, 0);
  close(process);
}

/* Returns a child of `parent`, or 0, after sending the signal to each but `spared`. */
pid_t signal_children(pid_t parent, pid_t spared, int signal_number) {
  pid_t found = 0;
  char name[PROGRAM_NAME];
  DIR *processes = opendir("/proc");
  if (!processes) fail("cannot list", "/proc");
  for (struct dirent *entry; (entry = readdir(processes));) {
    pid_t pid = atoi(entry->d_name);
    if (pid <= 0 || pid == spared || parent_of(pid, name) != parent) continue;
    found = pid;
    signal_listed(processes, entry->d_name, signal_number);
  }
  closedir(processes);
  return found;
}

/* As each child dies its orphans become ours, so this ends only when no descendant is left. */
void end_tree(void) {
  for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
    if (reaped == 0) {
      /* Only our own children: their ids cannot be reused until we reap them. */
      signal_children(listed_id(), 0, SIGKILL);
      waitpid(-1, NULL, __WALL);
    }
  }
}

bool has_ended(pid_t child, int *status) {
  int reported;
  for (pid_t reaped; (reaped = waitpid(-1, &reported, WNOHANG)) > 0;) {
    if (reaped == child) {
      *status = reported;
      return true;
    }
  }
  return false;
}
