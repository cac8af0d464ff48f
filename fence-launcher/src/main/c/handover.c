/*
 * For a wrapper that passes on only the three standard streams and gives `run` no capability, as
 * srt does. `watch` hands the descriptors down the channel, past the wrapper. `receive` takes them,
 * shows its mounts to the guard, and becomes `run` once the guard has fitted those out.
 */
#include "launcher.h"

#include <fcntl.h>
#include <unistd.h>

/* The meeting's far end has no number of its own inside, so it takes the channel's in the parcel. */
enum { MEETING = CHANNEL_FD };

/* Returns the guard's end of a socket to `receive`. */
int hand_down(int channel, const struct options *options) {
  int meeting[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, meeting) < 0) fail("cannot make", "a socket pair");
  struct parcel parcel = {0};
  add_to_parcel(&parcel, STDIN_FILENO, command_streams[STDIN_FILENO]);
  add_to_parcel(&parcel, STDOUT_FILENO, command_streams[STDOUT_FILENO]);
  add_to_parcel(&parcel, MEETING, meeting[1]);
  add_to_parcel(&parcel, SAVED_STDERR_FD, command_streams[STDERR_FILENO]);
  for (int i = 0; i < options->passed_count; i++)
    add_to_parcel(&parcel, (uint64_t)(FIRST_PASSED_FD + i), options->passed[i]);
  send_parcel(channel, &parcel);
  close(meeting[1]);
  return private_fd(meeting[0], "a socket");
}

int receive(struct words *arguments) {
  close_from(SAVED_STDERR_FD);
  struct parcel parcel = receive_parcel(CHANNEL_FD), view = {0};
  add_to_parcel(&view, 0, private_fd(open("/proc/self/mountinfo", O_RDONLY), "/proc/self/mountinfo"));
  add_to_parcel(&view, 0, private_fd(open("/proc/self/ns/mnt", O_RDONLY), "/proc/self/ns/mnt"));
  for (int i = 0; i < parcel.count; i++) {
    int wanted = parcel.numbers[i], fd = parcel.fds[i];
    char go;
    if (wanted == MEETING) {
      send_parcel(fd, &view);
      /* The guard has said why. */
      if (read(fd, &go, 1) != 1) return EXIT_LAUNCHER;
    } else if (dup2(fd, wanted) < 0) {
      fail("cannot take", "a descriptor");
    }
    close(fd);
  }
  close(view.fds[0]);
  close(view.fds[1]);
  reports_status = true;
  return run(arguments);
}
