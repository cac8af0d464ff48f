/*
 * The watcher runs in `outside`, where no command can reach it. It measures the tree, ends one that passes
 * a limit which the kernel does not keep, and tells the JVM in lines that CommandReport.java describes.
 * In a session, a limit on memory or processes ends one command, and the limit on time ends them all.
 */
#include "launcher.h"

#include <sys/vfs.h>

/* A pause is a multiple of what the last measuring cost, so that watching takes a small share of a core. */
enum { LEAST_PAUSE = 20, USUAL_PAUSE = 50, IDLE_PAUSE = 250, MOST_PAUSE_IF_LIMITED = 250, MOST_PAUSE = 1000 };
enum { USUAL_MULTIPLE = 100, MULTIPLE_NEAR_LIMIT = 10 };

/* About the most that one core can take in a millisecond. */
enum { BYTES_PER_MILLI = 4 << 20, FORKS_PER_MILLI = 10, MICROS_PER_MILLI = 1000 };

enum { UNNAMED_FILES_MILLIS = 100, OOM_ALERT_MILLIS = 100, ROUNDS_UNTIL_LOST = 3, MAX_COMMANDS = 1024, PROCFS = 0x9fa0 };

/* What a tree uses: the whole launch's, or that of one of a session's commands. */
struct use {
  pid_t root;
  uint32_t number;
  uint64_t micros, recent_micros, threads, private_bytes, shared_bytes, peak;
  bool is_being_killed;
};

static char **const *given;
static struct channel *channel;
static int control;
static struct tree tree;
static struct use whole, commands[MAX_COMMANDS];
static size_t command_count;
static uint64_t oom_kills, refused_forks, unnamed_bytes, most_micros, measured_id, measuring_micros;
static long due, forks_due, measured_at, alert_until, blind_rounds, answers_owed;
static bool is_found, has_engine_counters, is_over, shows_ids;

static uint64_t larger(uint64_t one, uint64_t other) { return one > other ? one : other; }

static uint64_t smaller(uint64_t one, uint64_t other) { return one < other ? one : other; }

static uint64_t limit(enum verb verb) { return given[verb] ? number(*given[verb]) : UINT64_MAX; }

static bool watches(void) { return given[WATCH_MEMORY] || given[WATCH_PROCESSES] || given[WATCH_CPU_TIME]; }

static bool has_too_many_files(void) { return channel->file_bytes > limit(WATCH_FILES); }

/* With no limit on memory, the files are counted only while they may be too many. */
static uint64_t file_bytes(void) { return given[MEMORY] || has_too_many_files() ? channel->file_bytes + unnamed_bytes : 0; }

/* A file that is mapped shows in both figures. */
static uint64_t memory_of(const struct use *use) {
  return use->private_bytes + larger(use->shared_bytes, use == &whole ? file_bytes() : 0);
}

static void report_use(const struct use *use) {
  send_line(control, "used %u %" PRIu64 " %" PRIu64, use->number, use == &whole ? most_micros : use->micros, use->peak);
}

static void add_use(struct use *use, const struct process *process, bool is_launcher) {
  use->micros += process->own_micros + process->reaped_micros;
  use->private_bytes += process->private_bytes;
  use->shared_bytes += process->shared_bytes;
  use->threads += is_launcher ? 0 : process->threads;
  use->is_being_killed |= process->is_being_killed;
}

/* The time of a child whose parent ignores SIGCHLD goes to nobody, so keep what was seen of it. */
static void count_time(void) {
  static uint64_t lost, rounds_below;
  rounds_below = whole.micros + lost < most_micros ? rounds_below + 1 : 0;
  if (rounds_below == ROUNDS_UNTIL_LOST) lost = most_micros - whole.micros;
  most_micros = larger(most_micros, has_counter(CPU_MICROS) ? read_counter(CPU_MICROS) : whole.micros + lost);
}

static void add_up(void) {
  static struct use before[MAX_COMMANDS];
  size_t count_before = command_count;
  memcpy(before, commands, count_before * sizeof *commands);
  command_count = 0;
  whole = (struct use){.root = whole.root, .peak = whole.peak, .micros = tree.processes[0].reaped_micros};
  for (size_t i = 1; i < tree.count; i++) {
    struct process *process = &tree.processes[i], *parent = &tree.processes[process->parent];
    bool is_server = given[SERVE] && process->pid == channel->starter;
    bool is_shim = given[SERVE] && parent->pid == channel->starter;
    process->command = parent->command;
    if (is_shim && command_count < MAX_COMMANDS) {
      commands[command_count] = (struct use){.root = process->pid, .number = number_in_name(process->name)};
      process->command = ++command_count;
    }
    add_use(&whole, process, is_server || is_shim);
    if (process->command) add_use(&commands[process->command - 1], process, is_shim);
  }
  whole.peak = larger(whole.peak, memory_of(&whole));
  count_time();
  for (struct use *use = commands; use < commands + command_count; use++) {
    struct use last = {0};
    for (size_t i = 0; i < count_before; i++)
      if (before[i].root == use->root) last = before[i];
    use->recent_micros = use->micros - smaller(last.micros, use->micros);
    bool has_grown = use->number && memory_of(use) > last.peak + last.peak / 32;
    use->peak = has_grown ? memory_of(use) : last.peak;
    if (has_grown) report_use(use);
  }
}

static void measure(void) {
  static long unnamed_due;
  read_tree(&tree, whole.root);
  measure_memory(&tree);
  if (given[WATCH_MEMORY] && now_millis() >= unnamed_due) {
    unnamed_bytes = measure_unnamed_files(&tree, given[SHARED]);
    unnamed_due = now_millis() + (unnamed_bytes ? 0 : UNNAMED_FILES_MILLIS);
  }
  add_up();
}

/* The JVM is told first, so that it knows why by the time that the command has ended. */
static void end(struct use *use, const char *ending) {
  report_use(use);
  send_line(control, "ended %u %s", use->number, ending);
  is_over |= use == &whole;
  if (whole.root <= 0 || channel->stage != RUNNING || channel->has_usage) return;
  kill_descendants(use->root);
  kill(whole.root, SIGCONT);
}

static void free_session_files(void) {
  unnamed_bytes = 0;
  channel->is_freeing_files = true;
  tell(channel->fd, FREE_FILES);
}

static uint64_t threads_of(const struct use *use) { return use->threads; }

static uint64_t recent_time_of(const struct use *use) { return use->threads ? use->recent_micros + 1 : 0; }

/* The session's command that has the most of something. Otherwise, the whole launch. */
static struct use *having_most(uint64_t (*amount)(const struct use *)) {
  struct use *most = &whole;
  for (struct use *use = commands; use < commands + command_count; use++)
    if (use->number && (most == &whole || amount(use) >= amount(most))) most = use;
  return most;
}

static void end_for_memory(void) {
  struct use *largest = having_most(memory_of);
  /* Nothing says whose the files are, but their writer was busy just now. */
  if (file_bytes() > memory_of(largest)) largest = having_most(recent_time_of);
  if (!given[SERVE] || largest != &whole) end(largest, "memory-limit");
  if (given[SERVE]) free_session_files();
}

/* Notes the numbers of up to two commands that have processes. */
static void add_suspects(uint32_t suspects[2]) {
  for (struct use *use = commands; use < commands + command_count; use++)
    if (use->threads && use->number != suspects[0]) suspects[suspects[0] != 0] = use->number;
}

/* The kernel has killed one process. The rest of its command goes too, if it can be told which that is. */
static void follow_oom_kill(void) {
  if (!given[SERVE]) return end(&whole, "memory-limit");
  bool is_known = false;
  uint32_t suspects[2] = {0};
  add_suspects(suspects);
  if (whole.root > 0) measure();
  add_suspects(suspects);
  for (struct use *use = commands; use < commands + command_count; use++) {
    if (use->is_being_killed && use->number) end(use, "memory-limit");
    is_known |= use->is_being_killed;
  }
  if (!is_known) send_line(control, "oom-kill %u %u", suspects[0], suspects[1]);
  free_session_files();
  /* The kernel may have killed more of that command meanwhile. */
  if (is_known) oom_kills = read_counter(OOM_KILLS);
}

/* Nothing reads the reports of a wrapped launch while it runs, so there must be few of them. */
static void read_counters(bool reports_all) {
  uint64_t forks = given[PROCESSES] ? read_counter(REFUSED_FORKS) : 0, kills = read_counter(OOM_KILLS);
  if (forks > (reports_all ? refused_forks : 2 * refused_forks)) {
    send_line(control, "refused-forks 0 %" PRIu64, forks - refused_forks);
    refused_forks = forks;
  }
  if (kills > oom_kills && given[MEMORY]) {
    oom_kills = kills;
    alert_until = 0;
    follow_oom_kill();
  }
}

static void keep_limits(void) {
  /* Under srt a command may be able to stop `inside`, which counts its files. */
  bool is_hidden = tree.is_partly_hidden || (given[VIA_CHANNEL] && tree.processes[0].state == 'T');
  blind_rounds = is_hidden ? blind_rounds + 1 : 0;
  bool has_too_much = has_too_many_files() || (given[WATCH_MEMORY] && memory_of(&whole) > limit(MEMORY));
  if (most_micros > limit(WATCH_CPU_TIME)) {
    for (size_t i = 0; i < command_count; i++) report_use(&commands[i]);
    end(&whole, "cpu-time-limit");
  } else if (given[WATCH_PROCESSES] && whole.threads > limit(PROCESSES)) {
    struct use *largest = having_most(threads_of);
    send_line(control, "too-many-processes %u", largest->number);
    end(largest, "signalled");
  } else if (has_too_much && !channel->is_freeing_files) {
    end_for_memory();
  }
}

static uint64_t room(bool is_watched, uint64_t most, uint64_t used) {
  return !is_watched ? UINT64_MAX : most > used ? most - used : 0;
}

static uint64_t cores(void) {
  static uint64_t count;
  return count ? count : (count = larger(1, (uint64_t)sysconf(_SC_NPROCESSORS_ONLN)));
}

/* The soonest that the tree could pass a limit, if it used every core for that. */
static uint64_t millis_to_limit(void) {
  uint64_t memory = room(given[WATCH_MEMORY], limit(MEMORY), memory_of(&whole)) / BYTES_PER_MILLI;
  uint64_t time = room(given[WATCH_CPU_TIME], limit(WATCH_CPU_TIME), most_micros) / MICROS_PER_MILLI;
  return smaller(memory, time) / cores();
}

/* The newest process id that the kernel has given, to anyone, or 0. */
static uint64_t newest_id(void) {
  char text[128];
  char *last = read_text(AT_FDCWD, "/proc/loadavg", text, sizeof text) ? strrchr(text, ' ') : NULL;
  return last ? strtoull(last, NULL, 10) : 0;
}

/*
 * Each new process or thread takes an id, and reading the newest costs far less than reading the tree. Returns
 * how many more the tree can certainly have. In a container that shows no true id, it goes by the time.
 */
static uint64_t room_for_forks(void) {
  uint64_t now = newest_id(), since = (uint64_t)(now_millis() - measured_at);
  uint64_t taken = shows_ids && now >= measured_id ? now - measured_id : since * FORKS_PER_MILLI * cores();
  return room(given[WATCH_PROCESSES], limit(PROCESSES), whole.threads + taken);
}

static long pause_after(uint64_t cost_micros, uint64_t peak_before) {
  bool is_growing = whole.peak > peak_before + peak_before / 8;
  uint64_t pause = is_growing ? LEAST_PAUSE : whole.threads ? USUAL_PAUSE : IDLE_PAUSE;
  if (!is_growing) pause = larger(pause, cost_micros * USUAL_MULTIPLE / MICROS_PER_MILLI);
  pause = smaller(pause, larger(millis_to_limit(), cost_micros * MULTIPLE_NEAR_LIMIT / MICROS_PER_MILLI));
  return (long)larger(LEAST_PAUSE, smaller(pause, watches() ? MOST_PAUSE_IF_LIMITED : MOST_PAUSE));
}

static long own_micros(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

void start_watcher(const struct script *script, struct channel *watched, int jvm) {
  given = script->given;
  channel = watched;
  control = jvm;
  if (given[POD_CGROUP]) open_pod_counters();
}

/* `inside` is the parent of the process that reported the start. If that has gone, the launch is ending. */
static void find_tree(void) {
  is_found = true;
  bool is_visible = channel->starter > 0 && listed_id() == getpid();
  struct statfs system;
  /* lxcfs mounts a file of its own there. */
  shows_ids = given[WATCH_PROCESSES] && statfs("/proc/loadavg", &system) == 0 && system.f_type == PROCFS && newest_id();
  whole.root = is_visible ? parent_of(channel->starter, (char[PROGRAM_NAME]){0}) : 0;
  if (!is_visible || (whole.root == 0 && kill(channel->starter, 0) == 0)) blind_rounds = ROUNDS_UNTIL_LOST;
}

static void find_engine_counters(void) {
  if (given[ENGINE_CGROUP] && !has_engine_counters) has_engine_counters = open_engine_counters(channel->sender);
}

/* Not before the files have been freed, or the session's next command would start with no memory left. */
static void answer_catch_ups(void) {
  for (; answers_owed > 0 && !channel->is_freeing_files; answers_owed--) send_line(control, "caught-up");
}

/* Brings the next measuring forward if the tree may have too many processes. */
static void check_forks(void) {
  uint64_t left = room_for_forks();
  long soonest = measured_at + (long)(measuring_micros * MULTIPLE_NEAR_LIMIT / MICROS_PER_MILLI);
  if (left == 0 && soonest < due) due = soonest;
  forks_due = now_millis() + (long)larger(LEAST_PAUSE, smaller(left / FORKS_PER_MILLI / cores(), MOST_PAUSE));
}

/* Call it after every event. Returns the milliseconds until it must be called again, or -1. */
int watch(void) {
  answer_catch_ups();
  if (channel->stage != RUNNING || is_over) return -1;
  if (!due) {
    due = now_millis() + LEAST_PAUSE;
    find_engine_counters();
    if (has_counter(OOM_KILLS) || has_counter(REFUSED_FORKS)) send_line(control, "counting");
  }
  /* v1 gives the alarm before it kills, and the victim can be recognised only while it is dying. */
  if (oom_event.revents) alert_until = now_millis() + OOM_ALERT_MILLIS;
  oom_event.revents = 0;
  if (given[WATCH_PROCESSES] && is_found && now_millis() >= forks_due) check_forks();
  bool is_due = has_too_many_files() || now_millis() >= due;
  if (!is_found && (is_due || alert_until)) find_tree();
  if (is_due || now_millis() < alert_until) read_counters(given[SERVE]);
  if (is_due && !is_over) {
    long start = own_micros();
    uint64_t peak_before = whole.peak;
    measured_at = now_millis();
    if (shows_ids) measured_id = newest_id();
    if (whole.root > 0) measure();
    measuring_micros = (uint64_t)(own_micros() - start);
    long pause = pause_after(measuring_micros, peak_before);
    if (whole.root > 0) keep_limits();
    due = now_millis() + pause;
  }
  long left = (given[WATCH_PROCESSES] && is_found && forks_due < due ? forks_due : due) - now_millis();
  return now_millis() < alert_until ? 1 : left > 0 ? (int)left : 0;
}

/* Whether a limit that only the watcher keeps cannot be kept, because the tree cannot be seen. */
bool watcher_is_blind(void) { return blind_rounds >= ROUNDS_UNTIL_LOST && watches(); }

/* The JVM asks for this when a session's command has ended. */
void catch_up(void) {
  if (!is_found) find_tree();
  read_counters(true);
  /* So that a later kill is put down to what this command has left running, or not to it at all. */
  if (given[MEMORY] && whole.root > 0 && !is_over) measure();
  answers_owed++;
  answer_catch_ups();
}

/* Reports the totals, once. Call it when the tree has ended, or before it is killed. */
void finish_watching(void) {
  static bool is_finished;
  if (is_finished || channel->stage == STARTING) return;
  is_finished = true;
  bool is_running = channel->stage == RUNNING && !channel->has_usage;
  if (is_running && !is_found) find_tree();
  if (is_running && whole.root > 0) measure();
  find_engine_counters();
  if (!given[SERVE]) read_counters(true);
  most_micros = larger(most_micros, read_counter(CPU_MICROS));
  report_use(&whole);
  is_over = true;
}
