/* Builds and applies the Landlock rule set that the JVM computed. */
#include "launcher.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ASK_VERSION = 1, RULE_PATH_BENEATH = 1 };

static int ruleset = -1;

int landlock_abi(void) {
  long abi = syscall(CALL_CREATE_RULESET, NULL, 0, ASK_VERSION);
  return abi < 0 ? 0 : (int)abi;
}

void landlock_begin(struct words *words) {
  uint64_t attributes[3];
  for (int i = 0; i < 3; i++) attributes[i] = number(words);
  ruleset = (int)syscall(CALL_CREATE_RULESET, attributes, sizeof attributes, 0);
  if (ruleset < 0) fail("cannot create", "a Landlock rule set");
}

static long add_rule(int fd, uint64_t rights) {
  struct __attribute__((packed)) {
    uint64_t rights;
    int32_t fd;
  } rule = {rights, fd};
  return syscall(CALL_ADD_RULE, ruleset, RULE_PATH_BENEATH, &rule, 0);
}

void landlock_allow_path(struct words *words, bool required) {
  const char *path = word(words);
  uint64_t rights = number(words);
  int fd = refer(AT_FDCWD, path, 0);
  if (fd < 0 && !required) return;
  if (fd < 0 || add_rule(fd, rights) < 0) fail("cannot add a Landlock rule for", path);
  close(fd);
}

/* Whatever fails here is left without a rule, and so stays closed. */
void landlock_allow_entries(struct words *words) {
  const char *path = word(words);
  uint64_t on_folders = number(words), on_files = number(words), count = number(words);
  char **except = words->next;
  int named = refer(AT_FDCWD, path, 0), folder = openat(named, ".", O_RDONLY | O_DIRECTORY);
  close(named);
  /* By inode too: a hard link, or a folder that ignores case, gives an exception other names. */
  ino_t *inodes = allocate((count + 1) * sizeof *inodes);
  struct stat here, there;
  bool known = fstat(folder, &here) == 0;
  for (uint64_t i = 0; i < count; i++) {
    bool found = fstatat(folder, word(words), &there, AT_SYMLINK_NOFOLLOW) == 0;
    inodes[i] = known && found && there.st_dev == here.st_dev ? there.st_ino : 0;
  }
  DIR *entries = folder < 0 ? NULL : fdopendir(folder);
  for (struct dirent *entry; entries && (entry = readdir(entries));) {
    const char *name = entry->d_name;
    bool wanted = entry->d_type != DT_LNK && !is(name, ".") && !is(name, "..");
    for (uint64_t i = 0; wanted && i < count; i++)
      wanted = !is(name, except[i]) && entry->d_ino != inodes[i];
    /* Never through a symlink, which may lead to one of the exceptions. */
    int fd = wanted ? refer(folder, name, 0) : -1;
    if (fd < 0) continue;
    if (entry->d_type == DT_REG || add_rule(fd, on_folders) < 0) add_rule(fd, on_files);
    close(fd);
  }
  if (entries) closedir(entries);
}

/* Lets /dev/stdout and the like be opened again, as they are open now. A pipe needs no rule. */
void landlock_allow_streams(struct words *words) {
  uint64_t to_read = number(words), to_write = number(words);
  for (int fd = STDIN_FILENO; fd <= SAVED_STDERR_FD; fd++) {
    int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
    uint64_t rights = (mode == O_RDONLY || mode == O_RDWR ? to_read : 0) |
                      (mode == O_WRONLY || mode == O_RDWR ? to_write : 0);
    if (fd != CHANNEL_FD && rights && add_rule(fd, rights) < 0 && errno != EBADFD)
      fail("cannot add a Landlock rule for", "a standard stream");
  }
}

void landlock_apply(void) {
  if (ruleset >= 0 && syscall(CALL_RESTRICT, ruleset, 0) < 0) fail("cannot apply", "Landlock");
}
