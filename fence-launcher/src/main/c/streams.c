/*
 * A standard stream that is a file lies on the host's own mount, where no read-only view applies.
 * Through it the command could change that file's mode, times and attributes, or reopen it with more
 * access. So the command gets a pipe, and `outside` copies between the two.
 */
#include "launcher.h"

int command_streams[STREAMS] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};

/* Our end of each stream's pipe. */
static int ours[STREAMS] = {-1, -1, -1};
static off_t input_offset;
static bool lost;
static char buffer[1 << 16];

void check_streams(void) {
  for (int fd = 0; fd <= STDERR_FILENO; fd++) {
    struct stat stream;
    if (fstat(fd, &stream) < 0) {
      if (open("/dev/null", O_RDWR) != fd) fail("cannot open", "/dev/null");
    } else if (S_ISDIR(stream.st_mode)) {
      /* Paths below it would be looked up among the host's mounts, not the boundary's. */
      refuse("a standard stream is a folder", "give a file, a pipe or a terminal");
    }
  }
}

void pipe_file_streams(void) {
  struct stat files[STREAMS];
  for (int fd = 0; fd < STREAMS; fd++) {
    int ends[2], their_end = fd == STDIN_FILENO ? 0 : 1;
    if (fstat(fd, &files[fd]) < 0) fail("cannot examine", "a standard stream");
    if (!S_ISREG(files[fd].st_mode)) continue;
    /* One pipe for one file, so that output and errors stay in order. */
    if (fd == STDERR_FILENO && files[1].st_dev == files[2].st_dev && files[1].st_ino == files[2].st_ino) {
      command_streams[fd] = command_streams[STDOUT_FILENO];
      continue;
    }
    if (pipe(ends) < 0) fail("cannot make", "a pipe");
    command_streams[fd] = private_fd(ends[their_end], "a pipe");
    ours[fd] = private_fd(ends[1 - their_end], "a pipe");
    if (fcntl(ours[fd], F_SETFL, O_NONBLOCK) < 0) fail("cannot set up", "a pipe");
    if (fd == STDIN_FILENO) input_offset = lseek(fd, 0, SEEK_CUR);
  }
}

struct pollfd stream_event(int fd) { return (struct pollfd){ours[fd], fd == STDIN_FILENO ? POLLOUT : POLLIN, 0}; }

/* Closing our end gives the command the end of its input, or a broken pipe. */
static bool end_stream(int fd, const char *loss) {
  if (loss) dprintf(STDERR_FILENO, "fence-launcher: cannot %s: %s\n", loss, strerror(errno));
  lost |= loss != NULL;
  close(ours[fd]);
  ours[fd] = -1;
  return false;
}

/* Copies some bytes. False if there were none to copy. */
bool copy_stream(int fd) {
  if (ours[fd] < 0) return false;
  if (fd == STDIN_FILENO) {
    ssize_t count = pread(fd, buffer, sizeof buffer, input_offset);
    if (count <= 0) return end_stream(fd, count < 0 ? "read the command's input" : NULL);
    count = write(ours[fd], buffer, (size_t)count);
    if (count > 0) input_offset += count;
    return count > 0;
  }
  ssize_t count = read(ours[fd], buffer, sizeof buffer);
  return count > 0 && (write_all(fd, buffer, (size_t)count) || end_stream(fd, "write the command's output"));
}

/* Call it once the tree has ended. False if some input or output was lost. */
bool finish_streams(void) {
  /* Copies only what has been written so far: a container can outlive us, and go on writing. */
  for (int fd = STDOUT_FILENO, left; fd < STREAMS; fd++)
    if (ours[fd] >= 0 && ioctl(ours[fd], FIONREAD, &left) == 0)
      while (left > 0 && copy_stream(fd)) left -= (int)sizeof buffer;
  /* What the command did not read is left for the next reader, as in a shell's `while read` loop. */
  int input = command_streams[STDIN_FILENO], unread;
  if (input != STDIN_FILENO && ioctl(input, FIONREAD, &unread) == 0)
    lseek(STDIN_FILENO, input_offset - unread, SEEK_SET);
  return !lost;
}
