/* Finds, reaps and ends the descendants of a subreaper. */
#include "launcher.h"

#include <dirent.h>

static pid_t parent_of(const char *pid) {
  char path[300], text[512];
  snprintf(path, sizeof path, "/proc/%s/stat", pid);
  int fd = open(path, O_RDONLY);
  ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
  if (fd >= 0) close(fd);
  text[length < 0 ? 0 : length] = '\0';
  /* "pid (name) S parent", where the name may hold anything. */
  const char *name_end = strrchr(text, ')');
  return name_end && strlen(name_end) > 4 ? atoi(name_end + 4) : 0;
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

/* Returns a child of `parent`, or 0, after sending each one the signal. */
pid_t signal_children(pid_t parent, int signal_number) {
  pid_t found = 0;
  DIR *processes = opendir("/proc");
  if (!processes) fail("cannot list", "/proc");
  for (struct dirent *entry; (entry = readdir(processes));) {
    pid_t pid = atoi(entry->d_name);
    if (pid <= 0 || parent_of(entry->d_name) != parent) continue;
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
      signal_children(listed_id(), SIGKILL);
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
