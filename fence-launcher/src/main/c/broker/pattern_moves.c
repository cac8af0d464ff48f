/* Keeps a rename or a symlink from taking a file out of a pattern, or from bringing one into it. */
#include "broker.h"

#include <dirent.h>

/* Through a symlink in place of a folder that a glob names, the host would find files of the launch's. */
bool may_hold_symlink(const char *path) { return match_beneath(path) < PAST_NAMED_FOLDER; }

/* Both paths end in a slash, and get each entry's name in turn. Closes the folder. */
static long check_entries(int folder, char *from, char *to) {
  DIR *entries = folder < 0 ? NULL : fdopendir(folder);
  size_t from_length = strlen(from), to_length = strlen(to);
  long error = entries ? 0 : -EXDEV;
  for (struct dirent *entry; !error && (entry = readdir(entries));) {
    const char *name = entry->d_name;
    struct stat status = {.st_mode = DTTOIF(entry->d_type)};
    if (is(name, ".") || is(name, "..")) continue;
    if (entry->d_type == DT_UNKNOWN && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0) continue;
    if ((from_length > to_length ? from_length : to_length) + strlen(name) + 2 > PATH_MAX) {
      error = -ENAMETOOLONG;
      break;
    }
    bool is_folder = S_ISDIR(status.st_mode);
    strcpy(stpcpy(from + from_length, name), is_folder ? "/" : "");
    strcpy(stpcpy(to + to_length, name), is_folder ? "/" : "");
    if (limit_by_patterns(from, from_length) != BROKERED) error = -EBUSY;
    else if (limit_by_patterns(to, to_length) != BROKERED || (S_ISLNK(status.st_mode) && !may_hold_symlink(to)))
      error = -EXDEV;
    else if (is_folder && (match_beneath(from) != NO_MATCH || match_beneath(to) != NO_MATCH))
      error = check_entries(openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), from, to);
  }
  if (entries) closedir(entries);
  else close(folder);
  return error;
}

/* Returns the error for a rename or a link, or 0. After EXDEV a program copies, and each name is judged. */
long patterns_refuse_move(const struct call *call, const struct target *from, const struct target *to) {
  char from_path[PATH_MAX + 1], to_path[PATH_MAX + 1];
  long error = 0;
  if (!has_patterns()) return 0;
  if (!S_ISDIR(from->status.st_mode)) {
    /* In an exchange, a file could take a name that is open only to a folder. */
    bool replaces_folder = to->file >= 0 && S_ISDIR(to->status.st_mode);
    if ((S_ISLNK(from->status.st_mode) || replaces_folder) && !may_hold_symlink(to->path)) error = -EACCES;
  } else if (match_beneath(from->path) != NO_MATCH || match_beneath(to->path) != NO_MATCH) {
    strcpy(stpcpy(from_path, from->path), "/");
    strcpy(stpcpy(to_path, to->path), "/");
    error = check_entries(openat(from->file, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC), from_path, to_path);
  }
  if (error == -EBUSY) report(call, REFUSED, REMOVE, from_path);
  if (error == -EACCES) report(call, REFUSED, MAKE, to->path);
  return error;
}
