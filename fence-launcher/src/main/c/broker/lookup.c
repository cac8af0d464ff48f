/*
 * Finds what a path leads to for the caller, and the table's verdict on it. The kernel follows no
 * symlink here, because to the broker /proc/self would be the launcher.
 */
#include "broker.h"

#include <sys/sysmacros.h>

enum { NO_MAGIC_LINKS = 2, MAX_LINKS = 40, PROC_ROOT_INODE = 1 };

static const char DELETED[] = " (deleted)";

static void replace(int *fd, int other) {
  if (*fd >= 0) close(*fd);
  *fd = other;
}

void close_target(struct target *target) {
  replace(&target->folder, -1);
  replace(&target->file, -1);
}

static int open_entry(int folder, const char *name) { return openat(folder, name, O_PATH | O_NOFOLLOW); }

/* Adds names to a real path. The result is real only if no symlink is among them. */
static bool append(char path[PATH_MAX], const char *names) {
  size_t length = *names == '/' || is(path, "/") ? 0 : strlen(path);
  for (size_t size; *(names += strspn(names, "/")); names += size) {
    size = strcspn(names, "/");
    if (size == 2 && !strncmp(names, "..", 2)) {
      while (length > 0 && path[--length] != '/') continue;
    } else if (size > 1 || *names != '.') {
      if (length + size + 2 > PATH_MAX) return *path = '\0', false;
      path[length++] = '/';
      memcpy(path + length, names, size);
      length += size;
    }
  }
  strcpy(path + length, length ? "" : "/");
  return true;
}

static bool path_beneath(int folder, const char *names, char path[PATH_MAX]) {
  *path = '\0';
  return (*names == '/' || (read_link(own_descriptors, own_name(folder), path) && *path == '/')) && append(path, names);
}

/* Leaves the path that was meant, for a report. */
static long not_found(struct target *target, const char *names) {
  long error = -errno;
  if (!path_beneath(target->folder, names, target->path)) *target->path = '\0';
  return error;
}

/* For a file that was not found by a name in a folder. The kernel says what it is called. */
static long name_open_file(struct target *target) {
  char *path = target->path;
  replace(&target->folder, -1);
  if (fstat(target->file, &target->status) < 0 || !read_link(own_descriptors, own_name(target->file), path))
    return -errno;
  size_t length = strlen(path), mark = strlen(DELETED);
  struct stat named;
  /* A denied file that the host has just replaced must still be judged by its name. */
  target->unlinked = length > mark && is(path + length - mark, DELETED) &&
                     (lstat(path, &named) < 0 || !is_same_file(&named, &target->status));
  if (target->unlinked) path[length - mark] = '\0';
  if (*path != '/' || (target->unlinked && !strncmp(path, "/memfd:", 7))) *path = '\0';
  return 0;
}

/* Puts a symlink's text in front of the names that are left. */
static long expand_link(const struct call *call, struct target *target, bool in_proc, const char *after, char *names) {
  char text[PATH_MAX];
  if (in_proc && (is(target->name, "self") || is(target->name, "thread-self"))) {
    long process = (long)caller_status(call, "\nTgid:", 10);
    snprintf(text, sizeof text, is(target->name, "self") ? "%ld" : "%ld/task/%u", process, call->thread);
    target->through_self = true;
  } else if (!read_link(target->file, "", text)) {
    return -errno;
  }
  size_t length = strlen(text);
  if (length + strlen(after) >= 2 * PATH_MAX) return -ENAMETOOLONG;
  memmove(names + length, after, strlen(after) + 1);
  memcpy(names, text, length);
  return 0;
}

/* Enters all the folders before the last name at once, unless one of them is a symlink. */
static long skip_folders(struct target *target, char **rest) {
  char *last = *rest + strlen(*rest);
  while (last > *rest && last[-1] == '/') last--;
  while (last > *rest && last[-1] != '/') last--;
  char first = *last;
  *last = '\0';
  int folder = last > *rest ? open_how(target->folder, *rest, O_DIRECTORY, NO_SYMLINKS) : -1;
  *last = first;
  if (folder >= 0) *rest = last;
  else if (last > *rest && errno != ELOOP) return not_found(target, *rest);
  else if (**rest == '/') folder = open_path(AT_FDCWD, "/");
  if (folder >= 0) replace(&target->folder, folder);
  *rest += strspn(*rest, "/");
  return 0;
}

/* `limit` falls to the access of any denied name at which the host has put a symlink. */
static long walk(const struct call *call, const char *given, enum last_name last, struct target *target,
                 enum access *limit) {
  char names[2 * PATH_MAX], *rest = strcpy(names, given), *name = target->name;
  for (int links = 0;;) {
    long error = skip_folders(target, &rest);
    if (error) return error;
    size_t size = strcspn(rest, "/");
    if (size > NAME_MAX) return -ENAMETOOLONG;
    *(char *)mempcpy(name, size ? rest : ".", size ? size : 1) = '\0';
    char *after = rest + size, *next = after + strspn(after, "/");
    replace(&target->file, open_entry(target->folder, name));
    if (target->file < 0 ? *next || errno != ENOENT : fstat(target->file, &target->status) < 0)
      return not_found(target, rest);
    bool follows = *next || last == FOLLOW || (last == NO_FOLLOW && *after);
    bool is_link = target->file >= 0 && S_ISLNK(target->status.st_mode), by_name = !is(name, ".") && !is(name, "..");
    if (is_link && follows) {
      struct stat folder;
      if (++links > MAX_LINKS) return -ELOOP;
      if (!path_beneath(target->folder, name, target->path) || fstat(target->folder, &folder) < 0) return -ENAMETOOLONG;
      struct verdict link = verdict_on(target->path);
      bool is_denied = link.node && link.node->has_rule && !link.node->pinned && link.access <= READABLE;
      if ((is_denied || link.matched) && link.access < *limit) *limit = link.access;
      bool in_proc = major(folder.st_dev) == 0 && is_on_proc(target->folder);
      if (!in_proc || folder.st_ino == PROC_ROOT_INODE) {
        if ((error = expand_link(call, target, in_proc, after, rest = names))) return error;
        continue;
      }
      /* A link to a process's open file, whose text need not lead to that file. */
      if (is_closed_proc_entry(target->folder, target->path)) return -EACCES;
      replace(&target->file, openat(target->folder, name, O_PATH | O_CLOEXEC));
      if (target->file < 0 || fstat(target->file, &target->status) < 0) return -errno;
      by_name = false;
    }
    if (*next) {
      replace(&target->folder, target->file);
      target->file = -1;
      rest = next;
      continue;
    }
    if (*after && last != AS_ENTRY && target->file >= 0 && !S_ISDIR(target->status.st_mode)) return -ENOTDIR;
    if (!by_name) return target->file < 0 ? -ENOENT : name_open_file(target);
    if (!path_beneath(target->folder, name, target->path)) return -ENAMETOOLONG;
    if (*after) strcat(name, "/");
    return 0;
  }
}

/* For openat2's RESOLVE flags. The kernel applies them, and what it finds is judged. */
static long walk_with_flags(const char *given, enum last_name last, uint64_t resolve, int links,
                            struct target *target) {
  target->file = open_how(target->folder, given, last == FOLLOW ? 0 : O_NOFOLLOW, resolve | NO_MAGIC_LINKS);
  if (target->file >= 0) return name_open_file(target);
  const char *slash = strrchr(given, '/'), *name = slash ? slash + 1 : given;
  if (errno != ENOENT || !*name || *name == '/' || is(name, "..") || strlen(name) > NAME_MAX) return -errno;
  char folders[PATH_MAX + 1];
  strcpy(mempcpy(folders, given, (size_t)(name - given)), ".");
  int folder = open_how(target->folder, folders, O_DIRECTORY, resolve | NO_MAGIC_LINKS);
  if (folder < 0) return -errno;
  char text[PATH_MAX];
  /* A dangling symlink, through which O_CREAT makes its target. */
  if (last == FOLLOW && read_link(folder, name, text)) {
    close(folder);
    size_t kept = *text == '/' ? 0 : (size_t)(name - given);
    if (links == MAX_LINKS || kept + strlen(text) >= PATH_MAX) return -ELOOP;
    strcpy(folders + kept, text);
    return walk_with_flags(folders, last, resolve, links + 1, target);
  }
  replace(&target->folder, folder);
  return path_beneath(folder, strcpy(target->name, name), target->path) ? 0 : -ENAMETOOLONG;
}

/* Makes a path absolute with no lookup. It is the real path if the kernel then finds no symlink in it. */
bool spell_out(const struct call *call, int base, const char *given, char path[PATH_MAX]) {
  *path = '\0';
  if (!*given || strstr(given, "..")) return false;
  if (*given != '/' && (!read_caller_link(call, base, path) || *path != '/')) return false;
  return !(strchr(path, '(') && strstr(path, DELETED)) && append(path, given);
}

/* A final slash or dot changes what a call does, and spell_out drops it. */
bool ends_in_name(const char *given) { return *given && !strchr("/.", given[strlen(given) - 1]); }

/* A short cut for most paths: those with no symlink, no dots and no final slash. It leaves errors to `walk`. */
static bool walk_plainly(const struct call *call, int base, const char *given, enum last_name last,
                         struct target *target) {
  char *path = target->path;
  bool plain = ends_in_name(given) && spell_out(call, base, given, path) && strlen(strrchr(path, '/') + 1) <= NAME_MAX;
  if (plain) {
    char *slash = strrchr(path, '/');
    *slash = '\0';
    target->folder = open_how(AT_FDCWD, slash == path ? "/" : path, O_DIRECTORY, NO_SYMLINKS);
    *slash = '/';
    target->file = target->folder < 0 ? -1 : open_entry(target->folder, strcpy(target->name, slash + 1));
    plain = target->file < 0 ? target->folder >= 0 && errno == ENOENT
                             : fstat(target->file, &target->status) == 0 &&
                                   (last != FOLLOW || !S_ISLNK(target->status.st_mode));
  }
  if (!plain) close_target(target), *path = '\0';
  return plain;
}

/* An empty path names the descriptor `base` itself. Returns 0 also if only the last name is absent. */
long look_up(const struct call *call, int base, const char *path, enum last_name last, uint64_t resolve,
             struct target *target) {
  close_target(target);
  *target->path = *target->name = '\0';
  target->unlinked = target->through_self = target->becomes_folder = false;
  bool found = !resolve && walk_plainly(call, base, path, last, target);
  if (!found && (*path != '/' || (resolve & IN_ROOT))) {
    int *start = *path ? &target->folder : &target->file;
    *start = open(descriptor_link(call, base), O_PATH | O_CLOEXEC);
    if (*start < 0) return errno == ENOENT ? -EBADF : errno == EACCES ? -EPERM : -errno;
  }
  enum access limit = BROKERED;
  long error = found     ? 0
               : !*path  ? name_open_file(target)
               : resolve ? walk_with_flags(path, last, resolve, 0, target)
                         : walk(call, path, last, target, &limit);
  /* After the lookup, so that no change of the host's that it has seen is missed. */
  follow_host_changes();
  struct verdict *verdict = &target->verdict;
  static const struct verdict NAMELESS = {WRITABLE, HIDDEN, BROKERED, .kernel_reads = true};
  *verdict = *target->path ? verdict_on(target->path) : NAMELESS;
  if (verdict->shared && !verdict->matched && !error) {
    if (target->folder >= 0 && takes_own_names(target->folder)) verdict->folder_access = BROKERED;
    if (target->file >= 0 ? is_own(target->file) : verdict->folder_access == BROKERED) verdict->access = BROKERED;
  }
  if (limit < verdict->access) verdict->access = limit;
  return error;
}

static bool is_read_by_kernel(const char *path) {
  struct verdict verdict = verdict_on(path);
  return verdict.kernel_reads && verdict.access != HIDDEN && !verdict.masked && strncmp(path, "/proc/", 6) != 0;
}

/* A short cut for most reads. It only chooses to pass a call on, so a wrong answer opens nothing. */
bool kernel_may_read(const struct call *call, int base, const char *given) {
  char path[PATH_MAX];
  follow_host_changes();
  if (opens_all_reads || options[REPORT_ALL] || !spell_out(call, base, given, path) || !is_read_by_kernel(path))
    return false;
  int file = open_path(AT_FDCWD, path);
  bool plain = file >= 0 || errno == ENOENT;
  if (!plain) file = open_how(AT_FDCWD, path, 0, NO_MAGIC_LINKS);
  plain = plain || (file >= 0 && read_link(own_descriptors, own_name(file), path) && is_read_by_kernel(path));
  replace(&file, -1);
  return plain;
}
