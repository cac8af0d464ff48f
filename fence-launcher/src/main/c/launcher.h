/*
 * The launcher holds no policy. It carries out a script that the JVM wrote: words that each end in
 * a zero byte, read as a directive and then its operands. docs/architecture.md lists them.
 */
#ifndef LAUNCHER_H
#define LAUNCHER_H

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>

/* The status for a failure of the launcher itself, as env(1) and timeout(1) have it. */
enum { EXIT_LAUNCHER = 125 };

/*
 * Between `watch` and `run`, standard error is a socket. Diagnostics travel up it, and a zero byte
 * at the command's start; signal numbers travel down. The command's standard error waits on 3.
 */
enum { CHANNEL_FD = 2, SAVED_STDERR_FD = 3, FIRST_PASSED_FD = 4, FIRST_PRIVATE_FD = 16 };

/* musl ships no kernel headers. Calls from 424 on have one number on every architecture. */
enum {
  CALL_PIDFD_SEND_SIGNAL = 424,
  CALL_OPEN_TREE = 428,
  CALL_MOVE_MOUNT = 429,
  CALL_FSOPEN = 430,
  CALL_FSCONFIG = 431,
  CALL_FSMOUNT = 432,
  CALL_PIDFD_OPEN = 434,
  CALL_CLOSE_RANGE = 436,
  CALL_OPENAT2 = 437,
  CALL_MOUNT_SETATTR = 442,
  CALL_CREATE_RULESET = 444,
  CALL_ADD_RULE = 445,
  CALL_RESTRICT = 446,
};

/* Words that are read one at a time, from a script or from argv. */
struct words {
  char **next;
};

/*
 * As a job, the command has a foreground process group of its own, since its spawner's has no name
 * in a PID namespace. These carry Ctrl-Z out to `watch`, and `fg` back in.
 */
#define JOB_VARIABLE "FENCE_JOB"
enum { JOB_STOPPED = 1, JOB_TO_FOREGROUND = 127 };

/* What `watch` was asked to do. */
struct options {
  int control;
  int guarded;
  int fittings;
  int lock;
  bool terminal;
  bool job;
  bool pass_files;
  int passed[FIRST_PRIVATE_FD - FIRST_PASSED_FD];
  int passed_count;
  char **wrapper;
};

/* Descriptors, each with the number that it is to have. */
struct parcel {
  int count;
  char numbers[FIRST_PRIVATE_FD];
  int fds[FIRST_PRIVATE_FD];
};

/* util.c */
const char *printable(const char *text);
_Noreturn void fail(const char *what, const char *subject);
_Noreturn void refuse(const char *what, const char *subject);
void *allocate(size_t size);
struct words read_script(int fd);
char *word(struct words *words);
uint64_t number(struct words *words);
bool is(const char *text, const char *expected);
bool write_all(int fd, const void *bytes, size_t length);
void close_from(int first);
int private_fd(int fd, const char *name);
int exit_code(int status);
int signal_reader(const sigset_t *signals);
socklen_t ip_address(struct words *words, struct sockaddr_storage *address);

/* tree.c */
pid_t signal_children(pid_t parent, int signal_number);
void end_tree(void);
bool has_ended(pid_t child, int *status);

/* streams.c: what the command gets as its three streams, by their numbers. */
enum { STREAMS = 3 };
extern int command_streams[STREAMS];
void pipe_file_streams(void);
struct pollfd stream_event(int fd);
bool copy_stream(int fd);
bool finish_streams(void);

/* options.c */
struct options parse_options(struct words *words);

/* guard.c */
_Noreturn void guard(int script, pid_t wrapper, int lifeline);
_Noreturn void fit_and_guard(const struct options *options, int meeting, int lifeline);
bool cover(int target, bool hide);

/* fittings.c */
void fit(struct words words);

/* parcel.c */
void add_to_parcel(struct parcel *parcel, uint64_t wanted, int fd);
void send_parcel(int link, struct parcel *parcel);
struct parcel receive_parcel(int link);

/* handover.c */
int hand_down(int channel, const struct options *options);

/* run.c: whether the command's status follows the second zero byte on the channel. */
extern bool reports_status;

/* mounts.c */
int refer(int folder, const char *path, uint64_t resolve);
bool is_mount_point(const char *path);
void expect_mount(int host_root, const char *path);
void pin_link(const char *path);
void make_read_only(const char *path);

/* restrict.c */
void drop_capabilities(void);
void seccomp_prepare(const char *hex);
void seccomp_prepare_supervised(int socket, const char *hex);
void restrict_self(void);

/* landlock.c */
int landlock_abi(void);
void landlock_begin(struct words *words);
void landlock_allow_path(struct words *words, bool required);
void landlock_allow_entries(struct words *words);
void landlock_allow_streams(struct words *words);
void landlock_apply(void);

/* relay.c */
void relay_listen(struct words *words, bool required);
void relay_start(int epoll);
void relay_handle(void *subject);
void relay_sweep(void);
void relay_drain(void);

/* The modes. */
int watch(struct words *arguments);
int run(struct words *arguments);
int receive(struct words *arguments);
int lend(struct words *arguments);
int borrow(struct words *arguments);
int alone(struct words *arguments);
int reach(struct words *arguments);
int dial(struct words *arguments);
int probe(void);

#endif
