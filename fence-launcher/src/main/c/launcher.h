/*
 * The launcher holds no policy: it carries out a script that the JVM wrote, which script.c
 * describes. Each file below calls only into the files that are listed before it.
 */
#ifndef LAUNCHER_H
#define LAUNCHER_H

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The first is for a failure of the launcher itself, as in env(1) and timeout(1). */
enum { EXIT_LAUNCHER = 125, EXIT_KILLED = 128 + SIGKILL };

/*
 * The descriptors of `inside`. Its standard error is the channel, a socket to `outside`. It sends
 * error messages there, one zero byte when the command starts and another when the command's tree
 * has ended. Between the two it sends lines of text, for the JVM and the watcher. It receives signal
 * numbers. LauncherScript.java knows PROXY_FD and WRAPPER_FILE_FD.
 */
enum { CHANNEL_FD = 2, COMMAND_STDERR_FD, SCRIPT_FD, CONTROL_FD, LOCK_FD, HOST_ROOT_FD };
enum { PROXY_FD = 8, SUPERVISOR_FD, WRAPPER_FILE_FD, GIT_FD, JOURNAL_FD, SESSION_FD, PORTS_FD, KILL_REQUESTS_FD };
enum { FIRST_PRIVATE_FD = 16 };

/*
 * If this variable is set, the command gets its own foreground process group: the spawner's group
 * has no id in a PID namespace. The two bytes report Ctrl-Z to `outside`, and `fg` to `inside`.
 */
#define JOB_VARIABLE "FENCE_JOB"
enum { JOB_STOPPED = 1, JOB_TO_FOREGROUND = 127 };

/* Sent in place of a signal's number: by the JVM to `outside`, and the others by `outside` to `inside`. */
enum { CATCH_UP = 126, FREE_FILES = 125, COUNTERS_READ = 124 };

/* The type of a file system that is kept in memory. */
enum { TMPFS = 0x01021994 };

/* No event tells of a denied path that the host creates, so the checks also run this often. */
enum { CHECK_INTERVAL_MILLIS = 100 };

/* musl ships no kernel headers. Calls from 424 on have the same number on every architecture. */
enum { CALL_PIDFD_SEND_SIGNAL = 424, CALL_PIDFD_OPEN = 434, CALL_CLOSE_RANGE = 436, CALL_OPENAT2 };

/* A shim calls openat2 on this descriptor to have the broker send all that it has to report. */
enum { SEND_REPORTS = -19 };

/* util.c */
struct identity {
  uint64_t device, inode;
  int64_t birth_seconds, birth_nanos;
};
const char *printable(const char *text);
_Noreturn void fail(const char *what, const char *subject);
_Noreturn void refuse(const char *what, const char *subject);
void *allocate(size_t size);
void *allocate_for_good(size_t size);
uint64_t number(const char *text);
bool is(const char *text, const char *expected);
bool is_same_file(const struct stat *one, const struct stat *other);
bool write_all(int fd, const void *bytes, size_t length);
bool read_text(int folder, const char *path, char *text, size_t size);
__attribute__((format(printf, 2, 3))) void send_line(int socket, const char *format, ...);
void send_usage(bool was_signalled);
void close_from(int first);
int private_fd(int fd, const char *name);
int exit_code(int status);
int signal_reader(const sigset_t *others);
void unblock_signals(void);
socklen_t ip_address(const char *host, const char *port, struct sockaddr_storage *address);
struct sockaddr_un unix_address(const char *path);
bool connect_unix(const char *path, int *fd);
int listen_unix(const char *path, int backlog);
long now_millis(void);
bool start_thread(pthread_t *thread, size_t stack, void *(*run)(void *), void *argument);
struct identity identify(int folder, const char *name);
void raise_descriptor_limit(void);
void restore_descriptor_limit(void);

/* script.c: the verbs, in the order of their sections. */
enum verb {
  CONTROL, LOCK, PROXY, SUPERVISOR, GIT, WRAPPER_FILE, SESSION, PORTS, TERMINAL, REMOTE_TERMINAL,
  VIA_INHERITANCE, VIA_CHANNEL, VIA_SOCKET,
  MAKE_FOLDER, MAKE_LINK, BIND, PIN_LINK, READ_ONLY, SEAL, HIDE, SHRINK,
  BOUND, SAME, COVERED, COVERED_IF_PRESENT,
  RELAY, RELAY_IF_POSSIBLE, LANDLOCK, ALLOW, ALLOW_IF_PRESENT, ALLOW_ENTRIES, ALLOW_STREAMS, ALLOW_PROXY,
  CONFINE_LAUNCHER, SECCOMP, SECCOMP_SUPERVISED, SECCOMP_LAUNCHER, SECCOMP_SESSION, MONITOR,
  MEMORY, PROCESSES, WATCH_MEMORY, WATCH_PROCESSES, WATCH_CPU_TIME, WATCH_FILES, MEMORY_FOLDER,
  CGROUP_NAME, CGROUP, CGROUP_DELEGATED, SET, SET_IF_PRESENT, ENGINE_CGROUP, POD_CGROUP,
  ENFORCE, GUARD_METADATA, OPEN_ALL_READS, OWN_TERMINALS, HOLD_SOCKETS, LOOPBACK_ONLY, SUPERVISOR_DECIDES,
  REPORT_REFUSED, REPORT_ALL,
  PATH_HIDDEN, PATH_READABLE, PATH_WRITABLE, PATH_BROKERED, PINNED, SHARED, MASKED, STAND_IN, SPARES,
  WORKSPACE, DISCARDED, READ_PATTERN, WRITE_PATTERN, GLOB_MATCH, GLOB_EXCEPT,
  UNDER_INIT, NEW_SESSION, NUMBER, DIRECTORY, ENV, INHERIT, KEEP_ENV, SERVE, EXEC,
  VERBS
};
struct directive {
  enum verb verb;
  char **operands;
};
struct script {
  /* In the order of the file. The last is EXEC, which also stands for SERVE. */
  struct directive *directives;
  size_t count;
  /* The operands of the last directive with each verb, or NULL if there is none. */
  char **given[VERBS];
};
char *read_file(int fd, size_t *size);
struct script parse_script(char *text, size_t size);
struct script read_script(int fd);

/* fd_message.c: descriptors, each with the number that it gets in the receiving process. */
struct fd_message {
  int count;
  char numbers[FIRST_PRIVATE_FD];
  int fds[FIRST_PRIVATE_FD];
};
void add_fd(struct fd_message *message, int number, int fd);
int *find_fd(struct fd_message *message, int number);
bool install_fds(const struct fd_message *message);
void close_fds(const struct fd_message *message);
bool send_with_fds(int link, void *bytes, size_t length, const int *fds, int count);
void send_fds(int link, struct fd_message *message);
struct fd_message receive_fds_or_none(int link);
struct fd_message receive_fds(int link);

/* tree.c */
enum { PROGRAM_NAME = 16 };
pid_t parent_of(pid_t id, char name[PROGRAM_NAME]);
pid_t listed_id(void);
pid_t signal_children(pid_t parent, pid_t spared, int signal_number);
void end_tree(void);
bool has_ended(pid_t child, int *status);

/* session_tree.c */
/* In `inside`: the command server, or else 0 and the number of the launch's only command. */
extern _Atomic pid_t server;
extern uint32_t only_command;
/* It grows whenever one of a session's commands ends. The shims share it with the broker. */
extern _Atomic uint32_t *commands_ended;
void name_shim(const char *command_number);
uint32_t number_in_name(const char *name);
bool descends_from(pid_t id, pid_t ancestor);
uint32_t command_of(pid_t id);
bool runs_program(const char *name);
void ask_to_kill_children(pid_t shim);
void kill_orphans(void);
void take_kill_request(int requests);

/* counters.c */
enum counter { OOM_KILLS, REFUSED_FORKS, CPU_MICROS, COUNTERS };
extern struct pollfd oom_event;
void open_counters(int group);
bool open_engine_counters(pid_t in_container);
void open_pod_counters(void);
bool has_counter(enum counter counter);
uint64_t read_counter(enum counter counter);

/* cgroup.c */
enum { MAX_GROUPS = 4 };
void make_cgroups(const struct script *script, int channel, int control);
void remove_cgroups(void);
int sweep_cgroups(char **paths);
void receive_cgroups(const struct script *script);
void join_cgroups(void);
pid_t fork_into_cgroup(void);

/* processes.c */
struct process {
  /* `thread` is one that is alive. */
  pid_t pid, thread, group, session;
  /* The parent's index in the tree; and for the watcher, which of a session's commands this belongs to. */
  size_t parent, command;
  char name[PROGRAM_NAME], state;
  /* A fork has not executed a program yet, and so may share its parent's pages. */
  bool is_alive, is_being_killed, is_fork, has_forks;
  uint64_t threads, own_micros, reaped_micros, private_bytes, shared_bytes;
};
struct tree {
  /* Each comes after its parent. */
  struct process *processes;
  size_t count, room;
  bool is_partly_hidden;
};
void read_tree(struct tree *tree, pid_t root);
void kill_descendants(pid_t root);

/* memory.c */
void measure_memory(struct tree *tree);
uint64_t measure_unnamed_files(const struct tree *tree, bool in_shared_folders);

/* streams.c */
enum { STREAMS = 3 };
extern int command_streams[STREAMS];
void check_streams(void);
void pipe_file_streams(void);
struct pollfd stream_event(int fd);
bool copy_stream(int fd);
bool finish_streams(void);

/* descriptors.c */
int connect_control(const struct script *script);
struct fd_message open_descriptors(const struct script *script, int script_fd, int channel);
int send_over_channel(int channel, struct fd_message passed);
void obtain_descriptors(char **route);

/* mounts.c */
enum { NO_MOUNT_CROSSING = 1, NO_SYMLINKS = 4, IN_ROOT = 16 };
int open_how(int folder, const char *path, uint64_t flags, uint64_t resolve);
int open_path(int folder, const char *path);
void apply_mounts(const struct script *script, bool from_inside);
void verify_binds(const struct script *script, int root, int host_root);
int repair_covers(const struct script *script);
const char *find_uncovered(const struct script *script, int root);

/* landlock.c */
/* The paths at which the command's rule set lets it read, with what was there, and that file open or -1.
 * A mount point cannot be moved, so it has neither: asking could hang, and holding it would keep it busy. */
extern struct read_rule {
  char *path;
  struct stat status;
  int fd;
  struct read_rule *next;
} *read_rules;
int landlock_abi(void);
void landlock_prepare(const struct script *script, bool for_launcher);
bool landlock_allow_reading(int file);
void landlock_apply(void);
bool landlock_confine_sockets(int folder);

/* restrict.c */
/* The command sends its seccomp listener to the broker on this socket. */
extern int listener_link;
void drop_capabilities(void);
void seccomp_prepare(const struct script *script);
void restrict_self(void);
void restrict_launcher(void);
int probe(const char *socket_path);

/* broker/broker.c, after the files of broker/broker.h */
void broker_start(const struct script *script);
void broker_make_spares(const struct script *script);
void broker_follow_host(void);
void broker_finish(void);
bool broker_pause(void);
bool broker_made(int file);
void broker_note_removed(int file);
void broker_resume(void);

/* memory_files.c */
void start_counting_files(const struct script *script);
int count_files(void);
void free_files(void);

/* clients.c */
void open_socket_table(void);
uint32_t command_behind(int connection);
void list_ports(uint32_t command, int output);

/* relay.c */
void relay_listen(const struct script *script);
void relay_start(int epoll);
bool relay_add(const char *address, const char *port, const char *greeting);
void relay_carry(int inner, int jvm);
void relay_handle(void *subject);
void relay_sweep(void);
void relay_drain(void);

/* ports.c */
void take_port_request(void);

/* command.c */
pid_t start_command(const struct script *script);
pid_t start_session_command(const struct script *script, bool takes_terminal, int gate);

/* copiers.c */
extern _Atomic bool output_was_lost;
void add_copier(int from, int to, bool is_input);
void pipe_stream(int fd);
int start_copiers(void);
void end_copiers(void);
void enlarge_outputs(void);

/* shim.c */
_Noreturn void run_shim(void);

/* server.c */
int prepare_server(void);
pid_t start_server(void);

/* guard.c */
int start_guard(const struct script *script, pid_t wrapper, pid_t *pid);
int start_mounting_guard(const struct script *script, int link, int channel);

/* container.c */
int run_container(const struct script *script, const struct fd_message *passed, char **client);

/* dial.c */
int dial(char **arguments);

/* inside.c */
int inside(char **route);

/* spawned.c */
struct channel {
  int fd;
  /* Each zero byte starts the next stage. */
  enum { STARTING, RUNNING, OVER } stage;
  /* The command's status, if it was reported, or else -1. */
  int status;
  bool suspended;
  /* Who reported the start, and who wrote last. Each is 0 unless the socket passes credentials. */
  pid_t starter, sender;
  /* The line that is arriving, and what the lines so far have said. */
  char line[96];
  uint64_t file_bytes;
  bool is_freeing_files, has_usage;
};
int open_script(const char *path);
void allow_suspending(void);
int forwarded_signals(void);
void tell(int socket, char byte);
bool read_channel(struct channel *channel, int control);
bool pass_order(int control, const struct channel *channel, void (*on_catch_up)(void));

/* watcher.c */
void start_watcher(const struct script *script, struct channel *watched, int jvm);
int watch(void);
bool watcher_is_blind(void);
void catch_up(void);
void finish_watching(void);

/* join.c */
int join(const char *script_path);

/* outside.c */
int outside(const char *script_path, char **wrapper);

/* pod/pod.c, after the files of pod/pod.h */
int pod(char *launcher, char **arguments);
int attach_streams(const char *folder);

#endif
