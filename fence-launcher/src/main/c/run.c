/*
 * `run` is the first process inside the fence. It carries out the script, starts the command under
 * the restrictions, and stays to reap orphans, pass signals on and serve the relays.
 */
#include "launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

bool reports_status;

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, MAX_EVENTS = 64 };

struct command {
  char **argv;
  char **environment;
  const char *directory;
  bool new_session;
  bool job;
  bool only_watched;
};

/* Whether our parent is a container's init, which passes on the engine's signals. */
static bool under_init;

/* Adds our own variables, which are an image's, where the script set none of that name. */
static void keep_environment(char **environment) {
  for (char **own = environ; *own; own++) {
    char **slot = environment;
    while (*slot && strncmp(*slot, *own, strcspn(*own, "=") + 1) != 0) slot++;
    if (!*slot) *slot = *own;
  }
}

static struct command obey(struct words script) {
  size_t words = 0, variables = 0;
  int supervisor = -1;
  bool keeps_environment = false;
  while (script.next[words]) words++;
  for (char **own = environ; *own; own++) words++;
  struct command command = {.environment = allocate((words + 1) * sizeof(char *))};
  for (const char *directive; !is(directive = word(&script), "exec");) {
    if (is(directive, "env")) {
      command.environment[variables++] = word(&script);
    } else if (is(directive, "inherit")) {
      const char *name = word(&script), *value = getenv(name);
      if (!value) refuse("the wrapper did not set", name);
      if (asprintf(&command.environment[variables++], "%s=%s", name, value) < 0) fail("cannot copy", name);
    } else if (is(directive, "keep-env")) {
      keeps_environment = true;
    } else if (is(directive, "under-init")) {
      under_init = true;
    } else if (is(directive, "directory")) {
      command.directory = word(&script);
    } else if (is(directive, "new-session")) {
      command.new_session = true;
    } else if (is(directive, "guard")) {
      /* These are for guard.c. */
      word(&script);
      word(&script);
    } else if (is(directive, "expect-mount")) {
      int host_root = (int)number(&script);
      expect_mount(host_root, word(&script));
    } else if (is(directive, "pin-link")) {
      pin_link(word(&script));
    } else if (is(directive, "read-only")) {
      make_read_only(word(&script));
    } else if (is(directive, "close")) {
      close((int)number(&script));
    } else if (is(directive, "relay") || is(directive, "relay-if-possible")) {
      relay_listen(&script, is(directive, "relay"));
    } else if (is(directive, "landlock")) {
      landlock_begin(&script);
    } else if (is(directive, "allow") || is(directive, "allow-if-present")) {
      landlock_allow_path(&script, is(directive, "allow"));
    } else if (is(directive, "allow-entries")) {
      landlock_allow_entries(&script);
    } else if (is(directive, "allow-streams")) {
      landlock_allow_streams(&script);
    } else if (is(directive, "only-watched")) {
      command.only_watched = true;
    } else if (is(directive, "supervisor")) {
      supervisor = (int)number(&script);
    } else if (is(directive, "supervise")) {
      seccomp_prepare_supervised(supervisor, word(&script));
    } else if (is(directive, "seccomp")) {
      seccomp_prepare(word(&script));
    } else {
      refuse("unknown directive", directive);
    }
  }
  if (keeps_environment) keep_environment(command.environment);
  command.argv = script.next;
  word(&script);
  return command;
}

/* Tries the first file of that name. execvp tries every folder, and each exec may be trapped. */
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

/* The host's /dev/null is root's to change, and the one inside is not. */
static void reopen_null_streams(void) {
  struct stat null, stream;
  for (int fd = 0; fd <= SAVED_STDERR_FD; fd++) {
    if (fstat(fd, &stream) < 0 || !S_ISCHR(stream.st_mode) || stat("/dev/null", &null) < 0) continue;
    int own = stream.st_rdev == null.st_rdev ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    if (own >= 0) dup2(own, fd);
    close(own);
  }
}

static _Noreturn void become(const struct command *command) {
  if (command->new_session && setsid() < 0) fail("cannot start", "a session");
  if (command->job && (setpgid(0, 0) < 0 || tcsetpgrp(STDIN_FILENO, getpid()) < 0))
    fail("cannot take", "the terminal");
  if (command->directory && chdir(command->directory) < 0) fail("cannot enter", command->directory);
  reopen_null_streams();
  restrict_self();
  if (!write_all(CHANNEL_FD, "", 1) || dup2(SAVED_STDERR_FD, STDERR_FILENO) < 0)
    fail("cannot report", "the start");
  close_from(SAVED_STDERR_FD);

  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  environ = command->environment;
  exec_first_on_path(command->argv);
  execvp(command->argv[0], command->argv);
  if (errno == ENOEXEC) {
    /* A script with no #! line. glibc, shells and the JDK give it to sh; musl does not. */
    size_t count = 0;
    while (command->argv[count]) count++;
    char **shell = allocate((count + 4) * sizeof *shell);
    memcpy(shell, (char *[]){"sh", "-c", "exec \"$0\" \"$@\""}, 3 * sizeof *shell);
    memcpy(shell + 3, command->argv, count * sizeof *shell);
    execv("/bin/sh", shell);
  }
  int error = errno;
  /* execvp says "denied" when it merely met a hidden folder on the PATH. */
  if (error == EACCES && !strchr(command->argv[0], '/')) error = ENOENT;
  dprintf(STDERR_FILENO, "fence: %s: %s\n", printable(command->argv[0]), strerror(error));
  _exit(error == ENOENT || error == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void listen_to(int epoll, int fd, void *tag) {
  struct epoll_event event = {.events = EPOLLIN, .data.ptr = tag};
  /* EPERM: for `alone` the channel is a file, and gives no orders. */
  if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event) < 0 && errno != EPERM) fail("cannot wait for", "events");
}

/*
 * Ends the tree and says so with a second zero byte, so that the JVM can clean up while the kernel
 * takes the namespaces down.
 */
static void finish(int epoll, int child_ended, int code) {
  if (getpid() == 1) {
    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0) continue;
  } else {
    end_tree();
  }
  epoll_ctl(epoll, EPOLL_CTL_DEL, child_ended, NULL);
  epoll_ctl(epoll, EPOLL_CTL_DEL, CHANNEL_FD, NULL);
  relay_drain();
  /* A container is over only once its client has seen it removed. */
  if (!under_init) write_all(CHANNEL_FD, (char[]){0, (char)code}, reports_status ? 2 : 1);
}

static void deliver(pid_t command, char signal_number) {
  if (signal_number == JOB_TO_FOREGROUND) tcsetpgrp(STDIN_FILENO, command);
  if (signal_number == JOB_TO_FOREGROUND || signal_number == SIGCONT) kill(-command, SIGCONT);
  else kill(command, signal_number);
}

/* In a container's own terminal there is no shell that could resume it. */
static void report_stop(pid_t command) {
  if (!under_init) write_all(CHANNEL_FD, &(char){JOB_STOPPED}, 1);
  else if (kill(-command, SIGCONT) < 0) kill(0, SIGCONT);
}

/* Only init's. The container's terminal signals by itself, and a resize only once it has the size. */
static bool is_for_command(const struct signalfd_siginfo *taken) {
  bool early = taken->ssi_signo == SIGWINCH && tcgetpgrp(STDIN_FILENO) >= 0;
  return taken->ssi_signo != SIGCHLD && taken->ssi_pid == 1 && !early;
}

static int serve(pid_t command, int epoll, int child_ended) {
  static char child_tag, channel_tag;
  listen_to(epoll, child_ended, &child_tag);
  listen_to(epoll, CHANNEL_FD, &channel_tag);
  relay_start(epoll);
  /* Each batch is seen through, because a relay's event is not repeated. */
  int code = -1;
  while (code < 0) {
    struct epoll_event events[MAX_EVENTS];
    int count = epoll_wait(epoll, events, MAX_EVENTS, -1);
    if (count < 0 && errno != EINTR) fail("cannot wait for", "events");
    for (int i = 0; i < count; i++) {
      if (events[i].data.ptr == &child_tag) {
        struct signalfd_siginfo taken;
        int status;
        if (read(child_ended, &taken, sizeof taken) < 0) continue;
        if (is_for_command(&taken)) kill(command, (int)taken.ssi_signo);
        for (pid_t reaped; (reaped = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
          if (reaped != command) continue;
          if (!WIFSTOPPED(status)) code = exit_code(status);
          else if (WSTOPSIG(status) != SIGSTOP) report_stop(command);
        }
      } else if (events[i].data.ptr == &channel_tag) {
        char signal_number;
        /* The end of the channel means that `watch` was killed. */
        if (read(CHANNEL_FD, &signal_number, 1) == 1) deliver(command, signal_number);
        else code = 128 + SIGKILL;
      } else {
        relay_handle(events[i].data.ptr);
      }
    }
    relay_sweep();
  }
  finish(epoll, child_ended, code);
  return code;
}

int run(struct words *arguments) {
  sigset_t all, child;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);

  struct command command = obey(read_script((int)number(arguments)));
  command.job = getenv(JOB_VARIABLE) != NULL;
  if (!command.only_watched) {
    drop_capabilities();
    /* This process is not restricted, so the command must not reach its memory or descriptors. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0) fail("cannot hide", "the launcher");
  }
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) fail("cannot become", "a subreaper");
  int child_ended = signal_reader(under_init ? &all : &child), epoll = epoll_create1(EPOLL_CLOEXEC);
  if (epoll < 0) fail("cannot wait for", "events");
  pid_t pid = vfork();
  if (pid < 0) fail("cannot start", command.argv[0]);
  if (pid == 0) become(&command);
  return serve(pid, epoll, child_ended);
}
