/*
 * Changing a file changes it under all its names, so each of them must be in a brokered folder. No
 * call lists a file's names. They are found by walking those folders, which is rarely needed.
 */
#include "broker.h"

#include <dirent.h>
#include <time.h>

enum { MAX_NAMES = 1 << 20, TRIES = 3 };

/* Where files with several names were seen. Each is checked again before it counts. */
static struct name {
  ino_t inode, folder;
  char *path;
} *names;
static size_t count, room;
static time_t walked_at;
/* A file that has lost the name by which it was opened may have just one other. */
static ino_t wanted;

static void add_name(ino_t inode, ino_t folder, const char *path) {
  if (count == MAX_NAMES) return;
  if (count == room && !(names = realloc(names, (room = 2 * room + 64) * sizeof *names)))
    fail("cannot allocate", "memory");
  names[count++] = (struct name){inode, folder, strcpy(allocate(strlen(path) + 1), path)};
}

static void walk(int parent, const char *name, char path[PATH_MAX]) {
  struct stat folder, file;
  int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  DIR *entries = fstat(fd, &folder) < 0 ? NULL : fdopendir(fd);
  size_t length = is(path, "/") ? 0 : strlen(path);
  for (struct dirent *entry; entries && (entry = readdir(entries));) {
    name = entry->d_name;
    if (is(name, ".") || is(name, "..") || length + strlen(name) + 2 > PATH_MAX) continue;
    if (fstatat(fd, name, &file, AT_SYMLINK_NOFOLLOW) < 0) continue;
    if (!S_ISDIR(file.st_mode) && file.st_nlink < 2 && file.st_ino != wanted) continue;
    sprintf(path + length, "/%s", name);
    if (verdict_on(path).access != BROKERED) continue;
    if (!S_ISDIR(file.st_mode)) add_name(file.st_ino, folder.st_ino, path);
    else if (file.st_dev == folder.st_dev) walk(fd, name, path);
  }
  if (entries) closedir(entries);
}

static void walk_all(void) {
  while (count > 0) free(names[--count].path);
  walked_at = time(NULL);
  for (const struct node *node = &root_node; node; node = node->next) {
    char path[PATH_MAX];
    if (node->has_rule && node->access == BROKERED) walk(AT_FDCWD, node->path, strcpy(path, node->path));
  }
}

static bool leads_to(const struct name *name, const struct stat *file) {
  char folder_path[PATH_MAX], *last = strrchr(strcpy(folder_path, name->path), '/');
  *last++ = '\0';
  int folder = open_path(AT_FDCWD, *folder_path ? folder_path : "/");
  struct stat holder, named;
  bool leads = fstat(folder, &holder) == 0 && holder.st_ino == name->folder &&
               fstatat(folder, last, &named, AT_SYMLINK_NOFOLLOW) == 0 && is_same_file(&named, file);
  close(folder);
  return leads;
}

/* Counts the names that still lead to the file, each once. `seen` counts those that ever did. */
static nlink_t count_names(const struct stat *file, nlink_t *seen) {
  const struct name **found = allocate((file->st_nlink + 1) * sizeof *found);
  nlink_t distinct = 0;
  for (const struct name *name = names; count > 0 && name < names + count && distinct < file->st_nlink; name++) {
    if (name->inode != file->st_ino) continue;
    bool is_new = true;
    for (nlink_t i = 0; i < distinct; i++)
      is_new &= found[i]->folder != name->folder || !is(strrchr(found[i]->path, '/'), strrchr(name->path, '/'));
    *seen += is_new;
    if (is_new && leads_to(name, file)) found[distinct++] = name;
  }
  free(found);
  return distinct;
}

static bool has_all_names_inside(int fd) {
  for (int tries = 0, walks = 0; tries < TRIES; tries++) {
    struct stat file, after;
    nlink_t seen = 0;
    if (fstat(fd, &file) < 0) return false;
    if (count_names(&file, &seen) == file.st_nlink) {
      /* Another launch could move one name meanwhile, to have it counted twice. That changes this time. */
      if (fstat(fd, &after) == 0 && !memcmp(&after.st_ctim, &file.st_ctim, sizeof file.st_ctim)) return true;
    } else if (walks++ > 0 || (file.st_nlink > 1 && seen < file.st_nlink && file.st_ctime < walked_at)) {
      return false;
    } else {
      wanted = file.st_ino;
      walk_all();
    }
  }
  return false;
}

/* Reports the refusal too. */
bool has_name_outside(const struct call *call, const struct target *target) {
  const struct stat *file = &target->status;
  struct stat named;
  if (target->verdict.access != BROKERED || target->verdict.shared || S_ISDIR(file->st_mode)) return false;
  /* A file with one name may have lost the name by which it was found. */
  if (file->st_nlink == 1 && !target->unlinked &&
      (target->folder < 0 ||
       (fstatat(target->folder, target->name, &named, AT_SYMLINK_NOFOLLOW) == 0 && is_same_file(&named, file))))
    return false;
  if (has_all_names_inside(target->file)) return false;
  report(call, HARD_LINKED, CHANGE, target->path);
  return true;
}

/* A folder that is moved in can bring names with it. */
void forget_walk(void) { walked_at = 0; }

/* Saves a walk for the links that the launch makes itself. */
void note_link(const struct target *from, const struct target *to) {
  const struct target *both[] = {from, to};
  for (int i = 0; i < 2; i++) {
    struct stat folder;
    if (both[i]->verdict.access == BROKERED && !both[i]->verdict.shared && fstat(both[i]->folder, &folder) == 0)
      add_name(from->status.st_ino, folder.st_ino, both[i]->path);
  }
}
