/* Starts the broker, takes the listener from the first command, and hands each call to its handler. */
#include "broker.h"

#include <semaphore.h>

static const unsigned long SET_LISTENER_FLAGS = 0x40082104;
enum { WAKE_ON_THIS_CORE = 1, SOCK_DIAG = 4, GET_PEER_TERMINAL = 0x5441, STACK = 8 << 20, TICK_MILLIS = 10 };
enum { ROOM_FOR_DESCRIPTORS = 1023, BUSY_MICROS = 200 };

/* Held by the thread that may use the broker's state. The broker starts with it, and lets go while it waits. */
static sem_t turn;
static int from_command = -1;

static void take_turn(void) {
  while (sem_wait(&turn) < 0) continue;
}

static void rewrite(struct call *call, int number, const uint64_t arguments[static 5]) {
  call->number = number;
  memcpy(call->arguments, arguments, 5 * sizeof *arguments);
}

/* Turns an older form of a file call into the newest. */
static void modernize(struct call *call) {
#define AS(number, ...) rewrite(call, number, (const uint64_t[5]){__VA_ARGS__}); break
  const uint64_t *a = call->arguments, here = (uint64_t)AT_FDCWD;
  switch (call->number) {
  case SYS_execve: AS(SYS_execveat, here, a[0]);
  case SYS_renameat: AS(SYS_renameat2, a[0], a[1], a[2], a[3]);
#ifdef SYS_open
  case SYS_open: AS(SYS_openat, here, a[0], a[1], a[2]);
  case SYS_creat: AS(SYS_openat, here, a[0], O_CREAT | O_WRONLY | O_TRUNC, a[1]);
  case SYS_mkdir: AS(SYS_mkdirat, here, a[0], a[1]);
  case SYS_mknod: AS(SYS_mknodat, here, a[0], a[1], a[2]);
  case SYS_symlink: AS(SYS_symlinkat, a[0], here, a[1]);
  case SYS_unlink: AS(SYS_unlinkat, here, a[0]);
  case SYS_rmdir: AS(SYS_unlinkat, here, a[0], AT_REMOVEDIR);
  case SYS_link: AS(SYS_linkat, here, a[0], here, a[1]);
  case SYS_rename: AS(SYS_renameat2, here, a[0], here, a[1]);
#endif
  }
}

static long handle(struct call *call) {
  const uint64_t *a = call->arguments;
  long result;
  if (options[LOOPBACK_ONLY]) return call->number == SYS_socket ? make_loopback_socket(call) : fail_remote_connect(call);
  modernize(call);
  switch (call->number) {
  case SYS_openat: return open_file(call);
  case CALL_OPENAT2: return (int)a[0] == SEND_REPORTS ? send_reports(true), -EBADF : open_with_how(call);
  case SYS_execveat: return execute_file(call, (int)a[0], a[1], (int)a[4]);
  case SYS_mkdirat: case SYS_mknodat: case SYS_symlinkat: return make_name(call);
  case SYS_unlinkat: return remove_name(call);
  case SYS_linkat: return link_name(call);
  case SYS_renameat2: return rename_name(call);
  case SYS_ioctl: return (int)a[1] == GET_PEER_TERMINAL ? open_peer_terminal(call) : -ENOSYS;
  case SYS_socket: return (int)a[0] == AF_UNIX ? make_unix_socket(call) : ask_supervisor(call);
  case SYS_bind: case SYS_connect: case SYS_listen: return use_socket(call);
  case SYS_sendto: case SYS_sendmsg: case SYS_sendmmsg: case SYS_write: case SYS_writev: return use_socket(call);
  default: return change_metadata(call, &result) ? result : ask_supervisor(call);
  }
}

static void settle(struct call *call) {
  forget_status();
  leave_processor(call->thread);
  judge_written_files();
  current_call = call;
  long result = handle(call);
  recheck_new_git_folder();
  current_call = NULL;
  if (!postpone(call)) answer(call, result);
}

/*
 * Sends the supervisor the error from making the listener. If that is 0, it also sends the listener,
 * the socket for calls, the pipe for reports, and a socket that lists this network namespace's sockets.
 */
static void greet_supervisor(int32_t error, int table) {
  int pair[2] = {-1, -1}, ends[2] = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) < 0 ||
      pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
    error = errno;
  int fds[] = {listener, pair[1], ends[0], table};
  send_with_fds(SUPERVISOR_FD, &error, sizeof error, fds, error ? 0 : table < 0 ? 3 : 4);
  supervisor_calls = pair[0];
  reports = ends[1];
  close(pair[1]);
  close(ends[0]);
  close(table);
}

static void prepare(const struct script *script) {
  read_table(script);
  for (struct node *node = &root_node; node; node = node->next) {
    struct stat folder;
    if (node->shared) add_shared_folder(node->path);
    if (node->masked && stat(node->path, &folder) == 0) node->masked_device = folder.st_dev;
  }
  watch_host();
  /* The command sends a byte as soon as it has been forked. Its own restrictions take a while more. */
  if (read(from_command, &(char){0}, 1) != 1) return;
  restrict_launcher();
  watch_read_rules();
}

static void *serve(void *script) {
  int table = options[SUPERVISOR] ? socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, SOCK_DIAG) : -1;
  prepare(script);
  struct fd_message received = receive_fds_or_none(from_command);
  listener = received.count > 0 ? received.fds[0] : -1;
  if (options[SUPERVISOR]) greet_supervisor(listener < 0 ? received.numbers[0] : 0, table);
  if (listener < 0) return sem_post(&turn), NULL;
  /* It only saves time, and needs Linux 6.6. */
  syscall(SYS_ioctl, listener, SET_LISTENER_FLAGS, WAKE_ON_THIS_CORE);
  for (long tended = now_millis();;) {
    struct pollfd event = {listener, POLLIN, 0};
    struct call call;
    bool has_chores = has_unsent_reports() || has_waiting_fifos() || has_recent_files() || has_unjudged_files();
    sem_post(&turn);
    bool received = (!has_chores || (poll(&event, 1, TICK_MILLIS) > 0 && event.revents == POLLIN)) && receive_call(&call);
    /* The listener hangs up once the last process has been reaped. */
    if (!received && poll(&event, 1, 0) > 0 && !(event.revents & POLLIN)) return NULL;
    take_turn();
    if (received) settle(&call);
    if (now_millis() - tended < TICK_MILLIS) continue;
    tended = now_millis();
    leave_processor(0);
    send_reports(false);
    tend_fifos();
    judge_written_files();
    while (take_postponed(&call)) settle(&call);
  }
}

/* Call it once the capabilities are dropped and the launcher is confined, because each thread has its own. */
void broker_start(const struct script *script) {
  int pair[2];
  pthread_t thread;
  options = script->given;
  if (!options[SECCOMP_SUPERVISED]) return;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0) fail("cannot start", "the broker");
  from_command = pair[0];
  listener_link = pair[1];
  own_descriptors = private_fd(open("/proc/self/fd", O_PATH), "/proc/self/fd");
  started_at = now_millis();
  /* Once there are two threads, each growth of the table of descriptors stops for some milliseconds. */
  close(fcntl(from_command, F_DUPFD, ROOM_FOR_DESCRIPTORS));
  sem_init(&turn, 0, 0);
  if (!start_thread(&thread, STACK, serve, (void *)script)) fail("cannot start", "the broker");
}

/* Call it on SIGIO, which tells of a change on the host, so that none is missed while no call comes. */
void broker_follow_host(void) {
  /* The broker may be waiting for a paused JVM, and signals must still reach the command. The SIGIO stays. */
  if (sem_trywait(&turn) < 0) return (void)usleep(BUSY_MICROS);
  follow_host_changes();
  sem_post(&turn);
}

/* Call it once the command's tree has been reaped. */
void broker_finish(void) {
  if (from_command < 0) return;
  close(listener_link);
  take_turn();
  judge_written_files();
  remove_own_names();
  send_reports(true);
}

/* Holds the broker between two calls, for broker_made and broker_note_removed. False if it stays busy. */
bool broker_pause(void) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += TICK_MILLIS * 1000000;
  until = (struct timespec){until.tv_sec + until.tv_nsec / 1000000000, until.tv_nsec % 1000000000};
  return sem_timedwait(&turn, &until) == 0;
}

bool broker_made(int file) { return is_own(file); }

void broker_note_removed(int file) { note_removed(file); }

void broker_resume(void) { sem_post(&turn); }
