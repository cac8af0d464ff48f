/*
 * With no private /dev/pts, a Landlock rule on that folder would open the user's own terminals. So
 * the broker opens each master, and later opens the other end only for those.
 */
#include "broker.h"

#include <sys/sysmacros.h>

enum { PTS_MAJOR = 136, MAX_TERMINALS = 256 };

/* Each is open with O_PATH. Once its master is closed it has no name, and can never be opened again. */
static int ends[MAX_TERMINALS], end_count;

static int open_end(unsigned index, int flags) {
  char path[32];
  snprintf(path, sizeof path, "/dev/pts/%u", index);
  return open(path, flags | O_NOCTTY | O_CLOEXEC);
}

void note_terminal(int master) {
  struct stat end;
  unsigned index;
  for (int i = end_count - 1; i >= 0; i--) {
    if (fstat(ends[i], &end) == 0 && end.st_nlink > 0) continue;
    close(ends[i]);
    ends[i] = ends[--end_count];
  }
  if (end_count < MAX_TERMINALS && ioctl(master, TIOCGPTN, &index) == 0) ends[end_count++] = open_end(index, O_PATH);
}

static int own_end(dev_t device) {
  struct stat end;
  for (int i = 0; i < end_count; i++)
    if (fstat(ends[i], &end) == 0 && end.st_nlink > 0 && end.st_rdev == device) return ends[i];
  return -1;
}

bool is_own_terminal(const struct target *target) {
  struct stat end;
  if (target->file < 0 || !S_ISCHR(target->status.st_mode) || major(target->status.st_rdev) != PTS_MAJOR) return false;
  /* In a private /dev/pts, every terminal is the launch's. */
  bool found = options[OWN_TERMINALS] ? fstat(own_end(target->status.st_rdev), &end) == 0
                                      : options[VIA_INHERITANCE] && lstat(target->path, &end) == 0;
  return found && is_same_file(&end, &target->status);
}

static long give_end(const struct call *call, dev_t device, int flags) {
  if (!options[OWN_TERMINALS]) return give(call, open_end(minor(device), flags), flags);
  int end = own_end(device);
  return end < 0 ? -EACCES : give(call, openat(own_descriptors, own_name(end), flags | O_NOCTTY), flags);
}

static dev_t controlling_terminal(long id) {
  char text[512];
  unsigned device = 0;
  read_proc(id, "stat", text, sizeof text);
  /* "id (name) state parent group session terminal", where the name may hold anything. */
  const char *name_end = strrchr(text, ')');
  if (name_end) sscanf(name_end, ") %*c %*d %*d %*d %u", &device);
  return device;
}

/* To the broker, /dev/tty is the spawner's terminal, which the caller may not have. */
long open_controlling_terminal(const struct call *call, int flags) {
  dev_t theirs = controlling_terminal(call->thread);
  bool in_our_session = getsid((pid_t)call->thread) == getsid(0);
  if (theirs && in_our_session) return give(call, open("/dev/tty", flags | O_NOCTTY, 0), flags);
  return major(theirs) == PTS_MAJOR ? give_end(call, theirs, flags) : -ENXIO;
}

/* The ioctl TIOCGPTPEER. */
long open_peer_terminal(const struct call *call) {
  char name[32], text[512];
  snprintf(name, sizeof name, "fdinfo/%d", (int)call->arguments[0]);
  read_proc(call->thread, name, text, sizeof text);
  const char *index = strstr(text, "\ntty-index:");
  int flags = (int)call->arguments[2] & (O_ACCMODE | O_NONBLOCK | O_CLOEXEC);
  return index ? give_end(call, makedev(PTS_MAJOR, (unsigned)atoi(strchr(index, ':') + 1)), flags) : PASS_ON;
}
