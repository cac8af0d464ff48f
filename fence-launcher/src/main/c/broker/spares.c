/*
 * No process can call execve for another, so a program runs only if a Landlock rule lets the command
 * read it. A folder above a hidden path has no such rule, and nor has what is made in it later. So
 * some nameless files get a rule before the launch, and one takes a new program's place when it is run.
 */
#include "broker.h"

#include <sys/sendfile.h>

enum { SPARES_IN_FOLDER = 32 };

static struct spare {
  /* -1 once it is in use. */
  int fd;
  struct stat status;
  struct spare *next;
} *spares;

void broker_make_spares(const struct script *script) {
  for (const struct directive *each = script->directives; each->verb != EXEC; each++) {
    for (int i = 0; each->verb == SPARES && i < SPARES_IN_FOLDER; i++) {
      struct spare spare = {open(each->operands[0], O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR), .next = spares};
      if (fstat(spare.fd, &spare.status) < 0 || !landlock_allow_reading(spare.fd)) break;
      spares = memcpy(allocate(sizeof spare), &spare, sizeof spare);
    }
  }
}

static bool replace_with(const struct target *program, int spare) {
  const struct stat *status = &program->status;
  char aside[64];
  snprintf(aside, sizeof aside, ".fence-%ju", (uintmax_t)status->st_ino);
  int source = openat(own_descriptors, own_name(program->file), O_RDONLY | O_CLOEXEC);
  ssize_t copied;
  while ((copied = sendfile(spare, source, NULL, INT_MAX)) > 0) continue;
  close(source);
  if (copied < 0 || fchmod(spare, status->st_mode & MODE_BITS) < 0 ||
      futimens(spare, (struct timespec[]){status->st_atim, status->st_mtim}) < 0 ||
      linkat(own_descriptors, own_name(spare), program->folder, aside, AT_SYMLINK_FOLLOW) < 0)
    return false;
  note_made(program, spare);
  if (renameat(program->folder, aside, program->folder, program->name) == 0) return true;
  unlinkat(program->folder, aside, 0);
  return false;
}

static bool make_runnable(const struct target *program) {
  struct spare *unused = NULL;
  for (struct spare *spare = spares; spare; spare = spare->next) {
    if (is_same_file(&spare->status, &program->status)) return true;
    if (spare->fd >= 0 && spare->status.st_dev == program->status.st_dev) unused = spare;
  }
  if (!unused || program->folder < 0 || program->status.st_nlink > 1) return false;
  bool replaced = replace_with(program, unused->fd);
  close(unused->fd);
  unused->fd = -1;
  return replaced;
}

long execute_file(const struct call *call, int base, uint64_t address, int flags) {
  TARGET(program);
  long error = find(call, base, address, flags & AT_SYMLINK_NOFOLLOW ? NO_FOLLOW : FOLLOW, flags, READ, &program);
  /* The launcher starts the command, and cannot be inspected. */
  long result = error == -EPERM ? PASS_ON : error ? lookup_failed(call, &program, READ, error) : PASS_ON;
  bool allowed = !error && judge(call, &program, READ);
  if (!error && !allowed && options[ENFORCE] && !program.verdict.masked) result = -EACCES;
  mode_t mode = allowed ? program.status.st_mode : 0;
  if (S_ISREG(mode) && (mode & S_IXUSR) && program.verdict.access == BROKERED && !program.verdict.kernel_reads &&
      !make_runnable(&program))
    report(call, NO_SPARE, READ, program.path);
  forget_callers();
  return result;
}
