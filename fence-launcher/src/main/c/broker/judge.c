/* Says whether the table allows one use of a target, and reports it. */
#include "broker.h"

/* Returns the call's answer. Had it been passed on, a path that appears meanwhile would be refused. */
long lookup_failed(const struct call *call, const struct target *target, enum use use, long error) {
  if (error == -EPERM) report(call, UNINSPECTABLE, use, "");
  if ((error == -ENOENT || error == -EACCES) && *target->path && target->verdict.masked)
    report(call, UNSEEN, use, target->path);
  return options[ENFORCE] && (error == -ENOENT || error == -ENOTDIR) ? error : PASS_ON;
}

/* Looks up the path at an address, for a use that fails if it is absent unless that use makes it. */
long find(const struct call *call, int base, uint64_t address, enum last_name last, int flags, enum use use,
          struct target *target) {
  char path[PATH_MAX];
  *target->path = '\0';
  long error = read_string(call, address, path, sizeof path);
  if (!error && !*path && !(flags & AT_EMPTY_PATH)) error = -ENOENT;
  if (!error) error = look_up(call, base, path, last, 0, target);
  return error || target->file >= 0 || use == MAKE || use == REPLACE ? error : -ENOENT;
}

/* A call that must wait is refused here with no report, and is judged again later. */
bool judge(const struct call *call, const struct target *target, enum use use) {
  const struct verdict *verdict = &target->verdict;
  bool allowed = verdict->access >= (use == READ ? READABLE : WRITABLE);
  if (use >= MAKE) allowed &= verdict->folder_access >= WRITABLE && !(verdict->node && verdict->node->pinned);
  if (allowed && use != READ) allowed = git_allows(call, target, use);
  /* Programs try their own settings in /proc, and making what exists fails under any policy. */
  bool is_notable = *target->path && !(target->through_self && !strncmp(target->path, "/proc/", 6)) &&
                    !(use == MAKE && target->file >= 0);
  if (is_notable && options[REPORT_ALL]) report(call, target->file >= 0 ? SEEN : SEEN_ABSENT, use, target->path);
  else if (is_notable && !allowed) report(call, REFUSED, use, target->path);
  return allowed && !may_be_half_saved(target, use);
}

bool is_above_rule(const struct target *target) {
  return target->verdict.access == BROKERED && target->verdict.node && target->verdict.node->above_rule;
}

/* Only an empty folder may be made above a denied path. Anything else could bring that path with it. */
bool is_kept_for_folder(const struct call *call, const struct target *target) {
  if (is_above_rule(target) && target->file < 0) report(call, REFUSED, MAKE, target->path);
  return is_above_rule(target);
}
