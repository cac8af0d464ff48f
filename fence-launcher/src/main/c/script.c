/*
 * The launcher's input language, and its only parser. `examples/fence plan` prints a script.
 *
 * A script is a list of words that each end in a zero byte, so nothing is quoted. It has five
 * sections, always in this order. Each is its name and then its directives, and a directive is a
 * verb and its operands. If the script is malformed or a step fails, the command does not start.
 *
 * descriptors: what `outside` opens, and how that reaches `inside` through the wrapper.
 *   control PATH       Connects to the JVM. See Wrapping.Builder.controlSocket for the protocol.
 *   lock PATH          Locks the sandbox's owner file for as long as the launch runs.
 *   proxy PATH         Opens the proxy's socket file as PROXY_FD.
 *   supervisor PATH    Connects to the supervisor, if it is listening.
 *   wrapper-file PATH  Opens a file as WRAPPER_FILE_FD for the wrapper to read, and deletes it.
 *   terminal           The command shares the spawner's terminal.
 *   via-inheritance    The wrapper passes its descriptors on, as bwrap does.
 *   via-channel        The wrapper passes on only the standard streams, as srt does.
 *   via-socket PATH    The wrapper is a container engine's client. The container sees this socket.
 *                      With none of these three, there is no wrapper and there are no mounts.
 *
 * mount: what the wrapper has no option for. `inside` does it, or with via-channel the guard.
 *   make-folder PATH, make-link TEXT PATH   Makes a folder or a symlink, and its parents.
 *   bind SOURCE PATH   Mounts one file on another.
 *   pin-link PATH      Mounts a symlink on itself, so that it cannot be replaced.
 *   read-only PATH     Makes a mount read-only. A device stays usable.
 *   seal PATH          The same for any path, if it exists. Needs Linux 5.12.
 *   hide PATH          Mounts something unreadable on the path, if it exists. Needs Linux 5.12.
 *
 * verify: what must be true of the mounts. The first two are checked before the command starts.
 *   bound PATH         The path is a mount of the host's file of that name, with no symlink.
 *   same PATH SOURCE   With via-socket: the path is the host's SOURCE, which has no symlink.
 *   covered PATH HOW   The path stays a mount point. If the mount goes, the guard makes it again,
 *                      as `hidden` or `read-only`. A container's launch is ended instead.
 *   covered-if-present PATH HOW   The same, but the path may be absent.
 *
 * restrict: the rest of the boundary. Rights are Landlock's bit masks, in decimal.
 *   relay ADDRESS PORT TARGET GREETING   Listens, and carries up to 4,096 connections to a Unix
 *                      socket or a loopback port. relay-if-possible allows for a missing IPv6.
 *   landlock FILES NETWORK SCOPES        Starts a rule set that handles these rights.
 *   allow PATH RIGHTS  Adds a rule. allow-if-present allows for a missing path.
 *   allow-entries PATH ON_FOLDERS ON_FILES COUNT NAME...   Adds a rule for each entry of a folder,
 *                      except its symlinks and the names.
 *   allow-streams READ WRITE             Adds a rule for each standard stream, as it is open.
 *   seccomp HEX        A BPF program.
 *   seccomp-supervised HEX   A program whose listener goes to the supervisor. If that fails, the
 *                      plain program is used, and if there is none the launch fails.
 *   monitor            Keeps the capabilities, because nothing may be blocked.
 *
 * command:
 *   under-init         Passes on signals from a container's init; the engine reports the end.
 *   new-session, directory PATH, env NAME=VALUE   The command's session, directory and variables.
 *   inherit NAME       Gives the command the wrapper's value of a variable.
 *   keep-env           Gives it the launcher's own variables, unless the script sets that name.
 *   exec WORD...       The command, which takes the rest of the script.
 */
#include "launcher.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
  const char *name;
  enum verb first;
} SECTIONS[] = {{"descriptors", CONTROL}, {"mount", MAKE_FOLDER},  {"verify", BOUND},
                {"restrict", RELAY},      {"command", UNDER_INIT}, {NULL, VERBS}};

/* The operands are `w` for a word, `n` for a number, and `c` for a count and that many words. */
static const struct {
  const char *name, *operands;
} GRAMMAR[VERBS] = {
    [CONTROL] = {"control", "w"},
    [LOCK] = {"lock", "w"},
    [PROXY] = {"proxy", "w"},
    [SUPERVISOR] = {"supervisor", "w"},
    [WRAPPER_FILE] = {"wrapper-file", "w"},
    [TERMINAL] = {"terminal", ""},
    [VIA_INHERITANCE] = {"via-inheritance", ""},
    [VIA_CHANNEL] = {"via-channel", ""},
    [VIA_SOCKET] = {"via-socket", "w"},
    [MAKE_FOLDER] = {"make-folder", "w"},
    [MAKE_LINK] = {"make-link", "ww"},
    [BIND] = {"bind", "ww"},
    [PIN_LINK] = {"pin-link", "w"},
    [READ_ONLY] = {"read-only", "w"},
    [SEAL] = {"seal", "w"},
    [HIDE] = {"hide", "w"},
    [BOUND] = {"bound", "w"},
    [SAME] = {"same", "ww"},
    [COVERED] = {"covered", "ww"},
    [COVERED_IF_PRESENT] = {"covered-if-present", "ww"},
    [RELAY] = {"relay", "wnww"},
    [RELAY_IF_POSSIBLE] = {"relay-if-possible", "wnww"},
    [LANDLOCK] = {"landlock", "nnn"},
    [ALLOW] = {"allow", "wn"},
    [ALLOW_IF_PRESENT] = {"allow-if-present", "wn"},
    [ALLOW_ENTRIES] = {"allow-entries", "wnnc"},
    [ALLOW_STREAMS] = {"allow-streams", "nn"},
    [SECCOMP] = {"seccomp", "w"},
    [SECCOMP_SUPERVISED] = {"seccomp-supervised", "w"},
    [MONITOR] = {"monitor", ""},
    [UNDER_INIT] = {"under-init", ""},
    [NEW_SESSION] = {"new-session", ""},
    [DIRECTORY] = {"directory", "w"},
    [ENV] = {"env", "w"},
    [INHERIT] = {"inherit", "w"},
    [KEEP_ENV] = {"keep-env", ""},
    [EXEC] = {"exec", "w"},
};

/* Returns the file's words, followed by NULL. */
static char **read_words(int fd, size_t *count) {
  struct stat file;
  if (fstat(fd, &file) < 0) fail("cannot examine", "the script");
  size_t size = (size_t)file.st_size;
  char *text = allocate(size + 1);
  for (size_t done = 0; done < size;) {
    ssize_t got = pread(fd, text + done, size - done, (off_t)done);
    if (got <= 0) fail("cannot read", "the script");
    done += (size_t)got;
  }
  if (size == 0 || text[size - 1] != '\0') refuse("malformed script", "it is cut short");
  for (size_t i = 0; i < size; i++) *count += text[i] == '\0';
  char **words = allocate((*count + 1) * sizeof *words);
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
  while (!is(name, GRAMMAR[directive.verb].name))
    if (++directive.verb == SECTIONS[section + 1].first) refuse("unknown directive in this section", name);
  for (const char *type = GRAMMAR[directive.verb].operands; *type; type++) {
    const char *operand = take_word(next);
    uint64_t value = *type == 'w' ? 0 : number(operand);
    while (*type == 'c' && value-- > 0) take_word(next);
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

struct script read_script(int fd) {
  size_t words = 0;
  char **next = read_words(fd, &words);
  struct script script = {.directives = allocate(words * sizeof *script.directives)};
  for (int section = -1; !script.given[EXEC];) {
    const char *following = SECTIONS[section + 1].name;
    if (*next && following && is(*next, following)) {
      section++;
      next++;
      continue;
    }
    if (section < 0) refuse("malformed script", "it does not start with its descriptors");
    struct directive directive = take_directive(&next, section);
    script.directives[script.count++] = directive;
    script.given[directive.verb] = directive.operands;
  }
  refuse_idle_checks(script.given);
  return script;
}
