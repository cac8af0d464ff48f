/* Tells the JVM what was refused or seen. Only a command's end waits for it, so the JVM may be paused. */
#include "broker.h"

enum { BUFFER = 32 << 20, BATCH = 16 << 10, CACHED_NAMES = 64 };

struct header {
  uint16_t path_length;
  uint8_t kind, use;
  struct caller caller;
};

/* A pipe to the JVM. */
int reports = -1;

/* Only the part that is used takes memory. */
static char buffer[BUFFER];
static size_t start, end;

static struct {
  uint32_t thread;
  struct caller caller;
} callers[CACHED_NAMES];

/* It has the process's name, since a thread's name is often that of its pool. */
struct caller caller_of(const struct call *call) {
  __typeof__(&*callers) cached = &callers[call->thread % CACHED_NAMES];
  if (cached->thread != call->thread) {
    pid_t process = (pid_t)caller_status(call, "\nTgid:", 10);
    read_proc(process, "comm", cached->caller.program, PROGRAM_NAME);
    cached->caller.command = command_of(process);
  }
  cached->thread = call->thread;
  return cached->caller;
}

void forget_callers(void) { memset(callers, 0, sizeof callers); }

bool has_unsent_reports(void) { return start < end; }

void send_reports(bool wait) {
  while (start < end) {
    ssize_t sent = write(reports, buffer + start, end - start);
    if (sent < 0 && errno == EAGAIN && !wait) return;
    if (sent < 0 && errno == EAGAIN) sent = poll(&(struct pollfd){reports, POLLOUT, 0}, 1, -1) < 0 ? -1 : 0;
    start = sent < 0 ? end : start + (size_t)sent;
  }
  start = end = 0;
}

void report(const struct call *call, enum report kind, enum use use, const char *path) {
  struct header header = {(uint16_t)strlen(path), (uint8_t)kind, (uint8_t)use, {0}};
  if (!options[REPORT_REFUSED] && !options[REPORT_ALL]) return;
  if (start > BUFFER / 4) {
    memmove(buffer, buffer + start, end -= start);
    start = 0;
  }
  /* The last room is kept for saying that reports were lost. */
  if (end + 2 * sizeof header + header.path_length > BUFFER) header = (struct header){.kind = LOST};
  if (end + sizeof header > BUFFER) return;
  header.caller = caller_of(call);
  memcpy(mempcpy(buffer + end, &header, sizeof header), path, header.path_length);
  end += sizeof header + header.path_length;
  /* A refusal goes at once, so that the JVM has it before the command can print an error. */
  if (!options[REPORT_ALL] || end - start >= BATCH) send_reports(false);
}
