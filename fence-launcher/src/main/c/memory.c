/* Measures the memory that a tree's processes hold and that the kernel cannot drop: the page cache is left out. */
#include "launcher.h"

#include <dirent.h>
#include <sys/vfs.h>

enum { SAME_ADDRESS_SPACE = 1, MAX_UNNAMED_FILES = 4096 };

static uint64_t bytes_after(const char *text, const char *key) {
  const char *found = strstr(text, key);
  return found ? strtoull(found + strlen(key), NULL, 10) << 10 : 0;
}

static bool read_sizes(struct process *process, const char *file, const char *const keys[3]) {
  char path[48], text[8192];
  snprintf(path, sizeof path, "/proc/%d/%s", (int)process->thread, file);
  if (!read_text(AT_FDCWD, path, text, sizeof text) || !strstr(text, keys[0])) return false;
  process->private_bytes = bytes_after(text, keys[0]) + bytes_after(text, keys[1]);
  process->shared_bytes = bytes_after(text, keys[2]);
  return true;
}

/*
 * The sizes in `status` are cheap, but count a page once for each process that has it. Those in
 * smaps_rollup divide it between them, and take a millisecond or more for each gigabyte.
 */
void measure_memory(struct tree *tree) {
  static const char *const WHOLE[] = {"\nRssAnon:", "\nVmSwap:", "\nRssShmem:"};
  static const char *const DIVIDED[] = {"\nPss_Anon:", "\nSwapPss:", "\nPss_Shmem:"};
  /* Children come first, since a parent shares pages only with those that have not executed a program. */
  for (size_t i = tree->count; i-- > 1;) {
    struct process *process = &tree->processes[i], *parent = &tree->processes[process->parent];
    if (!process->is_alive) continue;
    /* After vfork, the memory is the parent's. */
    if (process->is_fork && syscall(SYS_kcmp, process->thread, parent->thread, SAME_ADDRESS_SPACE, 0, 0) == 0) continue;
    parent->has_forks |= process->is_fork;
    read_sizes(process, "status", WHOLE);
    if (process->is_fork || process->has_forks || process->shared_bytes) read_sizes(process, "smaps_rollup", DIVIDED);
  }
}

static bool is_new(ino_t *seen, size_t *count, ino_t inode) {
  for (size_t i = 0; i < *count; i++)
    if (seen[i] == inode) return false;
  if (*count < MAX_UNNAMED_FILES) seen[(*count)++] = inode;
  return true;
}

/* The link is read first, because examining a file on a network could hang. */
static bool is_unnamed_in_memory(int folder, const char *fd, bool in_shared_folders, struct stat *file) {
  char link[16] = {0};
  if (readlinkat(folder, fd, link, sizeof link - 1) < 0) return false;
  bool may_be = strncmp(link, "/memfd:", 7) == 0 ||
                (in_shared_folders && (strncmp(link, "/dev/shm/", 9) == 0 || strncmp(link, "/tmp/", 5) == 0));
  if (!may_be || fstatat(folder, fd, file, 0) < 0 || file->st_nlink > 0) return false;
  struct statfs system;
  int opened = openat(folder, fd, O_PATH | O_CLOEXEC);
  bool in_memory = fstatfs(opened, &system) == 0 && system.f_type == TMPFS;
  close(opened);
  return in_memory;
}

/* The size of the memfds that the tree holds open, and if asked, of removed files in the host's /dev/shm and /tmp. */
uint64_t measure_unnamed_files(const struct tree *tree, bool in_shared_folders) {
  static ino_t seen[MAX_UNNAMED_FILES];
  size_t count = 0;
  uint64_t bytes = 0;
  for (size_t i = 1; i < tree->count; i++) {
    char path[32];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/fd", (int)tree->processes[i].thread);
    DIR *fds = opendir(path);
    for (struct dirent *entry; fds && (entry = readdir(fds));)
      if (is_unnamed_in_memory(dirfd(fds), entry->d_name, in_shared_folders, &file) && is_new(seen, &count, file.st_ino))
        bytes += (uint64_t)file.st_blocks * 512;
    if (fds) closedir(fds);
  }
  return bytes;
}
