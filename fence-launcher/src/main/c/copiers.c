/*
 * Copies a session's command's streams, on a thread each. The command gets pipes of its own, or a new
 * terminal, so that the spawner's streams can end with the command: what its background processes
 * write after that is dropped, where a closed pipe would kill them.
 */
#include "launcher.h"

enum { BUFFER = 64 << 10, STACK = 256 << 10, ROOM_FOR_THE_REST = 512 << 10, MOST_IN_TERMINAL = 128 << 10 };

static struct copier {
  int from, to;
  bool is_input;
  /* For input from a file: the command's end of the pipe, to see what it has left unread. Otherwise -1. */
  int unread;
} copiers[STREAMS + 1];
static int count;

/* The first is closed when the command has ended. The second hangs up when all of its output is out. */
static int command_ended[2], output_done[2];
static _Atomic int outputs_left;
_Atomic bool output_was_lost;

static void make_pipe(int ends[2]) {
  if (pipe(ends) < 0) fail("cannot make", "a pipe");
  for (int i = 0; i < 2; i++) ends[i] = private_fd(ends[i], "a pipe");
}

void add_copier(int from, int to, bool is_input) {
  copiers[count++] = (struct copier){from, to, is_input, -1};
  outputs_left += !is_input;
}

/* Puts a pipe in place of the stream. A terminal stays, and so does input that is a pipe already. */
void pipe_stream(int fd) {
  struct stat given;
  int ends[2];
  bool is_input = fd == STDIN_FILENO;
  if (fstat(fd, &given) < 0) fail("cannot examine", "a standard stream");
  if ((is_input && S_ISFIFO(given.st_mode)) || (S_ISCHR(given.st_mode) && isatty(fd))) return;
  make_pipe(ends);
  int spawners = private_fd(fd, "a standard stream");
  add_copier(is_input ? spawners : ends[0], is_input ? ends[1] : spawners, is_input);
  if (dup2(ends[!is_input], fd) < 0) fail("cannot set up", "a pipe");
  if (is_input && S_ISREG(given.st_mode)) {
    copiers[count - 1].unread = ends[0];
    outputs_left++;
  } else {
    close(ends[!is_input]);
  }
}

/* Returns how many bytes it copied: 0 at the end of the source, and -1 if they could not be written. */
static ssize_t copy_some(const struct copier *copier) {
  char buffer[BUFFER];
  ssize_t got = read(copier->from, buffer, sizeof buffer);
  if (got <= 0) return 0;
  if (write_all(copier->to, buffer, (size_t)got)) return got;
  if (!copier->is_input && errno != EPIPE && errno != ECONNRESET && errno != EIO) output_was_lost = true;
  return -1;
}

/* Copies what the command wrote, and no more: a background process may write for ever. */
static bool copy_the_rest(const struct copier *copier) {
  int left = MOST_IN_TERMINAL;
  if (!isatty(copier->from)) ioctl(copier->from, FIONREAD, &left);
  for (ssize_t copied; left > 0 && poll(&(struct pollfd){copier->from, POLLIN, 0}, 1, 0) > 0; left -= (int)copied)
    if ((copied = copy_some(copier)) <= 0) return copied == 0;
  return true;
}

/* What the command does not read is left for the next reader, as in a shell's `while read` loop. */
static void *copy_file(void *argument) {
  const struct copier *copier = argument;
  struct pollfd events[] = {{copier->to, POLLOUT, 0}, {command_ended[0], POLLIN, 0}};
  off_t offset = lseek(copier->from, 0, SEEK_CUR);
  char buffer[BUFFER];
  int unread = 0;
  fcntl(copier->to, F_SETFL, O_NONBLOCK);
  for (ssize_t moved; poll(events, 2, -1) > 0 && !events[1].revents; offset += moved > 0 ? moved : 0) {
    if ((moved = pread(copier->from, buffer, sizeof buffer, offset)) <= 0) break;
    moved = write(copier->to, buffer, (size_t)moved);
  }
  close(copier->to);
  poll(&events[1], 1, -1);
  ioctl(copier->unread, FIONREAD, &unread);
  lseek(copier->from, offset - unread, SEEK_SET);
  if (--outputs_left == 0) close(output_done[1]);
  return NULL;
}

static void *copy(void *argument) {
  const struct copier *copier = argument;
  struct pollfd events[] = {{copier->from, POLLIN, 0}, {command_ended[0], POLLIN, 0}};
  bool open = true;
  while (open && poll(events, 2, -1) > 0 && !events[1].revents) open = copy_some(copier) > 0;
  if (open && !copier->is_input) open = copy_the_rest(copier);
  close(copier->to);
  if (!copier->is_input && --outputs_left == 0) close(output_done[1]);
  for (char dropped[BUFFER]; open && !copier->is_input;) open = read(copier->from, dropped, sizeof dropped) > 0;
  close(copier->from);
  return NULL;
}

/* Call it after the command has been forked. Returns a descriptor that hangs up once the output is out. */
int start_copiers(void) {
  pthread_t thread;
  make_pipe(command_ended);
  make_pipe(output_done);
  if (outputs_left == 0) close(output_done[1]);
  for (int i = 0; i < count; i++)
    if (!start_thread(&thread, STACK, copiers[i].unread < 0 ? copy : copy_file, &copiers[i]))
      fail("cannot copy", "a standard stream");
  return output_done[0];
}

void end_copiers(void) { close(command_ended[1]); }

/* For a reader that has stalled: with room for the rest, it loses nothing when the command is stopped. */
void enlarge_outputs(void) {
  for (int i = 0; i < count; i++)
    if (!copiers[i].is_input && fcntl(copiers[i].to, F_SETPIPE_SZ, ROOM_FOR_THE_REST) < 0)
      setsockopt(copiers[i].to, SOL_SOCKET, SO_SNDBUF, &(int){ROOM_FOR_THE_REST}, sizeof(int));
}
