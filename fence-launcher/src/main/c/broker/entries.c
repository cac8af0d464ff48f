/*
 * The calls that make, remove and move names. The command has no right to any of them in a brokered
 * folder, so a refused call is passed on, and the kernel gives the error.
 */
#include "broker.h"

static bool is_brokered(const struct target *target) { return target->verdict.access == BROKERED; }

/* A pattern may leave a name open to a folder alone, as the way to an exception. */
static struct verdict verdict_on_folder(const char *path) {
  char with_slash[PATH_MAX];
  return verdict_on(snprintf(with_slash, PATH_MAX, "%s/", path) < PATH_MAX ? with_slash : path);
}

static bool is_refused_in_git_folder(const struct call *call, const struct target *entry, const char *text) {
  /* git would write through a symlink there. It makes just this one, to see whether symlinks work. */
  bool is_probe = call->number == SYS_symlinkat && is(text, "testing") && *entry->name == 't' && strlen(entry->name) == 7;
  /* `git refs migrate` would delete the refs, and only then find that it cannot move the new ones in. */
  bool matters = entry->becomes_folder ? !strncmp(entry->name, "ref_migration.", 14) : !is_probe;
  bool refused = matters && entry->verdict.in_workspace && is_in_git_folder(entry->path);
  if (refused) report(call, REFUSED, MAKE, entry->path);
  return refused;
}

/* mkdirat, mknodat and symlinkat. */
long make_name(const struct call *call) {
  const uint64_t *a = call->arguments, *place = call->number == SYS_symlinkat ? a + 1 : a;
  char text[PATH_MAX];
  TARGET(entry);
  if (call->number == SYS_symlinkat && (read_string(call, a[0], text, sizeof text) || !*text)) return PASS_ON;
  if (call->number == SYS_mknodat && S_ISDIR((mode_t)a[2])) return -EPERM;
  long result = find(call, (int)place[0], place[1], AS_ENTRY, 0, MAKE, &entry);
  entry.becomes_folder = call->number == SYS_mkdirat;
  if (!result && entry.becomes_folder && entry.verdict.matched) entry.verdict = verdict_on_folder(entry.path);
  if (!result && entry.file >= 0 && entry.becomes_folder && options[ENFORCE]) return -EEXIST;
  if ((!result || result == -ENOENT) && is_discarded(call, &entry, MAKE)) return 0;
  if (result) return lookup_failed(call, &entry, MAKE, result);
  if (entry.file >= 0 && options[ENFORCE]) return -EEXIST;
  if (!judge(call, &entry, MAKE) || !is_brokered(&entry) || is_refused_in_git_folder(call, &entry, text)) return PASS_ON;
  if (call->number != SYS_mkdirat && is_kept_for_folder(call, &entry)) return PASS_ON;
  if (call->number == SYS_symlinkat && !may_hold_symlink(entry.path)) return report(call, REFUSED, MAKE, entry.path), -EACCES;
  if (call->number != SYS_symlinkat) use_caller_umask(call);
  result = result_of(call->number == SYS_symlinkat ? symlinkat(text, entry.folder, entry.name)
                                                   : syscall(call->number, entry.folder, entry.name, a[2], a[3]));
  if (result == 0) note_made(&entry, -1);
  return result;
}

/* unlinkat. A folder above a denied path can be removed, because it is then empty. */
long remove_name(const struct call *call) {
  const uint64_t *a = call->arguments;
  TARGET(entry);
  if ((int)a[2] & ~AT_REMOVEDIR) return -EINVAL;
  long result = find(call, (int)a[0], a[1], AS_ENTRY, 0, REMOVE, &entry);
  if ((!result || result == -ENOENT) && *entry.path && (!(int)a[2] || entry.verdict.discarded) &&
      is_discarded(call, &entry, REMOVE))
    return result;
  if (result) return lookup_failed(call, &entry, REMOVE, result);
  if (entry.folder < 0 || !judge(call, &entry, REMOVE) || !is_brokered(&entry)) return PASS_ON;
  result = result_of(unlinkat(entry.folder, entry.name, (int)a[2]));
  if (result == 0 && entry.verdict.shared) note_removed(entry.file);
  return result;
}

/*
 * Outside the brokered folders, a file could be written with no check of its other names. And a
 * shared folder may hold only what the launch made there. Programs copy when they get EXDEV.
 */
static bool may_move(const struct target *from, const struct target *to) {
  return (is_brokered(to) || !is_brokered(from)) && from->verdict.shared == to->verdict.shared;
}

/* linkat. */
long link_name(const struct call *call) {
  const uint64_t *a = call->arguments;
  TARGET(from);
  TARGET(to);
  if ((int)a[4] & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) return PASS_ON;
  long result = find(call, (int)a[0], a[1], a[4] & AT_SYMLINK_FOLLOW ? FOLLOW : NO_FOLLOW, (int)a[4], CHANGE, &from);
  if (result) return lookup_failed(call, &from, CHANGE, result);
  if ((result = find(call, (int)a[2], a[3], AS_ENTRY, 0, MAKE, &to))) return lookup_failed(call, &to, MAKE, result);
  if (to.file >= 0) return options[ENFORCE] ? -EEXIST : PASS_ON;
  bool may_change = judge(call, &from, CHANGE);
  if (!judge(call, &to, MAKE) || is_kept_for_folder(call, &to) || !(is_brokered(&from) || is_brokered(&to)))
    return PASS_ON;
  if (!may_change || !may_move(&from, &to) || (from.verdict.node && from.verdict.node->pinned)) return -EXDEV;
  if ((result = git_refuses_move(&from, &to)) || (result = patterns_refuse_move(call, &from, &to))) return result;
  result = result_of(linkat(own_descriptors, own_name(from.file), to.folder, to.name, AT_SYMLINK_FOLLOW));
  if (result == 0) note_link(&from, &to);
  if (result == 0 && !to.verdict.shared) note_made(&to, from.file);
  return result;
}

/* renameat2. */
long rename_name(const struct call *call) {
  enum { NO_REPLACE = 1, EXCHANGE = 2, WHITEOUT = 4 };
  const uint64_t *a = call->arguments;
  TARGET(from);
  TARGET(to);
  if ((a[4] & EXCHANGE) && (int)a[4] != EXCHANGE) return -EINVAL;
  long result = find(call, (int)a[0], a[1], AS_ENTRY, 0, REMOVE, &from);
  /* The kernel says which of the two paths' errors comes first. */
  if (result) return lookup_failed(call, &from, REMOVE, result), PASS_ON;
  if ((result = find(call, (int)a[2], a[3], AS_ENTRY, 0, REPLACE, &to)))
    return lookup_failed(call, &to, REPLACE, result);
  if (from.folder < 0 || to.folder < 0) return PASS_ON;
  bool replaces = !(int)a[4] || ((int)a[4] == NO_REPLACE && to.file < 0), exchanges = a[4] & EXCHANGE;
  if (replaces && (result = rename_onto_git_file(call, &from, &to)) != PASS_ON) return result;
  to.becomes_folder = S_ISDIR(from.status.st_mode);
  if (to.becomes_folder && to.file < 0 && to.verdict.matched) to.verdict = verdict_on_folder(to.path);
  bool may_remove = judge(call, &from, REMOVE) && (!exchanges || judge(call, &from, REPLACE));
  if (!judge(call, &to, REPLACE) || !may_remove || !(is_brokered(&from) || is_brokered(&to))) return PASS_ON;
  if (is_above_rule(&from) || (is_above_rule(&to) && to.file >= 0)) {
    report(call, REFUSED, REMOVE, is_above_rule(&from) ? from.path : to.path);
    return -EBUSY;
  }
  /* A program that then copies has each name judged. */
  if (is_above_rule(&to) || !may_move(&from, &to) || (exchanges && !may_move(&to, &from))) return -EXDEV;
  if ((result = git_refuses_move(&from, &to)) || (exchanges && to.file >= 0 && (result = git_refuses_move(&to, &from)))) {
    if (result == -EACCES) report(call, REFUSED, REPLACE, to.path);
    return result;
  }
  if ((result = patterns_refuse_move(call, &from, &to))) return result;
  if (exchanges && to.file >= 0 && (result = patterns_refuse_move(call, &to, &from))) return result;
  if (to.becomes_folder && to.verdict.in_workspace) journal_move(to.path);
  if (exchanges && from.verdict.in_workspace) journal_move(from.path);
  /* Someone else may take a free name in a shared folder meanwhile. */
  uint64_t flags = a[4] | (to.verdict.shared && to.file < 0 ? NO_REPLACE : 0);
  if (to.verdict.shared && to.file < 0 && exchanges) return -ENOENT;
  result = result_of(syscall(SYS_renameat2, from.folder, from.name, to.folder, to.name, flags));
  if (result == -EEXIST && flags != a[4]) return -EACCES;
  if (result == 0 && !to.verdict.shared) note_made(&to, from.file);
  if (result == 0 && !is_brokered(&from)) forget_walk();
  if (result == 0 && to.verdict.shared && to.file >= 0) note_removed(to.file);
  if (result == 0 && from.verdict.shared && (a[4] & WHITEOUT)) note_made(&from, -1);
  return result;
}
