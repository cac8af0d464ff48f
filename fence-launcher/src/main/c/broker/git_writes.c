/*
 * The writes that git must see succeed, though they cannot reach the disk as they are. A checkout
 * that failed on a protected file would stop halfway, so that file is left out, and the JVM then marks
 * it in the index. Settings and pointers are written by the JVM.
 */
#include "broker.h"

#include <sys/mman.h>

/* Tells the JVM, if the caller is in the middle of a checkout. */
static bool leave_out(const struct call *call, const struct target *target) {
  char lock[PATH_MAX];
  if (!find_index_lock(call, lock)) return false;
  if (call->number == SYS_mkdirat) return true;
  return ask_about_git(LEFT_OUT, target->path, lock, -1) == 0;
}

/* Whether a change that the table refuses should seem to succeed. The target's folder may be absent. */
bool is_discarded(const struct call *call, const struct target *target, enum use use) {
  const struct verdict *verdict = &target->verdict;
  if (!*target->path || !verdict->in_workspace || verdict->access > READABLE) return false;
  if (verdict->discarded) return true;
  if (is_in_git_folder(target->path) || !leave_out(call, target)) return false;
  if (call->number != SYS_mkdirat) report(call, REFUSED, use, target->path);
  return true;
}

/* Answers an open with a new file in memory. With a path, the JVM gets what is written to it. */
long give_nameless(const struct call *call, const char *judged_path, int flags) {
  int file = memfd_create("nameless", MFD_CLOEXEC);
  if (file >= 0 && judged_path) judge_later(judged_path, dup(file));
  return give(call, file, flags);
}

static bool is_called(const struct call *call, const char *expected) { return is(caller_of(call).program, expected); }

/* For an open that would write. Returns PASS_ON if the usual rules decide it. */
long open_git_file(const struct call *call, const struct target *target, int flags) {
  /* husky writes its hooks again at each install, also in a repository that the table does not know. */
  if (target->file >= 0 && (flags & O_CREAT) && strstr(target->path, "/.husky/_/")) return give_nameless(call, NULL, flags);
  if (!may_matter_to_git(target->path)) return PASS_ON;
  enum git_role role = git_role_of(target);
  /* The name only keeps the refusal plain for other programs. The JVM judges the text. */
  if (role == HOOK && is_called(call, "git-lfs\n")) return give_nameless(call, target->path, flags);
  if (target->verdict.access != BROKERED) return PASS_ON;
  /* `git init` and `cp` make a template's hooks in this way, and would stop at a refusal. */
  if (role == HOOK && (flags & O_EXCL)) {
    report(call, REFUSED, MAKE, target->path);
    leave_out(call, target);
    return give_nameless(call, NULL, flags);
  }
  if (role != JUDGED_BY_CONTENT || (target->file >= 0 && !(flags & O_TRUNC))) return PASS_ON;
  journal_change(target->path);
  leave_out(call, target);
  long result = target->file < 0 ? ask_about_git(WRITE_GIT_FILE, target->path, "", -1) : 0;
  if (result == 0 && target->file < 0) note_made(target, -1);
  return result == 0 ? give_nameless(call, target->path, flags) : PASS_ON;
}

/* Returns PASS_ON if the usual rules decide it. The JVM knows which denied settings may be changed so. */
long rename_onto_git_file(const struct call *call, const struct target *from, const struct target *to) {
  if (!to->verdict.in_workspace || to->verdict.folder_access != BROKERED || from->verdict.access != BROKERED ||
      !S_ISREG(from->status.st_mode) || was_hidden(&from->status))
    return PASS_ON;
  bool needs_marks = is(to->name, "index") && (has_left_files_out || faccessat(to->folder, "fence-left-out", F_OK, 0) == 0);
  if (!needs_marks && git_role_of(to) != JUDGED_BY_CONTENT) return PASS_ON;
  if (!judge(call, from, REMOVE)) return -EACCES;
  journal_change(to->path);
  int content = openat(own_descriptors, own_name(from->file), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  long result = content < 0 ? -errno : ask_about_git(WRITE_GIT_FILE, to->path, "", content);
  close(content);
  if (result == 0) note_made(to, -1);
  return result ? result : result_of(unlinkat(from->folder, from->name, 0));
}
