/*
 * A launch's cgroup: one group in v2, or one in each hierarchy of v1. `outside` makes and removes it.
 * Only the command, or a session's command server, joins it, so a limit never starves the launcher.
 */
#include "launcher.h"

#include <limits.h>
#include <sys/file.h>
#include <sys/vfs.h>

enum { CGROUP2_MAGIC = 0x63677270, CALL_CLONE3 = 435, RETRY_MICROS = 5000, RETRIES = 2000 };
static const uint64_t INTO_CGROUP = 0x200000000;

/* Where a delegated group's own processes go. Cgroups.java knows the name. */
#define HOST_GROUP "fence-host"

static struct group {
  int parent, fd;
} groups[MAX_GROUPS];
static int count;
static const char *name;
static pid_t janitor;
static int jvm;

/* In `inside`: the files that move their writer into the group, and for v2 the group itself. */
enum { MEMBERS = 'm', FOLDER = 'f' };
static struct fd_message entrances;

static bool put(int group, const char *file, const char *value) {
  int fd = openat(group, file, O_WRONLY | O_CLOEXEC);
  bool written = fd >= 0 && write(fd, value, strlen(value)) >= 0;
  int error = errno;
  close(fd);
  errno = error;
  return written;
}

static void remove_groups(void) {
  for (; count > 0; count--) {
    struct group *group = &groups[count - 1];
    for (int i = 0; i < RETRIES && unlinkat(group->parent, name, AT_REMOVEDIR) < 0 && errno == EBUSY; i++) {
      put(group->fd, "cgroup.kill", "1");
      usleep(RETRY_MICROS);
    }
  }
}

static _Noreturn void give_up(const char *what, const char *subject) {
  int error = errno;
  dprintf(jvm, "fence-launcher: %s %s: %s\n", what, printable(subject), strerror(error));
  remove_groups();
  errno = error;
  fail(what, subject);
}

static bool is_v2(int group) {
  struct statfs system;
  return fstatfs(group, &system) == 0 && system.f_type == CGROUP2_MAGIC;
}

static int open_group(int parent, const char *path) {
  int fd = openat(parent, path, O_RDONLY | O_DIRECTORY);
  if (fd < 0) give_up("cannot open the cgroup", path);
  return private_fd(fd, path);
}

/* The group that a scope or a service was given, also if its processes have been moved out of it. */
static int open_own_group(const char *mount) {
  char text[PATH_MAX], path[2 * PATH_MAX];
  char *own = read_text(AT_FDCWD, "/proc/self/cgroup", text, sizeof text) ? strstr(text, "0::/") : NULL;
  if (!own) refuse("cannot find", "the launcher's cgroup");
  own[strcspn(own, "\n")] = '\0';
  if (is(strrchr(own, '/'), "/" HOST_GROUP)) *strrchr(own, '/') = '\0';
  snprintf(path, sizeof path, "%s%s", mount, own + strlen("0::"));
  return open_group(AT_FDCWD, path);
}

/* A v2 group cannot both hold processes and give controllers to its children. */
static void vacate(int parent) {
  char members[4096];
  mkdirat(parent, HOST_GROUP, 0755);
  for (int i = 0; i < RETRIES && read_text(parent, "cgroup.procs", members, sizeof members); i++) {
    members[strcspn(members, "\n")] = '\0';
    if (!put(parent, HOST_GROUP "/cgroup.procs", members) && errno != ESRCH)
      give_up("cannot move", "the host's processes");
  }
}

static void add_group(int parent) {
  if (count == MAX_GROUPS) refuse("too many", "cgroups");
  /* The locks tell sweep_cgroups that the group is in use though it is empty. */
  flock(parent, LOCK_SH | LOCK_NB);
  if (mkdirat(parent, name, 0755) < 0) give_up("cannot make the cgroup", name);
  groups[count] = (struct group){parent, open_group(parent, name)};
  flock(groups[count++].fd, LOCK_SH | LOCK_NB);
  flock(parent, LOCK_UN);
}

static void set(const char *file, const char *value, bool optional) {
  struct group *group = &groups[count - 1];
  if (put(group->fd, file, value) || (optional && errno == ENOENT)) return;
  if (errno == ENOENT && is_v2(group->fd)) {
    char controller[32];
    snprintf(controller, sizeof controller, "+%.*s", (int)strcspn(file, "."), file);
    if (put(group->parent, "cgroup.subtree_control", controller) && put(group->fd, file, value)) return;
  }
  give_up("cannot set the cgroup's", file);
}

/* Removes the groups if `outside` is killed. It holds the control socket, so that the JVM waits for that. */
static void start_janitor(void) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0 || (janitor = fork()) < 0) fail("cannot start", "the cgroup's janitor");
  close(ends[janitor == 0]);
  if (janitor > 0) return;
  setsid();
  for (int fd = 0; fd <= groups[count - 1].fd || fd < 4 * FIRST_PRIVATE_FD; fd++) {
    bool kept = fd == ends[0] || fd == jvm;
    for (int i = 0; i < count; i++) kept |= fd == groups[i].parent || fd == groups[i].fd;
    if (!kept) close(fd);
  }
  while (read(ends[0], &(char){0}, 1) > 0) continue;
  remove_groups();
  _exit(0);
}

/* Makes the groups, and sends `inside` its way into them. */
void make_cgroups(const struct script *script, int channel, int control) {
  if (!script->given[CGROUP_NAME]) return;
  jvm = control;
  name = *script->given[CGROUP_NAME];
  for (const struct directive *each = script->directives; each->verb != EXEC; each++) {
    if (each->verb != CGROUP && each->verb != CGROUP_DELEGATED) continue;
    int parent = each->verb == CGROUP ? open_group(AT_FDCWD, *each->operands) : open_own_group(*each->operands);
    if (each->verb == CGROUP_DELEGATED) vacate(parent);
    add_group(parent);
    for (const struct directive *next = each + 1; next->verb == SET || next->verb == SET_IF_PRESENT; next++)
      set(next->operands[0], next->operands[1], next->verb == SET_IF_PRESENT);
  }
  if (count == 0) refuse("malformed script", "it names a cgroup and no place for it");
  start_janitor();
  struct fd_message sent = {0};
  for (int i = 0; i < count; i++) {
    /* A thread that moves itself through `tasks` is spared a wait of some milliseconds. */
    const char *members = is_v2(groups[i].fd) ? "cgroup.procs" : "tasks";
    add_fd(&sent, MEMBERS, private_fd(openat(groups[i].fd, members, O_WRONLY), members));
    if (is_v2(groups[i].fd)) add_fd(&sent, FOLDER, open_group(groups[i].fd, "."));
  }
  /* If this fails the wrapper has, and it says why. */
  send_with_fds(channel, sent.numbers, (size_t)sent.count, sent.fds, sent.count);
  close_fds(&sent);
  for (int i = 0; i < count; i++) open_counters(groups[i].fd);
}

/* Call it once the tree has ended. */
void remove_cgroups(void) {
  remove_groups();
  if (janitor > 0 && waitpid(janitor, NULL, WNOHANG) == 0 && kill(janitor, SIGKILL) == 0) waitpid(janitor, NULL, 0);
  janitor = 0;
}

/* Removes those of the groups that are left because every process of their launcher was killed. */
int sweep_cgroups(char **paths) {
  for (; *paths; paths++) {
    int group = open(*paths, O_RDONLY | O_DIRECTORY), parent = openat(group, "..", O_RDONLY | O_DIRECTORY);
    if (flock(parent, LOCK_EX | LOCK_NB) == 0 && flock(group, LOCK_EX | LOCK_NB) == 0) rmdir(*paths);
    close(group);
    close(parent);
  }
  return 0;
}

void receive_cgroups(const struct script *script) {
  if (script->given[CGROUP_NAME]) entrances = receive_fds(CHANNEL_FD);
}

/* Call it in a new process with one thread. */
void join_cgroups(void) {
  for (int i = 0; i < entrances.count; i++)
    if (entrances.numbers[i] == MEMBERS && write(entrances.fds[i], "0", 1) != 1) fail("cannot join", "the cgroup");
}

/*
 * Forks straight into a v2 group, which saves the milliseconds that a move waits, or returns -1. The C
 * library does not know of the child, which must therefore take no lock before it executes a program.
 */
pid_t fork_into_cgroup(void) {
  if (entrances.count != 2 || entrances.numbers[1] != FOLDER) return -1;
  uint64_t arguments[11] = {[0] = INTO_CGROUP, [4] = SIGCHLD, [10] = (uint64_t)entrances.fds[1]};
  return (pid_t)syscall(CALL_CLONE3, arguments, sizeof arguments);
}
