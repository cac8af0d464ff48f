/*
 * In `inside`: counts a launch's files that are kept in memory, for the watcher. Those in a folder that
 * is shared with the host are known only to the broker.
 */
#include "launcher.h"

#include <dirent.h>
#include <sys/shm.h>
#include <sys/vfs.h>

enum { LEAST_PAUSE_MILLIS = 20, MOST_PAUSE_MILLIS = 250, PAUSE_FOR_EACH_MILLI = 20, MAX_DEPTH = 2048 };

/* A high limit takes long to reach, so an idle launch under one is seldom woken. */
enum { LIMIT_FOR_EACH_MILLI = 64 << 20 };

/* About what the kernel takes for a file with no content. */
enum { BYTES_PER_FILE = 1024 };

/* SHM_STAT_ANY, which older C libraries do not name. */
enum { SEGMENT_AT_INDEX = 15 };

static const struct script *limited;
static uint64_t most, reported;
static long due;

static int open_in_memory(const char *path, struct statfs *system) {
  int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (fstatfs(folder, system) == 0 && system->f_type == TMPFS) return folder;
  close(folder);
  return -1;
}

/* The command may have closed a folder even to its owner. The descriptor is an O_PATH one, which fchmod refuses. */
static void open_up(int folder, const struct stat *status) {
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", folder);
  if ((status->st_mode & S_IRWXU) != S_IRWXU) chmod(path, (status->st_mode & ~S_IFMT) | S_IRWXU);
}

/* Adds up the files beneath a folder, and may remove them. It enters no other file system and follows no link. */
static uint64_t visit(int folder, bool only_own, bool removes, int depth) {
  uint64_t bytes = 0;
  int fd = depth < MAX_DEPTH ? openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  DIR *entries = fd < 0 ? NULL : fdopendir(fd);
  for (struct dirent *entry; entries && (entry = readdir(entries));) {
    if (is(entry->d_name, ".") || is(entry->d_name, "..")) continue;
    struct stat status;
    int file = open_how(fd, entry->d_name, O_NOFOLLOW, NO_MOUNT_CROSSING);
    if (fstat(file, &status) == 0 && (!only_own || broker_made(file))) {
      if (removes && S_ISDIR(status.st_mode)) open_up(file, &status);
      if (S_ISDIR(status.st_mode)) bytes += visit(file, only_own, removes, depth + 1);
      else bytes += BYTES_PER_FILE + (uint64_t)status.st_blocks * 512 / (status.st_nlink ? status.st_nlink : 1);
      bool is_removed = removes && S_ISREG(status.st_mode) && unlinkat(fd, entry->d_name, 0) == 0;
      if (is_removed && only_own) broker_note_removed(file);
    }
    close(file);
  }
  if (entries) closedir(entries);
  return bytes;
}

/* Adds up the System V segments, and may remove those that no process has attached. */
static uint64_t visit_segments(bool removes) {
  struct shm_info all;
  int last = shmctl(0, SHM_INFO, (void *)&all);
  for (int index = 0; removes && index <= last; index++) {
    struct shmid_ds segment;
    int id = shmctl(index, SEGMENT_AT_INDEX, &segment);
    if (id >= 0 && segment.shm_nattch == 0) shmctl(id, IPC_RMID, NULL);
  }
  return last < 0 ? 0 : (all.shm_rss + all.shm_swp) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static uint64_t bytes_in(const struct statfs *system) {
  return (system->f_blocks - system->f_bfree) * (uint64_t)system->f_bsize + (system->f_files - system->f_ffree) * BYTES_PER_FILE;
}

/* The most that the launch's files can hold, found with no walk: the host's own in a shared folder count too. */
static uint64_t upper_bound(void) {
  uint64_t bytes = 0;
  for (const struct directive *each = limited->directives; each->verb != EXEC; each++) {
    struct statfs system;
    bool counts = each->verb == SHARED || each->verb == MEMORY_FOLDER;
    if (counts && statfs(*each->operands, &system) == 0 && system.f_type == TMPFS) bytes += bytes_in(&system);
  }
  return bytes;
}

static uint64_t visit_all(bool removes) {
  uint64_t bytes = 0;
  for (const struct directive *each = limited->directives; each->verb != EXEC; each++) {
    struct statfs system;
    int folder = each->verb == SHARED || each->verb == MEMORY_FOLDER ? open_in_memory(*each->operands, &system) : -1;
    if (folder < 0) continue;
    if (each->verb == MEMORY_FOLDER) bytes += bytes_in(&system);
    if (each->verb == MEMORY_FOLDER && removes) visit(folder, false, true, 0);
    if (each->verb == SHARED) bytes += visit(folder, true, removes, 0);
    close(folder);
  }
  /* A launch with a memory folder of its own has its own segments too, except under srt, which shows the host's. */
  bool has_segments = limited->given[MEMORY_FOLDER] && !limited->given[VIA_CHANNEL];
  if (has_segments && limited->given[MEMORY]) bytes += visit_segments(removes);
  return bytes;
}

void start_counting_files(const struct script *script) {
  char **bytes = script->given[MEMORY] ? script->given[MEMORY] : script->given[WATCH_FILES];
  limited = bytes ? script : NULL;
  most = bytes ? number(*bytes) : 0;
  due = now_millis() + LEAST_PAUSE_MILLIS;
}

/* Counts if that is due. Returns the milliseconds until it is due again, or -1 for never. */
int count_files(void) {
  long start = now_millis();
  if (!limited || start < due) return limited ? (int)(due - start) : -1;
  if (!limited->given[MEMORY] && reported <= most && upper_bound() <= most) {
    due = start + MOST_PAUSE_MILLIS;
    return MOST_PAUSE_MILLIS;
  }
  /* The broker may be waiting for a paused JVM, and signals must still reach the command. */
  if (limited->given[SHARED] && !broker_pause()) return 1;
  uint64_t bytes = visit_all(false);
  if (limited->given[SHARED]) broker_resume();
  if (bytes != reported) send_line(CHANNEL_FD, "files %" PRIu64, reported = bytes);
  long pause = LEAST_PAUSE_MILLIS + (now_millis() - start) * PAUSE_FOR_EACH_MILLI;
  pause += (long)(most / LIMIT_FOR_EACH_MILLI);
  pause = pause < MOST_PAUSE_MILLIS ? pause : MOST_PAUSE_MILLIS;
  due = now_millis() + pause;
  return (int)pause;
}

/* After a session's command was ended for memory: files that hold most of it would end every later command too. */
void free_files(void) {
  if (!limited) return;
  while (limited->given[SHARED] && !broker_pause()) continue;
  if (visit_all(false) > most / 2) visit_all(true);
  send_line(CHANNEL_FD, "freed %" PRIu64, reported = visit_all(false));
  if (limited->given[SHARED]) broker_resume();
}
