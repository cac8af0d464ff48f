/* Decides what the command may read of each process, where it shares /proc with the host. */
#include "broker.h"

#include <sys/vfs.h>

enum { PROC_MAGIC = 0x9fa0 };

bool is_on_proc(int fd) {
  struct statfs system;
  return fstatfs(fd, &system) < 0 || system.f_type == PROC_MAGIC;
}

/* The process or thread whose entry holds this path, or 0. `rest` becomes what follows its number. */
static long id_in(const char *path, char **rest) { return strncmp(path, "/proc/", 6) ? 0 : strtol(path + 6, rest, 10); }

bool is_launchers_entry(const char *path) {
  long id = id_in(path, NULL);
  return id > 0 && syscall(SYS_tgkill, getpid(), id, 0) == 0;
}

/*
 * The kernel lets the broker into the launcher's own entry, where the caller could reach the listener
 * and the launcher's memory. In another mount of /proc, that entry cannot be told from the rest.
 */
bool is_closed_proc_entry(int fd, const char *path) {
  if (!is_on_proc(fd)) return false;
  if (strncmp(path, "/proc", 5) != 0 || (path[5] && path[5] != '/')) return true;
  char *rest;
  if (id_in(path, &rest) <= 0) return false;
  bool is_public = !*rest || is(rest, "/stat") || is(rest, "/status") || is(rest, "/cmdline") || is(rest, "/comm") ||
                   is(rest, "/task");
  return !is_public && is_launchers_entry(path);
}

/*
 * Landlock lets the broker read the link `exe` only of the launch's own processes. The target is open
 * already, so if its number has passed to one of those since, its process is dead and it reads as nothing.
 */
bool is_foreign_command_line(const struct target *target) {
  char link[32], program;
  long id = id_in(target->path, NULL);
  if (id <= 0 || !is(strrchr(target->path, '/'), "/cmdline")) return false;
  snprintf(link, sizeof link, "/proc/%ld/exe", id);
  return readlink(link, &program, 1) < 0;
}
