/*
 * The launcher's input language, and its only parser. `examples/fence plan` prints a script.
 *
 * A script is a list of words that each end in a zero byte, so nothing is quoted. It has six
 * sections, always in this order. Each is its name and then its directives, and a directive is a
 * verb and its operands. If the script is malformed or a step fails, the command does not start.
 */
#include "launcher.h"

/* An operand is one word. `#` marks a decimal number, and `*` a count followed by that many words. */
static const struct {
  const char *name, *operands;
} GRAMMAR[VERBS] = {
    /* descriptors: what `outside` opens, and how that reaches `inside` through the wrapper. */
    [CONTROL] = {"control", "PATH"},             /* Connects to the JVM. See Wrapping.Builder.controlSocket. */
    [LOCK] = {"lock", "PATH"},                   /* Locks the sandbox's owner file while the launch runs. */
    [PROXY] = {"proxy", "PATH"},                 /* Opens the proxy's socket file as PROXY_FD. */
    [SUPERVISOR] = {"supervisor", "PATH"},       /* Connects to the supervisor, if it is listening. */
    [GIT] = {"git", "SOCKET JOURNAL"},           /* For `workspace`: see broker/git_questions.c and journal.c. */
    [WRAPPER_FILE] = {"wrapper-file", "PATH"},   /* Opens it as WRAPPER_FILE_FD, and deletes it. */
    [SESSION] = {"session", "PATH"},             /* Listens for `serve`. In `join`, connects to that socket. */
    [PORTS] = {"ports", "PATH"},                 /* Listens for the requests that ports.c describes. */
    [TERMINAL] = {"terminal", ""},               /* The command shares the spawner's terminal. */
    [REMOTE_TERMINAL] = {"remote-terminal", ""}, /* A session's command has one on another machine: see shim.c. */
    /* The route. With none of these three, there is no wrapper and there are no mounts. */
    [VIA_INHERITANCE] = {"via-inheritance", ""}, /* The wrapper passes descriptors on, as bwrap does. */
    [VIA_CHANNEL] = {"via-channel", ""},         /* It passes on only the standard streams, as srt does. */
    [VIA_SOCKET] = {"via-socket", "PATH"},       /* It starts a container, which can reach this socket. */

    /* mount: what the wrapper has no option for. `inside` does it, or with via-channel the guard. */
    [MAKE_FOLDER] = {"make-folder", "PATH"},     /* Makes a folder, and its parents. */
    [MAKE_LINK] = {"make-link", "TEXT PATH"},    /* Makes a symlink, and its parents. */
    [BIND] = {"bind", "SOURCE PATH"},            /* Mounts one file on another. */
    [PIN_LINK] = {"pin-link", "PATH"},           /* Mounts a symlink on itself, so that it cannot be replaced. */
    [READ_ONLY] = {"read-only", "PATH"},         /* Makes a mount read-only. A device stays usable. */
    [SEAL] = {"seal", "PATH"},                   /* The same for any path, if it exists. Needs Linux 5.12. */
    [HIDE] = {"hide", "PATH"},                   /* Makes a path unreadable, if it exists. Needs Linux 5.12. */
    [SHRINK] = {"shrink", "PATH #BYTES"},        /* Replaces a tmpfs with one of that size and the same entries. */

    /* verify: what must be true of the mounts. The first two are checked before the command starts. */
    [BOUND] = {"bound", "PATH"},                 /* A mount of the host's file of that name, with no symlink. */
    [SAME] = {"same", "PATH SOURCE"},            /* With via-socket: the host's SOURCE, which has no symlink. */
    /* The path stays a mount point. If the mount goes, the guard makes it again, as `hidden` or
     * `read-only`. A container cannot be repaired, so its launch is ended. */
    [COVERED] = {"covered", "PATH HOW"},
    [COVERED_IF_PRESENT] = {"covered-if-present", "PATH HOW"}, /* The path may be absent. */

    /* restrict: the rest of the boundary. Rights are Landlock's bit masks. */
    /* Listens, and carries up to 4,096 connections to a Unix socket or a loopback port. */
    [RELAY] = {"relay", "ADDRESS #PORT TARGET GREETING"},
    [RELAY_IF_POSSIBLE] = {"relay-if-possible", "ADDRESS #PORT TARGET GREETING"}, /* IPv6 may be off. */
    [LANDLOCK] = {"landlock", "#FILES #NETWORK #SCOPES"}, /* Starts a rule set for these rights. */
    [ALLOW] = {"allow", "PATH #RIGHTS"},         /* Adds a rule. */
    [ALLOW_IF_PRESENT] = {"allow-if-present", "PATH #RIGHTS"}, /* The path may be absent. */
    /* Adds a rule for each entry of a folder, except its symlinks and the names. */
    [ALLOW_ENTRIES] = {"allow-entries", "PATH #ON_FOLDERS #ON_FILES *NAMES"},
    [ALLOW_STREAMS] = {"allow-streams", "#READ #WRITE"}, /* Adds a rule for each standard stream. */
    [ALLOW_PROXY] = {"allow-proxy", "#RIGHTS"},  /* Adds a rule for the proxy's socket, if there is one. */
    [CONFINE_LAUNCHER] = {"confine-launcher", ""}, /* Applies that rule set to `inside`. The next is the command's. */
    [SECCOMP] = {"seccomp", "HEX"},              /* A BPF program. */
    /* A program whose listener goes to the broker. If that fails, the plain one must exist. */
    [SECCOMP_SUPERVISED] = {"seccomp-supervised", "HEX"},
    [SECCOMP_LAUNCHER] = {"seccomp-launcher", "HEX"}, /* For `inside`, once the broker has the listener. */
    [SECCOMP_SESSION] = {"seccomp-session", "HEX"},   /* A further program, for a session's commands. */
    [MONITOR] = {"monitor", ""},                 /* Keeps the capabilities, because nothing may be blocked. */
    /* The limits. The watcher keeps the first two only if it is told to, and otherwise reports for a cgroup. */
    [MEMORY] = {"memory", "#BYTES"},
    [PROCESSES] = {"processes", "#COUNT"},
    [WATCH_MEMORY] = {"watch-memory", ""},
    [WATCH_PROCESSES] = {"watch-processes", ""},
    [WATCH_CPU_TIME] = {"watch-cpu-time", "#MICROSECONDS"},
    [WATCH_FILES] = {"watch-files", "#BYTES"},   /* With no `memory`: the most that files may hold in memory. */
    [MEMORY_FOLDER] = {"memory-folder", "PATH"}, /* If it is a tmpfs, it is the launch's own, and counts as memory. */
    [CGROUP_NAME] = {"cgroup-name", "NAME"},
    [CGROUP] = {"cgroup", "PARENT"},             /* Makes a group of that name, which the command joins. */
    /* The same in the launcher's own group, whose processes are first moved to a group beside it. */
    [CGROUP_DELEGATED] = {"cgroup-delegated", "MOUNT"},
    [SET] = {"set", "FILE VALUE"},               /* Follows either, and writes a file of that group. */
    [SET_IF_PRESENT] = {"set-if-present", "FILE VALUE"},
    [ENGINE_CGROUP] = {"engine-cgroup", ""},     /* Reads the counters of the container's group. */
    [POD_CGROUP] = {"pod-cgroup", ""},           /* The same, where `outside` is in that container too. */

    /* broker: how it answers trapped calls. With no option, it passes every file call on. */
    [ENFORCE] = {"enforce", ""},                 /* Opens what the table allows and no Landlock rule does. */
    [GUARD_METADATA] = {"guard-metadata", ""},   /* Makes every change of mode, owner, times and attributes. */
    [OPEN_ALL_READS] = {"open-all-reads", ""},   /* Passes no read on, as a Landlock rule covers a hidden path. */
    [OWN_TERMINALS] = {"own-terminals", ""},     /* Opens the pseudo-terminals that the launch made. */
    [HOLD_SOCKETS] = {"hold-sockets", ""},       /* Makes the Unix sockets, and so needs no pidfd_getfd. */
    [LOOPBACK_ONLY] = {"loopback-only", ""},     /* Makes the IP sockets: see broker/loopback.c. */
    [SUPERVISOR_DECIDES] = {"supervisor-decides", ""}, /* A call fails if the JVM cannot be asked. */
    [REPORT_REFUSED] = {"report-refused", ""},
    [REPORT_ALL] = {"report-all", ""},
    /* The table. Each of these four holds for a real path and all beneath it, down to the next. */
    [PATH_HIDDEN] = {"hidden", "PATH"},
    [PATH_READABLE] = {"readable", "PATH"},
    [PATH_WRITABLE] = {"writable", "PATH"},      /* The command's own Landlock rules let it write. */
    [PATH_BROKERED] = {"brokered", "PATH"},      /* The broker writes for the command. */
    [PINNED] = {"pinned", "PATH"},               /* The name cannot be made, removed or replaced. */
    [SHARED] = {"shared", "PATH"},               /* The launch may also add names here, which go at its end. */
    [MASKED] = {"masked", "PATH"},               /* A mount hides the host's files, so a missing one is reported. */
    [STAND_IN] = {"stand-in", "PATH TEXT"},      /* Reading this hidden file gives the text. */
    [SPARES] = {"spares", "PATH"},               /* New programs can run here with no rule on the folder. */
    [WORKSPACE] = {"workspace", "PATH"},         /* The rules of broker/git_folders.c hold beneath it. */
    [DISCARDED] = {"discarded", "PATH"},         /* A refused change beneath it seems to succeed. */
    /* Each of these two starts a pattern, whose matches are at most hidden or readable. See broker/patterns.c. */
    [READ_PATTERN] = {"read-pattern", ""},
    [WRITE_PATTERN] = {"write-pattern", ""},
    [GLOB_MATCH] = {"match", "FOLDER/ GLOB TEXT"}, /* The last name of every match contains the text. */
    [GLOB_EXCEPT] = {"except", "FOLDER/ GLOB"},

    /* command */
    [UNDER_INIT] = {"under-init", ""},           /* In a container: passes on its init's signals. */
    [NEW_SESSION] = {"new-session", ""},         /* Detaches the command from the terminal. */
    [NUMBER] = {"number", "#NUMBER"},            /* In a session: what the reports call this command. */
    [DIRECTORY] = {"directory", "PATH"},         /* The working directory. */
    [ENV] = {"env", "NAME=VALUE"},               /* Sets a variable. */
    [INHERIT] = {"inherit", "NAME"},             /* Copies a variable from the wrapper. */
    [KEEP_ENV] = {"keep-env", ""},               /* Copies all others that the launcher has. */
    [SERVE] = {"serve", ""},                     /* In place of `exec`: runs a session's command server. */
    [EXEC] = {"exec", "PROGRAM"},                /* The rest of the script is its arguments. */
};

static const struct {
  const char *name;
  enum verb first;
} SECTIONS[] = {{"descriptors", CONTROL}, {"mount", MAKE_FOLDER},  {"verify", BOUND},
                {"restrict", RELAY},      {"broker", ENFORCE},     {"command", UNDER_INIT},
                {NULL, VERBS}};

char *read_file(int fd, size_t *size) {
  struct stat file;
  if (fstat(fd, &file) < 0) fail("cannot examine", "the script");
  *size = (size_t)file.st_size;
  char *text = allocate_for_good(*size + 1);
  for (size_t done = 0; done < *size;) {
    ssize_t got = pread(fd, text + done, *size - done, (off_t)done);
    if (got <= 0) fail("cannot read", "the script");
    done += (size_t)got;
  }
  return text;
}

/* Returns the text's words, followed by NULL. */
static char **split_words(char *text, size_t size, size_t *count) {
  if (size == 0 || text[size - 1] != '\0') refuse("malformed script", "it is cut short");
  for (size_t i = 0; i < size; i++) *count += text[i] == '\0';
  char **words = allocate_for_good((*count + 1) * sizeof *words);
  for (size_t i = 0; i < *count; i++, text += strlen(text) + 1) words[i] = text;
  return words;
}

static const char *take_word(char ***next) {
  if (!**next) refuse("malformed script", "a word is missing");
  return *(*next)++;
}

static struct directive take_directive(char ***next, int section) {
  const char *name = take_word(next);
  struct directive directive = {SECTIONS[section].first, *next};
  while (*name != *GRAMMAR[directive.verb].name || !is(name, GRAMMAR[directive.verb].name))
    if (++directive.verb == SECTIONS[section + 1].first) refuse("unknown directive in this section", name);
  for (const char *form = GRAMMAR[directive.verb].operands; *form; form += strspn(form, " ")) {
    const char *operand = take_word(next);
    uint64_t value = *form == '#' || *form == '*' ? number(operand) : 0;
    while (*form == '*' && value-- > 0) take_word(next);
    form += strcspn(form, " ");
  }
  return directive;
}

/* The route decides which process runs each check. A check that none would run must not pass. */
static void refuse_idle_checks(char **const *given) {
  bool host_mounts = given[VIA_INHERITANCE] || given[VIA_CHANNEL];
  bool covers = given[COVERED] || given[COVERED_IF_PRESENT];
  if ((given[BOUND] && !host_mounts) || (given[SAME] && !given[VIA_SOCKET]) ||
      (covers && !host_mounts && !given[VIA_SOCKET]))
    refuse("malformed script", "a check does not suit the route");
}

struct script parse_script(char *text, size_t size) {
  size_t words = 0;
  char **next = split_words(text, size, &words);
  struct script script = {.directives = allocate_for_good(words * sizeof *script.directives)};
  for (int section = -1; !script.given[EXEC];) {
    const char *following = SECTIONS[section + 1].name;
    if (*next && following && is(*next, following)) {
      section++;
      next++;
      continue;
    }
    if (section < 0) refuse("malformed script", "it does not start with its descriptors");
    struct directive directive = take_directive(&next, section);
    if (directive.verb == SERVE) {
      if (!script.given[SESSION]) refuse("malformed script", "it names no socket to serve");
      script.given[SERVE] = directive.operands;
      directive.verb = EXEC;
    }
    script.directives[script.count++] = directive;
    script.given[directive.verb] = directive.operands;
  }
  refuse_idle_checks(script.given);
  return script;
}

struct script read_script(int fd) {
  size_t size;
  char *text = read_file(fd, &size);
  return parse_script(text, size);
}
