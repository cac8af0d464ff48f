/*
 * The broker is a thread of `inside` that receives every trapped call. Landlock cannot deny a path
 * inside a folder that it allows, so the command gets no rule on such a folder, and the broker makes
 * each allowed call for it. The script's table says what is allowed.
 *
 * The command can change its memory at any time. So the broker copies a path once, opens what it
 * leads to, judges that open file, and acts on that same file. It passes a call on to the kernel
 * only where Landlock would refuse every denied path, whatever the memory holds by then.
 *
 * Each file below calls only into the files that are listed before it.
 */
#ifndef BROKER_H
#define BROKER_H

#include "../launcher.h"

#include <limits.h>

/* A handler returns the call's result, a negative error number, or one of these. */
enum { PASS_ON = -5000, ANSWERED };

enum { CALL_PIDFD_GETFD = 438, CALL_FCHMODAT2 = 452, MODE_BITS = 07777 };

/* call.c */
struct call {
  /* The kernel's seccomp_notif. */
  uint64_t id;
  uint32_t thread, flags;
  int32_t number;
  uint32_t architecture;
  uint64_t instruction, arguments[6];
};
/* The script's `given`, which holds the broker's options. */
extern char **const *options;
extern int listener, own_descriptors;
bool receive_call(struct call *call);
bool is_waiting(const struct call *call);
void answer(const struct call *call, long result);
void leave_processor(uint32_t unless_thread);
long give_as(const struct call *call, int fd, int flags);
long give(const struct call *call, int fd, int flags);
long result_of(long returned);
long read_memory(const struct call *call, uint64_t address, void *bytes, size_t length);
long read_string(const struct call *call, uint64_t address, char *text, size_t size);
ssize_t read_proc(long id, const char *name, char *text, size_t size);
void forget_status(void);
uint64_t caller_status(const struct call *call, const char *field, int base);
void use_caller_umask(const struct call *call);
const char *descriptor_link(const struct call *call, int fd);
bool read_link(int folder, const char *link, char text[PATH_MAX]);
bool read_caller_link(const struct call *call, int fd, char text[PATH_MAX]);
const char *own_name(int fd);

/* glob.c */
enum { MAX_GLOB_STEPS = 1000 };
struct glob {
  struct glob_step {
    /* The last three are `*`, `**`, and `**` as a whole name with its slash. */
    enum { LITERAL, ANY_CHARACTER, CLASS, ANY_IN_NAME, ANY_TEXT, FOLDERS } kind;
    uint32_t character;
    const char *members;
  } *steps;
  size_t count;
  bool ignores_case;
};
/* With the middle two, a longer text could match. The third is just past a slash of the glob's own. */
enum glob_result { NO_MATCH, MAY_MATCH, PAST_NAMED_FOLDER, MATCH };
struct glob *parse_glob(const char *text);
enum glob_result match_glob(const struct glob *glob, const char *text, const char *end);

/* patterns.c */
enum access {
  HIDDEN,
  READABLE,
  /* The command has a Landlock rule to write here. */
  WRITABLE,
  /* Only the broker can write here. */
  BROKERED
};
void add_pattern(enum access leaves);
void add_glob(const struct directive *directive, bool ignores_case);
bool has_patterns(void);
enum access limit_by_patterns(const char *path, size_t settled);
enum glob_result match_beneath(const char *path);

/* table.c */
/* One name of the table's tree. It has a rule of its own, or lies above one. */
struct node {
  const char *path, *name, *stand_in;
  struct node *parent, *children, *sibling, *next, *next_in_bucket;
  enum access access;
  bool has_rule, pinned, shared, masked, is_workspace, discarded;
  dev_t masked_device;
  /* Whether a rule, or a rule that hides, lies beneath it. */
  bool above_rule, above_hidden;
  bool has_hidden_entry, has_readable_entry;
  /* Whether the command's Landlock rules let it read here, and if so the file that has the rule. */
  bool kernel_reads;
  int ruled_file;
  enum { CASE_UNKNOWN, CASE_MATTERS, CASE_IGNORED } letter_case;
  /* What host_changes.c last saw at this path. */
  int held, ruled_entries;
  bool listed;
  struct node *next_hidden;
  time_t checked_at;
  struct stat status;
};
struct verdict {
  /* The last is the least that a rule on another name in the same folder allows. */
  enum access access, folder_access, least_beside;
  bool shared, masked, kernel_reads, in_workspace, discarded;
  /* Whether a pattern denies it. */
  bool matched;
  dev_t masked_device;
  /* The path's own node, if it has one. */
  const struct node *node;
};
extern struct node root_node;
struct node *add_node(const char *path);
struct node *add_table_rule(const char *path, enum access access);
void read_table(const struct script *script);
bool may_be_folded_to(const char *name, const char *rule);
struct verdict verdict_on(const char *path);

/* What a call does with a path. FileReporter.java knows this list. */
enum use { READ, CHANGE, CHANGE_OR_MAKE, MAKE, REMOVE, REPLACE };
/* What a path leads to. */
struct target {
  /* Both are opened with O_PATH. There is no folder if the call named a descriptor, and no file if it is absent. */
  int folder, file;
  /* The last name, with a slash if the call had one there. */
  char name[NAME_MAX + 2];
  /* The real path. It is empty for a pipe, a socket or a memfd. */
  char path[PATH_MAX];
  /* Whether the file has lost that name, and whether it was reached through /proc/self. */
  bool unlinked, through_self;
  /* Whether the call would put a folder here. */
  bool becomes_folder;
  struct stat status;
  struct verdict verdict;
};

/* recent_files.c */
extern long started_at;
struct identity hold_new_file(int file);
void release_removed_file(struct identity gone, blkcnt_t blocks);
bool may_be_half_saved(const struct target *target, enum use use);
void try_again_later(void);
bool postpone(const struct call *call);
bool take_postponed(struct call *call);
bool has_recent_files(void);

/* own_names.c */
void add_shared_folder(const char *path);
void note_made(const struct target *entry, int file);
void note_own(int file);
void note_removed(int file);
bool is_own(int file);
bool takes_own_names(int folder);
void remove_own_names(void);

/* host_changes.c */
extern bool opens_all_reads;
void watch_host(void);
void watch_read_rules(void);
void follow_host_changes(void);
bool was_hidden(const struct stat *file);

/* report.c: FileReporter.java knows this list. */
enum report { REFUSED, HARD_LINKED, NO_SPARE, UNSEEN, SEEN, SEEN_ABSENT, ALLOWED, UNINSPECTABLE, LOST };
/* Who made a call: the number of a session's command, and the name of the process. */
struct caller {
  uint32_t command;
  char program[PROGRAM_NAME];
};
extern int reports;
struct caller caller_of(const struct call *call);
void forget_callers(void);
void report(const struct call *call, enum report kind, enum use use, const char *path);
bool has_unsent_reports(void);
void send_reports(bool wait);

/* proc_entries.c */
bool is_on_proc(int fd);
bool is_launchers_entry(const char *path);
bool is_closed_proc_entry(int fd, const char *path);
bool is_foreign_command_line(const struct target *target);

/* lookup.c */
enum last_name { FOLLOW, NO_FOLLOW, AS_ENTRY };
#define TARGET(name) __attribute__((cleanup(close_target))) struct target name; name.folder = name.file = -1
void close_target(struct target *target);
bool spell_out(const struct call *call, int base, const char *given, char path[PATH_MAX]);
bool ends_in_name(const char *given);
long look_up(const struct call *call, int base, const char *path, enum last_name last, uint64_t resolve,
             struct target *target);
bool kernel_may_read(const struct call *call, int base, const char *path);

/* journal.c */
void journal_change(const char *path);
void journal_move(const char *folder);

/* git_questions.c: BrokerQuestions.java knows this list. */
enum git_question { MAY_BECOME_GIT_FOLDER, WRITE_GIT_FILE, LEFT_OUT };
extern bool has_left_files_out;
/* The call that is being handled, if any, so that a question can say whose it is. */
extern const struct call *current_call;
bool find_index_lock(const struct call *call, char lock[PATH_MAX]);
long ask_about_git(enum git_question question, const char *path, const char *index_lock, int content);
void judge_later(const char *path, int content);
bool has_unjudged_files(void);
void judge_written_files(void);

/* git_folders.c */
enum git_role { NO_ROLE, HOOK, JUDGED_BY_CONTENT, SETTINGS_LOCK };
bool may_matter_to_git(const char *path);
enum git_role git_role_of(const struct target *target);
bool is_in_git_folder(const char *path);
bool git_allows(const struct call *call, const struct target *target, enum use use);
long git_refuses_move(const struct target *from, const struct target *to);
void recheck_new_git_folder(void);

/* judge.c */
long find(const struct call *call, int base, uint64_t address, enum last_name last, int flags, enum use use,
          struct target *target);
long lookup_failed(const struct call *call, const struct target *target, enum use use, long error);
bool judge(const struct call *call, const struct target *target, enum use use);
bool is_above_rule(const struct target *target);
bool is_kept_for_folder(const struct call *call, const struct target *target);

/* pattern_moves.c */
bool may_hold_symlink(const char *path);
long patterns_refuse_move(const struct call *call, const struct target *from, const struct target *to);

/* git_writes.c */
bool is_discarded(const struct call *call, const struct target *target, enum use use);
long give_nameless(const struct call *call, const char *judged_path, int flags);
long open_git_file(const struct call *call, const struct target *target, int flags);
long rename_onto_git_file(const struct call *call, const struct target *from, const struct target *to);

/* hard_links.c */
bool has_name_outside(const struct call *call, const struct target *target);
void forget_walk(void);
void note_link(const struct target *from, const struct target *to);

/* terminals.c */
void note_terminal(int master);
bool is_own_terminal(const struct target *target);
long open_controlling_terminal(const struct call *call, int flags);
long open_peer_terminal(const struct call *call);

/* fifo.c */
long open_on_thread(const struct call *call, int file, int flags);
long open_fifo(const struct call *call, int file, int flags);
bool has_waiting_fifos(void);
void tend_fifos(void);

/* spares.c */
long execute_file(const struct call *call, int base, uint64_t address, int flags);

/* open.c */
long open_file(const struct call *call);
long open_with_how(const struct call *call);

/* entries.c */
long make_name(const struct call *call);
long remove_name(const struct call *call);
long link_name(const struct call *call);
long rename_name(const struct call *call);

/* metadata.c */
bool change_metadata(const struct call *call, long *result);

/* sockets.c */
extern int supervisor_calls;
long make_unix_socket(const struct call *call);
long use_socket(const struct call *call);
long ask_supervisor(const struct call *call);

/* loopback.c */
long make_loopback_socket(const struct call *call);
long fail_remote_connect(const struct call *call);

/* broker.c is declared in launcher.h. */

#endif
