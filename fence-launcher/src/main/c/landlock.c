/* Builds and applies the Landlock rule set that the JVM computed. */
#include "launcher.h"

#include <dirent.h>

enum { CALL_CREATE_RULESET = 444, CALL_ADD_RULE, CALL_RESTRICT };
enum { ASK_VERSION = 1, RULE_PATH_BENEATH = 1, READ_FILE = 1 << 2, MAKE_SOCKET = 1 << 9, MAX_KEPT_OPEN = 512 };

static int ruleset = -1;
static bool has_broker;
struct read_rule *read_rules;

int landlock_abi(void) {
  long abi = syscall(CALL_CREATE_RULESET, NULL, 0, ASK_VERSION);
  return abi < 0 ? 0 : (int)abi;
}

static void create_ruleset(char **operands) {
  uint64_t attributes[3] = {number(operands[0]), number(operands[1]), number(operands[2])};
  ruleset = (int)syscall(CALL_CREATE_RULESET, attributes, sizeof attributes, 0);
  if (ruleset < 0) fail("cannot create", "a Landlock rule set");
}

static long add_rule_to(int set, int fd, uint64_t rights) {
  struct __attribute__((packed)) {
    uint64_t rights;
    int32_t fd;
  } rule = {rights, fd};
  return syscall(CALL_ADD_RULE, set, RULE_PATH_BENEATH, &rule, 0);
}

static long add_rule(int fd, uint64_t rights) { return add_rule_to(ruleset, fd, rights); }

/* Closes the descriptor, or keeps it so that the broker can tell whether the file is removed or moved. */
static void note_read_rule(int fd, const char *folder, const char *name, bool can_move) {
  struct read_rule *rule = allocate_for_good(sizeof *rule);
  rule->path = allocate_for_good(strlen(folder) + strlen(name) + 2);
  strcpy(stpcpy(stpcpy(rule->path, folder), *name && folder[1] ? "/" : ""), name);
  rule->fd = can_move && fstat(fd, &rule->status) == 0 && fd < MAX_KEPT_OPEN ? fd : -1;
  if (rule->fd < 0) close(fd);
  rule->next = read_rules;
  read_rules = rule;
}

static void allow_path(const char *path, uint64_t rights, bool required) {
  int fd = open_path(AT_FDCWD, path);
  if (fd < 0 && !required) return;
  if (fd < 0 || add_rule(fd, rights) < 0) fail("cannot add a Landlock rule for", path);
  if (has_broker && (rights & READ_FILE)) note_read_rule(fd, path, "", true);
  else close(fd);
}

/* An entry for which anything fails gets no rule, and so stays unreadable. */
static void allow_entries(char **operands) {
  const char *path = operands[0];
  uint64_t on_folders = number(operands[1]), on_files = number(operands[2]), count = number(operands[3]);
  char **except = operands + 4;
  int named = open_path(AT_FDCWD, path);
  if (named < 0) return;
  int folder = openat(named, ".", O_RDONLY | O_DIRECTORY);
  close(named);
  /* Exceptions match by inode too: a hard link, or a folder that ignores case, gives them other names. */
  ino_t *inodes = allocate_for_good((count + 1) * sizeof *inodes);
  struct stat here, there;
  bool known = fstat(folder, &here) == 0;
  for (uint64_t i = 0; i < count; i++) {
    bool found = fstatat(folder, except[i], &there, AT_SYMLINK_NOFOLLOW) == 0;
    inodes[i] = known && found && there.st_dev == here.st_dev ? there.st_ino : 0;
  }
  DIR *entries = folder < 0 ? NULL : fdopendir(folder);
  for (struct dirent *entry; entries && (entry = readdir(entries));) {
    const char *name = entry->d_name;
    bool wanted = entry->d_type != DT_LNK && !is(name, ".") && !is(name, "..");
    for (uint64_t i = 0; wanted && i < count; i++)
      wanted = !is(name, except[i]) && entry->d_ino != inodes[i];
    /* A rule would stay with a file that the host renames. The broker can open any file but a program. */
    if (wanted && has_broker && entry->d_type != DT_DIR)
      wanted = fstatat(folder, name, &there, AT_SYMLINK_NOFOLLOW) == 0 &&
               (S_ISDIR(there.st_mode) || (S_ISREG(there.st_mode) && (there.st_mode & 0111)));
    /* Never through a symlink, which may lead to one of the exceptions. */
    int fd = wanted ? open_how(folder, name, 0, NO_SYMLINKS | NO_MOUNT_CROSSING) : -1;
    bool is_mount = wanted && fd < 0 && errno == EXDEV;
    if (is_mount) fd = open_path(folder, name);
    if (fd < 0) continue;
    bool added = (entry->d_type != DT_REG && add_rule(fd, on_folders) == 0) || add_rule(fd, on_files) == 0;
    if (added && has_broker) note_read_rule(fd, path, name, !is_mount);
    else close(fd);
  }
  if (entries) closedir(entries);
}

/* Lets the command reopen /dev/stdout and the like, with the access that they have. A pipe needs no rule. */
static void allow_streams(uint64_t to_read, uint64_t to_write) {
  for (int fd = STDIN_FILENO; fd <= COMMAND_STDERR_FD; fd++) {
    int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
    uint64_t rights = (mode == O_RDONLY || mode == O_RDWR ? to_read : 0) |
                      (mode == O_WRONLY || mode == O_RDWR ? to_write : 0);
    if (fd != CHANNEL_FD && rights && add_rule(fd, rights) < 0 && errno != EBADFD)
      fail("cannot add a Landlock rule for", "a standard stream");
  }
}

/* The command's domain is then nested in ours, so the broker can inspect the command and nobody else. */
static void confine_launcher(void) {
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0) fail("cannot give up", "privileges");
  landlock_apply();
  close(ruleset);
  ruleset = -1;
  has_broker = true;
}

/* Builds one rule set: with `for_launcher` the one before confine-launcher, and otherwise the last. */
void landlock_prepare(const struct script *script, bool for_launcher) {
  bool is_launchers = script->given[CONFINE_LAUNCHER];
  for (const struct directive *each = script->directives; each->verb != EXEC; each++) {
    if (each->verb == CONFINE_LAUNCHER && for_launcher) confine_launcher();
    is_launchers &= each->verb != CONFINE_LAUNCHER;
    if (is_launchers != for_launcher) continue;
    char **operands = each->operands;
    if (each->verb == LANDLOCK) create_ruleset(operands);
    if (each->verb == ALLOW || each->verb == ALLOW_IF_PRESENT)
      allow_path(operands[0], number(operands[1]), each->verb == ALLOW);
    if (each->verb == ALLOW_ENTRIES) allow_entries(operands);
    if (each->verb == ALLOW_STREAMS) allow_streams(number(operands[0]), number(operands[1]));
    if (each->verb == ALLOW_PROXY && script->given[PROXY] && add_rule(PROXY_FD, number(operands[0])) < 0)
      fail("cannot add a Landlock rule for", "the proxy");
  }
}

bool landlock_allow_reading(int file) { return add_rule(file, READ_FILE) == 0; }

void landlock_apply(void) {
  if (ruleset >= 0 && syscall(CALL_RESTRICT, ruleset, 0) < 0) fail("cannot apply", "Landlock");
}

/* Lets this one thread make a socket's file only beneath the folder. */
bool landlock_confine_sockets(int folder) {
  int set = (int)syscall(CALL_CREATE_RULESET, &(uint64_t){MAKE_SOCKET}, sizeof(uint64_t), 0);
  bool confined = add_rule_to(set, folder, MAKE_SOCKET) == 0 && syscall(CALL_RESTRICT, set, 0) == 0;
  close(set);
  return confined;
}
