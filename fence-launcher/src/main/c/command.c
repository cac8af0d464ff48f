/* The script's section `command`: starts one command in a boundary that inside.c has prepared. */
#include "launcher.h"

#include <limits.h>

extern char **environ;

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Adds our own variables, which are the image's, unless the script has set that name. */
static void keep_environment(char **environment) {
  for (char **own = environ; *own; own++) {
    char **slot = environment;
    while (*slot && strncmp(*slot, *own, strcspn(*own, "=") + 1) != 0) slot++;
    if (!*slot) *slot = *own;
  }
}

static char **make_environment(const struct script *script) {
  size_t most = script->count;
  for (char **own = environ; *own; own++) most++;
  char **environment = allocate_for_good((most + 1) * sizeof *environment), **next = environment;
  for (const struct directive *each = script->directives; each->verb != EXEC; each++) {
    if (each->verb == ENV) *next++ = each->operands[0];
    if (each->verb != INHERIT) continue;
    const char *name = each->operands[0], *value = getenv(name);
    if (!value) refuse("the wrapper did not set", name);
    if (asprintf(next++, "%s=%s", name, value) < 0) fail("cannot copy", name);
  }
  if (script->given[KEEP_ENV]) keep_environment(environment);
  return environment;
}

/* Tries only the first file of that name. execvp would try every folder, and each try may be trapped. */
static void exec_first_on_path(char **argv) {
  const char *folders = getenv("PATH");
  if (!folders || strchr(argv[0], '/')) return;
  for (int length; *folders == '/'; folders += length + (folders[length] == ':')) {
    char path[PATH_MAX];
    length = (int)strcspn(folders, ":");
    if (snprintf(path, sizeof path, "%.*s/%s", length, folders, argv[0]) >= (int)sizeof path) return;
    if (access(path, F_OK) == 0) {
      execv(path, argv);
      return;
    }
  }
}

/* Root could change the mode of the host's /dev/null through a stream. The one inside is read-only. */
static void reopen_null_streams(void) {
  struct stat null, stream;
  for (int fd = 0; fd <= COMMAND_STDERR_FD; fd++) {
    if (fstat(fd, &stream) < 0 || !S_ISCHR(stream.st_mode) || stat("/dev/null", &null) < 0) continue;
    int own = stream.st_rdev == null.st_rdev ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    if (own >= 0) dup2(own, fd);
    close(own);
  }
}

static _Noreturn void execute(char **argv) {
  exec_first_on_path(argv);
  execvp(argv[0], argv);
  if (errno == ENOEXEC) {
    /* A script with no #! line. glibc, shells and the JDK give it to sh; musl does not. */
    size_t count = 0;
    while (argv[count]) count++;
    char **shell = allocate_for_good((count + 4) * sizeof *shell);
    memcpy(shell, (char *[]){"sh", "-c", "exec \"$0\" \"$@\""}, 3 * sizeof *shell);
    memcpy(shell + 3, argv, count * sizeof *shell);
    execv("/bin/sh", shell);
  }
  int error = errno;
  /* execvp says "denied" even if it only met a hidden folder on the PATH. */
  if (error == EACCES && !strchr(argv[0], '/')) error = ENOENT;
  dprintf(STDERR_FILENO, "fence: %s: %s\n", printable(argv[0]), strerror(error));
  _exit(error == ENOENT || error == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static _Noreturn void become_command(const struct script *script, char **environment, bool is_in_cgroup) {
  char **const *given = script->given;
  if (!is_in_cgroup) join_cgroups();
  if (listener_link >= 0 && !write_all(listener_link, "", 1)) fail("cannot reach", "the broker");
  if (given[NEW_SESSION] && setsid() < 0) fail("cannot start", "a session");
  if (getenv(JOB_VARIABLE) && (setpgid(0, 0) < 0 || tcsetpgrp(STDIN_FILENO, getpid()) < 0))
    fail("cannot take", "the terminal");
  if (given[DIRECTORY] && chdir(*given[DIRECTORY]) < 0) fail("cannot enter", *given[DIRECTORY]);
  reopen_null_streams();
  restrict_self();
  restore_descriptor_limit();
  if (!write_all(CHANNEL_FD, "", 1) || dup2(COMMAND_STDERR_FD, STDERR_FILENO) < 0)
    fail("cannot report", "the start");
  close_from(COMMAND_STDERR_FD);
  /* It was forked with memory of its own, which the broker must be able to read. */
  if (is_in_cgroup) prctl(PR_SET_DUMPABLE, 1);
  unblock_signals();
  environ = environment;
  execute(given[EXEC]);
}

pid_t start_command(const struct script *script) {
  char **environment = make_environment(script);
  pid_t pid = fork_into_cgroup();
  if (pid == 0) become_command(script, environment, true);
  if (pid > 0) return pid;
  pid = vfork();
  if (pid < 0) fail("cannot start", *script->given[EXEC]);
  if (pid == 0) become_command(script, environment, false);
  return pid;
}

/*
 * For a shim, which is restricted already. Not vfork: the broker must be able to read the child's calls.
 * The command waits for a byte on `gate`, or it could use up a limit on processes before the shim has its threads.
 */
pid_t start_session_command(const struct script *script, bool takes_terminal, int gate) {
  char **environment = make_environment(script);
  pid_t pid = fork();
  if (pid < 0) fail("cannot start", *script->given[EXEC]);
  if (pid > 0) return pid;
  if (gate >= 0 && read(gate, &(char){0}, 1) != 1) _exit(EXIT_LAUNCHER);
  dup2(COMMAND_STDERR_FD, STDERR_FILENO);
  close_from(COMMAND_STDERR_FD);
  if (setsid() < 0 || (takes_terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)) fail("cannot start", "a session");
  /* From here on other commands can reach into this process, so it must hold nothing of the shim's. */
  prctl(PR_SET_DUMPABLE, 1);
  /* A JVM that was started in the background ignores SIGINT, and Ctrl-C would then do nothing. */
  for (int each = 1; takes_terminal && each < NSIG; each++) signal(each, SIG_DFL);
  unblock_signals();
  environ = environment;
  execute(script->given[EXEC]);
}
