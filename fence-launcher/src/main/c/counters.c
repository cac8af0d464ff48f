/* What the kernel counts for a launch's cgroup: Fence's own, or the one that a container's engine made. */
#include "launcher.h"

#include <limits.h>
#include <sys/eventfd.h>

static const struct {
  enum counter counter;
  /* The file, the word before the number, and what to divide that by. */
  const char *file, *key;
  unsigned divisor;
} SOURCES[] = {
    {OOM_KILLS, "memory.events", "\noom_kill ", 1}, {OOM_KILLS, "memory.oom_control", "\noom_kill ", 1},
    {REFUSED_FORKS, "pids.events", "max ", 1},      {CPU_MICROS, "cpu.stat", "usage_usec ", 1},
    {CPU_MICROS, "cpuacct.usage", "", 1000},
};

static struct {
  /* The descriptor is 0 while there is none. */
  int fd;
  size_t source;
} counters[COUNTERS];

/* Becomes ready when the group runs out of memory. */
struct pollfd oom_event = {.fd = -1};

static const char *read_source(int fd, size_t source, char text[static 1024]) {
  ssize_t length = pread(fd, text, 1023, 0);
  text[length < 0 ? 0 : length] = '\0';
  return length > 0 ? strstr(text, SOURCES[source].key) : NULL;
}

/* v2 signals on the file itself, and v1 on an eventfd. Without either, a kill is noticed a little later. */
static void listen_for_oom(int group, int file) {
  int control = openat(group, "cgroup.event_control", O_WRONLY | O_CLOEXEC);
  if (control >= 0) {
    oom_event = (struct pollfd){eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), POLLIN, 0};
    dprintf(control, "%d %d", oom_event.fd, file);
    close(control);
  } else if (faccessat(group, "memory.events", F_OK, 0) == 0) {
    oom_event = (struct pollfd){file, POLLPRI, 0};
  }
}

void open_counters(int group) {
  char text[1024];
  for (size_t i = 0; i < sizeof SOURCES / sizeof *SOURCES; i++) {
    int fd = counters[SOURCES[i].counter].fd ? -1 : openat(group, SOURCES[i].file, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && !read_source(fd, i, text)) {
      close(fd);
    } else if (fd >= 0) {
      counters[SOURCES[i].counter].fd = fd;
      counters[SOURCES[i].counter].source = i;
      if (SOURCES[i].counter == OOM_KILLS) listen_for_oom(group, fd);
    }
  }
}

/* Returns false if the process has gone. Only a group that has the container's id in its name is its own. */
bool open_engine_counters(pid_t in_container) {
  char text[4 * PATH_MAX], path[5 * PATH_MAX], *rest;
  snprintf(path, sizeof path, "/proc/%d/cgroup", (int)in_container);
  if (!read_text(AT_FDCWD, path, text, sizeof text)) return false;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group || !strrchr(group, '/') || strlen(strrchr(group, '/')) < 64) continue;
    *group++ = '\0';
    snprintf(path, sizeof path, "/sys/fs/cgroup/%s%s", controllers, group);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) open_counters(fd);
    close(fd);
  }
  return true;
}

/* A container sees its own group at the top. Its processor time is left out, since that includes the launcher's. */
void open_pod_counters(void) {
  static const char *const GROUPS[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/memory"};
  for (int i = 0; i < 2; i++) {
    int fd = open(GROUPS[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) open_counters(fd);
    close(fd);
  }
  if (counters[CPU_MICROS].fd) close(counters[CPU_MICROS].fd);
  counters[CPU_MICROS].fd = 0;
}

bool has_counter(enum counter counter) { return counters[counter].fd > 0; }

/* Returns 0 if there is no such counter, or its group has gone. */
uint64_t read_counter(enum counter counter) {
  char text[1024];
  size_t source = counters[counter].source;
  const char *found = has_counter(counter) ? read_source(counters[counter].fd, source, text) : NULL;
  if (counter == OOM_KILLS && !found) oom_event.fd = -1;
  if (counter == OOM_KILLS && oom_event.events == POLLIN) eventfd_read(oom_event.fd, &(eventfd_t){0});
  return found ? strtoull(found + strlen(SOURCES[source].key), NULL, 10) / SOURCES[source].divisor : 0;
}
