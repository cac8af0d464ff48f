/*
 * In a folder that it shares with the host, such as /tmp, a launch may change only the files that
 * it made. They are removed at its end.
 */
#include "broker.h"

#include <dirent.h>
#include <search.h>

enum { RECENTLY_REMOVED = 1024 };

static void *own_files, *shared_folders;

static int compare(const void *one, const void *other) { return memcmp(one, other, sizeof(struct identity)); }

static void add(void **set, struct identity file) {
  if (file.inode && !tfind(&file, set, compare))
    tsearch(memcpy(allocate(sizeof file), &file, sizeof file), set, compare);
}

static bool holds(void **set, struct identity file) { return tfind(&file, set, compare) != NULL; }

void add_shared_folder(const char *path) { add(&shared_folders, identify(AT_FDCWD, path)); }

/* A removed file may still be open and in use, so it is forgotten only after many others. */
void note_removed(int file) {
  static struct identity removed[RECENTLY_REMOVED];
  static size_t count;
  struct stat status;
  if (fstat(file, &status) < 0 || status.st_nlink > 0) return;
  struct identity gone = identify(file, "");
  release_removed_file(gone, status.st_blocks);
  /* With no time of birth, the next file to get its inode number would pass for it. */
  if (gone.birth_seconds) {
    struct identity *slot = &removed[count++ % RECENTLY_REMOVED], oldest = *slot;
    *slot = gone;
    gone = oldest;
  }
  struct identity **entry = tfind(&gone, &own_files, compare), *kept = entry ? *entry : NULL;
  tdelete(&gone, &own_files, compare);
  free(kept);
}

/* For a new file that only its maker may change, outside the shared folders. */
void note_own(int file) {
  add(&own_files, hold_new_file(openat(own_descriptors, own_name(file), O_PATH | O_CLOEXEC)));
}

/* Call it for each new entry, with the file if it is open and otherwise with -1. */
void note_made(const struct target *entry, int file) {
  if (!entry->verdict.shared && entry->verdict.least_beside > READABLE) return;
  int held = file < 0 ? openat(entry->folder, entry->name, O_PATH | O_NOFOLLOW | O_CLOEXEC)
                      : openat(own_descriptors, own_name(file), O_PATH | O_CLOEXEC);
  struct identity identity = hold_new_file(held);
  if (entry->verdict.shared) add(&own_files, identity);
}

bool is_own(int file) { return own_files && holds(&own_files, identify(file, "")); }

bool takes_own_names(int folder) { return holds(&shared_folders, identify(folder, "")) || is_own(folder); }

/* What others have put in the launch's folders stays, and so do the folders above it. */
static void remove_own_in(int folder) {
  int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *entries = fd < 0 ? NULL : fdopendir(fd);
  for (struct dirent *entry; entries && (entry = readdir(entries));) {
    const char *name = entry->d_name;
    if (is(name, ".") || is(name, "..") || !holds(&own_files, identify(fd, name))) continue;
    int inner = openat(fd, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (inner >= 0 && is_own(inner)) {
      fchmodat(own_descriptors, own_name(inner), S_IRWXU, 0);
      remove_own_in(inner);
    }
    unlinkat(fd, name, inner >= 0 ? AT_REMOVEDIR : 0);
    close(inner);
  }
  if (entries) closedir(entries);
}

void remove_own_names(void) {
  for (const struct node *node = &root_node; node && own_files; node = node->next) {
    int folder = node->shared ? open_path(AT_FDCWD, node->path) : -1;
    if (folder >= 0) remove_own_in(folder);
    close(folder);
  }
}
