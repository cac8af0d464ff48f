/* The calls that open a file. */
#include "broker.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

enum { TRIES = 8, HOW_SIZE = 24, TTY_MAJOR = 5, TTY_MINOR = 0, PTMX_MINOR = 2 };

static bool is_device(const struct target *target, unsigned number) {
  return target->file >= 0 && S_ISCHR(target->status.st_mode) && target->status.st_rdev == makedev(TTY_MAJOR, number);
}

/* The command may reopen /dev/stdout and the like with the access that they have, wherever they lead. */
static bool is_stream(const struct target *target, int flags) {
  for (int fd = STDIN_FILENO; fd <= COMMAND_STDERR_FD && target->file >= 0; fd++) {
    struct stat stream;
    if (fd == CHANNEL_FD || fstat(fd, &stream) < 0 || !is_same_file(&stream, &target->status)) continue;
    int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
    if (mode == O_RDWR || (mode == (flags & O_ACCMODE) && (mode == O_WRONLY || !(flags & O_TRUNC)))) return true;
  }
  return false;
}

static long give_stand_in(const struct call *call, const char *text, int flags) {
  int file = memfd_create("stand-in", MFD_CLOEXEC);
  bool written = write_all(file, text, strlen(text));
  long result = written ? give(call, openat(own_descriptors, own_name(file), flags & O_DIRECTORY), flags) : -errno;
  close(file);
  return result;
}

/* Opens the very file that was judged. */
static long reopen(const struct call *call, const struct target *target, int flags) {
  flags = (flags & ~O_NOFOLLOW) | O_NOCTTY;
  if (major(target->status.st_dev) == 0 && is_closed_proc_entry(target->file, target->path)) return -EACCES;
  /* It is empty, as a kernel thread's is. An error would stop programs that list processes. */
  if (!target->verdict.kernel_reads && is_foreign_command_line(target)) return give_stand_in(call, "", flags);
  if (S_ISFIFO(target->status.st_mode)) return open_fifo(call, target->file, flags);
  if (is_device(target, TTY_MINOR)) return open_controlling_terminal(call, flags);
  /* An open waits while another process has a lease on the file, and that process may need the broker. */
  bool may_wait = S_ISREG(target->status.st_mode) && !(flags & O_NONBLOCK);
  int fd = openat(own_descriptors, own_name(target->file), flags | (may_wait ? O_NONBLOCK : 0), 0);
  if (may_wait && fd < 0 && errno == EWOULDBLOCK) return open_on_thread(call, target->file, flags);
  if (may_wait && fd >= 0) fcntl(fd, F_SETFL, flags);
  if (fd >= 0 && options[OWN_TERMINALS] && is_device(target, PTMX_MINOR)) note_terminal(fd);
  return give(call, fd, flags);
}

static long create(const struct call *call, const struct target *target, int flags, mode_t mode) {
  use_caller_umask(call);
  /* With O_EXCL it cannot open a file or follow a symlink that has appeared since the lookup. */
  int fd = (flags & O_TMPFILE) == O_TMPFILE ? openat(target->folder, ".", flags, mode)
                                            : openat(target->folder, target->name, flags | O_EXCL, mode);
  if (fd >= 0 && git_role_of(target) == SETTINGS_LOCK) note_own(fd);
  else if (fd >= 0) note_made(target, fd);
  return give(call, fd, flags);
}

/* A folder that a mount has emptied but for the way to a grant. The host can remove such a mount. */
static bool is_scaffold(const struct target *target) {
  const struct stat *folder = &target->status;
  return target->verdict.masked && target->verdict.access == HIDDEN && S_ISDIR(folder->st_mode) &&
         (folder->st_mode & S_IRUSR) && folder->st_dev == target->verdict.masked_device;
}

static bool is_hidden_elsewhere(const struct call *call, const struct target *target) {
  if (!was_hidden(&target->status)) return false;
  report(call, REFUSED, READ, target->path);
  return true;
}

static long open_to_read(const struct call *call, const struct target *target, int flags) {
  const struct node *node = target->verdict.node;
  if (options[ENFORCE] && is_scaffold(target)) return reopen(call, target, flags);
  bool allowed = judge(call, target, READ);
  if (!options[ENFORCE]) return PASS_ON;
  if (!allowed) return node && node->stand_in ? give_stand_in(call, node->stand_in, flags) : -EACCES;
  if (target->verdict.kernel_reads && !opens_all_reads) return PASS_ON;
  return is_hidden_elsewhere(call, target) ? -EACCES : reopen(call, target, flags);
}

/* openat2 has its flags in memory too, so any such call could become a read after it was passed on. */
static bool must_answer(const struct call *call, int flags) {
  return opens_all_reads && ((flags & O_ACCMODE) == O_RDONLY || call->number == CALL_OPENAT2);
}

static long open_target(const struct call *call, const struct target *target, int flags, mode_t mode) {
  bool exists = target->file >= 0, is_ours = must_answer(call, flags);
  enum access access = target->verdict.access;
  enum use use = !exists ? MAKE : !(flags & (O_ACCMODE | O_TRUNC)) ? READ : flags & O_CREAT ? CHANGE_OR_MAKE : CHANGE;
  if (exists && (flags & O_CREAT) && (flags & O_EXCL)) return -EEXIST;
  if (options[OWN_TERMINALS] && is_own_terminal(target)) {
    if (options[REPORT_ALL]) report(call, ALLOWED, use, target->path);
    return reopen(call, target, flags);
  }
  /* Most opens are allowed anyway, and need not pay for this check. */
  bool may_matter = target->folder < 0 || options[REPORT_ALL] || access < (use == READ ? READABLE : WRITABLE);
  if (may_matter && is_stream(target, flags)) return is_ours ? reopen(call, target, flags) : PASS_ON;
  if (use == READ) return open_to_read(call, target, flags);
  long result = target->verdict.in_workspace ? open_git_file(call, target, flags) : PASS_ON;
  if (result != PASS_ON) return result;
  if (!judge(call, target, use)) return is_ours || (options[ENFORCE] && access == HIDDEN) ? -EACCES : PASS_ON;
  if (options[OWN_TERMINALS] && is_device(target, PTMX_MINOR)) return reopen(call, target, flags);
  if (access != BROKERED && !is_ours) return PASS_ON;
  if (!exists) return is_kept_for_folder(call, target) ? -EACCES : create(call, target, flags, mode);
  if (is_hidden_elsewhere(call, target)) return -EACCES;
  return S_ISREG(target->status.st_mode) && has_name_outside(call, target) ? -EACCES : reopen(call, target, flags);
}

/* A short cut for a new file far from any rule. Returns it, or -1 to leave the call to the full lookup. */
static int create_plainly(const struct call *call, int base, const char *given, int flags, mode_t mode) {
  char path[PATH_MAX];
  if (!ends_in_name(given) || !spell_out(call, base, given, path)) return -1;
  struct verdict verdict = verdict_on(path);
  if (verdict.access != BROKERED || verdict.node || verdict.least_beside != BROKERED) return -1;
  if (verdict.in_workspace && may_matter_to_git(path)) return -1;
  if (verdict.in_workspace) journal_change(path);
  use_caller_umask(call);
  uint64_t how[3] = {(unsigned)flags, mode & MODE_BITS, NO_SYMLINKS};
  return (int)syscall(CALL_OPENAT2, AT_FDCWD, path, how, sizeof how);
}

static long open_named(const struct call *call, int flags, mode_t mode, uint64_t resolve) {
  char path[PATH_MAX + 2];
  int base = (int)call->arguments[0];
  bool nameless = (flags & O_TMPFILE) == O_TMPFILE, creates = nameless || (flags & O_CREAT);
  bool changes = flags & (O_ACCMODE | O_TRUNC), exclusive = !nameless && creates && (flags & O_EXCL);
  long result = read_string(call, call->arguments[1], path, PATH_MAX);
  if (result == -EPERM) report(call, UNINSPECTABLE, READ, "");
  if (result || !*path) {
    follow_host_changes();
    return !must_answer(call, flags) ? PASS_ON : result ? result : -ENOENT;
  }
  if (!changes && !creates && !resolve && kernel_may_read(call, base, path)) return PASS_ON;
  int made = exclusive && !resolve ? create_plainly(call, base, path, flags, mode) : -1;
  if (made >= 0) return give(call, made, flags);
  /* The kernel refuses this whatever is there. */
  bool is_folder = (flags & O_CREAT) && path[strlen(path) - 1] == '/';
  /* A nameless file is judged like any new name in its folder. */
  if (nameless) strcat(path, "/\1");
  enum last_name last = is_folder || exclusive ? AS_ENTRY : flags & O_NOFOLLOW ? NO_FOLLOW : FOLLOW;
  for (int tries = 1;; tries++) {
    TARGET(target);
    result = look_up(call, base, path, last, resolve, &target);
    if (changes && creates && (!result || result == -ENOENT) && is_discarded(call, &target, MAKE))
      return give_nameless(call, NULL, flags);
    if (!result && target.file < 0 && !creates) result = -ENOENT;
    if (result) {
      long usual = lookup_failed(call, &target, creates ? MAKE : changes ? CHANGE : READ, result);
      return must_answer(call, flags) ? result : usual;
    }
    /* With these flags the kernel took /proc/self for the launcher. The caller falls back to openat. */
    if (resolve && !target.verdict.kernel_reads && is_launchers_entry(target.path)) return -ENOSYS;
    result = is_folder ? -EISDIR : open_target(call, &target, flags, mode);
    /* Another process has just made the file. */
    if (result != -EEXIST || exclusive || tries == TRIES) return result;
  }
}

/* openat. */
long open_file(const struct call *call) {
  return open_named(call, (int)call->arguments[2], (mode_t)call->arguments[3], 0);
}

/* openat2. The kernel does not hand over a descriptor that was opened with O_PATH. */
long open_with_how(const struct call *call) {
  const uint64_t *a = call->arguments;
  uint64_t how[3];
  if (a[3] != HOW_SIZE || read_memory(call, a[2], how, sizeof how) || (how[0] & O_PATH)) {
    follow_host_changes();
    return opens_all_reads ? -ENOSYS : PASS_ON;
  }
  /* With an empty path, the kernel checks the flags and does nothing else. */
  if (syscall(CALL_OPENAT2, AT_FDCWD, "", how, sizeof how) < 0 && errno == EINVAL) return -EINVAL;
  return open_named(call, (int)how[0], (mode_t)how[1], how[2]);
}
