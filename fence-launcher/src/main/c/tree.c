/* Finds, reaps and ends the descendants of a subreaper. */
#include "launcher.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* Returns a child of `parent`, or 0, after sending each one the signal. */
pid_t signal_children(pid_t parent, int signal_number) {
  pid_t found = 0;
  DIR *processes = opendir("/proc");
  if (!processes) fail("cannot list", "/proc");
  for (struct dirent *entry; (entry = readdir(processes));) {
    pid_t pid = atoi(entry->d_name);
    if (pid > 0 && parent_of(entry->d_name) == parent) kill(found = pid, signal_number);
  }
  closedir(processes);
  return found;
}

/* As each child dies its orphans become ours, so this ends only when no descendant is left. */
void end_tree(void) {
  for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
    if (reaped == 0) {
      /* Only our own children: their ids cannot be reused until we reap them. */
      signal_children(getpid(), SIGKILL);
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
