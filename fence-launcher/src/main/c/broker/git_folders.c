/*
 * In a workspace, no git folder gets a hook, a symlink or unchecked settings from the launch. git knows
 * such a folder by its entries, whatever its name, so the broker does too. Before an entry turns a
 * folder into one, the JVM checks what is already there.
 */
#include "broker.h"

#include <time.h>

enum { STALE_LOCK_SECONDS = 5 };

static const char *const MARKS[] = {"HEAD", "objects", "refs", "commondir", "worktrees", NULL};
static const char *const SETTINGS[] = {"config", "config.worktree", "commondir", NULL};
static const char *const LOCKS[] = {"config.lock", "config.worktree.lock", NULL};

/* Set if a folder could not be examined, as when the launch has locked one above it. */
static bool unsure;

static char new_git_folder[PATH_MAX];

static const char *last_name(const char *path) { return strrchr(path, '/') + 1; }

static bool is_one_of(const char *name, const char *const *names) {
  while (*names && !may_be_folded_to(name, *names)) names++;
  return *names;
}

/* `end` is where the folder's path ends. The entry `added` counts as present. */
static bool has(const char *path, const char *end, const char *name, const char *added) {
  char entry[PATH_MAX + NAME_MAX];
  struct stat status;
  sprintf(entry, "%.*s/%s", (int)(end - path), path, name);
  if ((added && may_be_folded_to(added, name)) || lstat(entry, &status) == 0) return true;
  unsure |= errno != ENOENT && errno != ENOTDIR;
  return false;
}

/*
 * As GitLayout.java. The user's `git init` would keep whatever a .git holds, and a linked worktree
 * takes its settings from a folder that needs no HEAD.
 */
static bool is_git_folder(const char *path, const char *end, const char *added) {
  char name[NAME_MAX + 1];
  const char *slash = memrchr(path, '/', (size_t)(end - path));
  snprintf(name, sizeof name, "%.*s", slash ? (int)(end - slash - 1) : 0, slash ? slash + 1 : "");
  if (may_be_folded_to(name, ".git")) return true;
  bool head = has(path, end, "HEAD", added);
  return (head && has(path, end, "commondir", added)) ||
         (has(path, end, "objects", added) && has(path, end, "refs", added) &&
          (head || has(path, end, "worktrees", added)));
}

bool is_in_git_folder(const char *path) {
  char folder[PATH_MAX];
  strcpy(folder, path);
  unsure = false;
  for (char *end; (end = strrchr(folder, '/')) > folder;) {
    *end = '\0';
    if (!verdict_on(folder).in_workspace) break;
    if (is_git_folder(folder, end, NULL)) return true;
  }
  return unsure;
}

/* Returns the slash before the next name that may be "hooks", or NULL. */
static const char *next_hooks(const char *from) {
  for (const char *slash = strchr(from, '/'); slash; slash = strchr(slash + 1, '/')) {
    char name[NAME_MAX + 1];
    if ((slash[1] | ' ') != 'h' && !(slash[1] & 0x80)) continue;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(slash + 1, "/"), slash + 1);
    if (may_be_folded_to(name, "hooks")) return slash;
  }
  return NULL;
}

/* Goes by the names alone, so it is quick. */
bool may_matter_to_git(const char *path) {
  const char *name = last_name(path);
  return is_one_of(name, MARKS) || is_one_of(name, SETTINGS) || is_one_of(name, LOCKS) ||
         may_be_folded_to(name, ".git") || next_hooks(path);
}

enum git_role git_role_of(const struct target *target) {
  const char *path = target->path;
  if (!target->verdict.in_workspace || target->unlinked) return NO_ROLE;
  const char *name = last_name(path), *suffix = strrchr(name, '.');
  for (const char *hooks = next_hooks(path); hooks; hooks = next_hooks(hooks + 1))
    if (!(suffix && is(suffix, ".sample")) && is_git_folder(path, hooks, NULL)) return HOOK;
  if (may_be_folded_to(name, ".git")) return target->becomes_folder ? NO_ROLE : JUDGED_BY_CONTENT;
  if (is_one_of(name, SETTINGS) && is_git_folder(path, name - 1, name)) return JUDGED_BY_CONTENT;
  return is_one_of(name, LOCKS) && is_git_folder(path, name - 1, NULL) ? SETTINGS_LOCK : NO_ROLE;
}

static bool may_add(const struct call *call, const char *path) {
  char lock[PATH_MAX];
  const char *name = last_name(path);
  if (call->number == SYS_mkdirat && may_be_folded_to(name, ".git")) strcpy(new_git_folder, path);
  if (!is_one_of(name, MARKS) || is_git_folder(path, name - 1, NULL) || !is_git_folder(path, name - 1, name))
    return true;
  sprintf(new_git_folder, "%.*s", (int)(name - 1 - path), path);
  return ask_about_git(MAY_BECOME_GIT_FOLDER, new_git_folder, find_index_lock(call, lock) ? lock : "", -1) == 0;
}

/* Call it after each call. Another launch may have written in the folder since the check. */
void recheck_new_git_folder(void) {
  struct stat made;
  if (*new_git_folder && lstat(new_git_folder, &made) == 0 &&
      is_git_folder(new_git_folder, strchr(new_git_folder, '\0'), NULL))
    ask_about_git(MAY_BECOME_GIT_FOLDER, new_git_folder, "", -1);
  *new_git_folder = '\0';
}

static bool may_remove(const struct target *target, enum git_role role) {
  const char *name = last_name(target->path);
  /* The host's git is about to rename its own lock, and must not find another file under that name. */
  if (role == SETTINGS_LOCK) return is_own(target->file) || time(NULL) - target->status.st_ctime > STALE_LOCK_SECONDS;
  /* Without its HEAD, the workspace's own repository would be lost to the user's git. */
  return target->verdict.least_beside > READABLE || !may_be_folded_to(name, "HEAD") ||
         !is_git_folder(target->path, name - 1, NULL);
}

static bool allows(const struct call *call, const struct target *target, enum use use) {
  bool opens = call->number == SYS_openat || call->number == CALL_OPENAT2;
  if (use == CHANGE && !opens && call->number != SYS_truncate && call->number != SYS_linkat) return true;
  enum git_role role = git_role_of(target);
  if (use == REMOVE) return may_remove(target, role);
  if (role == SETTINGS_LOCK) return opens && (target->file < 0 || is_own(target->file));
  if (role != NO_ROLE && call->number != SYS_mkdirat) return false;
  return use < MAKE || may_add(call, target->path);
}

/* For a change that the table allows. */
bool git_allows(const struct call *call, const struct target *target, enum use use) {
  if (!target->verdict.in_workspace || target->verdict.access != BROKERED) return true;
  journal_change(target->path);
  unsure = false;
  return !may_matter_to_git(target->path) || (allows(call, target, use) && !unsure);
}

/* Returns the error for a rename or a link, or 0. After EXDEV a program copies, and each name is judged. */
long git_refuses_move(const struct target *from, const struct target *to) {
  const char *end = strchr(from->path, '\0');
  if (S_ISREG(from->status.st_mode) || !(from->verdict.in_workspace || to->verdict.in_workspace)) return 0;
  if (!S_ISDIR(from->status.st_mode)) return is_in_git_folder(to->path) ? -EACCES : 0;
  /* A whole git folder has been checked, unless it names another by a relative path. */
  if (from->verdict.in_workspace && is_git_folder(from->path, end, NULL))
    return has(from->path, end, "commondir", NULL) ? -EXDEV : 0;
  bool is_unchecked = !from->verdict.in_workspace || may_be_folded_to(last_name(to->path), ".git");
  return is_unchecked || is_in_git_folder(from->path) || is_in_git_folder(to->path) ? -EXDEV : 0;
}
