/* Reads the options of `watch`, and opens what they name. */
#include "launcher.h"

#include <fcntl.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

static int connect_to(const char *path, bool required) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (strlen(path) >= sizeof address.sun_path) refuse("path too long", path);
  strcpy(address.sun_path, path);
  int fd = private_fd(socket(AF_UNIX, SOCK_STREAM, 0), path);
  if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0 && required)
    fail("the launch is closed or was already spawned; cannot reach", path);
  return fd;
}

/* Tells a reaper in another JVM that this tree may still run. The lock follows the descriptor. */
static int hold_lock(const char *path) {
  struct flock second_byte = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = 1, .l_len = 1};
  int fd = private_fd(open(path, O_RDONLY), path);
  if (fcntl(fd, F_OFD_SETLK, &second_byte) < 0) fail("cannot lock", path);
  return fd;
}

static int take(const char *path) {
  int fd = private_fd(open(path, O_RDONLY), path);
  /* The script holds the child's secrets, which need not stay on disk. */
  if (unlink(path) < 0) fail("cannot remove", path);
  return fd;
}

/*
 * Each option that names a file passes the wrapper a descriptor, from FIRST_PASSED_FD on. The
 * control socket and the lock are among them, so that both last as long as `run` if we are killed.
 */
struct options parse_options(struct words *words) {
  struct options options = {.control = -1, .lock = -1, .guarded = -1, .fittings = -1};
  for (const char *option; !is(option = word(words), "--");) {
    if (is(option, "--terminal")) {
      options.terminal = true;
      continue;
    }
    if (is(option, "--pass-files")) {
      options.pass_files = true;
      continue;
    }
    const char *path = word(words);
    if (is(option, "--fittings")) {
      options.fittings = take(path);
      continue;
    }
    int fd;
    if (is(option, "--control")) fd = options.control = connect_to(path, true);
    else if (is(option, "--try-connect")) fd = connect_to(path, false);
    else if (is(option, "--lock")) fd = options.lock = hold_lock(path);
    else if (is(option, "--take")) fd = take(path);
    else if (is(option, "--script")) fd = options.guarded = take(path);
    else if (is(option, "--refer")) fd = private_fd(open(path, O_PATH), path);
    else refuse("unknown option", option);
    if (options.passed_count == FIRST_PRIVATE_FD - FIRST_PASSED_FD) refuse("too many", option);
    options.passed[options.passed_count++] = fd;
  }
  options.wrapper = words->next;
  if (options.control < 0 || !*options.wrapper) refuse("usage", "watch --control SOCKET -- WRAPPER");
  return options;
}
