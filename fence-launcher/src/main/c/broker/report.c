/* Tells the JVM what was refused or seen. It never makes a call wait, so the JVM may be paused. */
#include "broker.h"

enum { BUFFER = 32 << 20, BATCH = 16 << 10, CACHED_NAMES = 64 };

struct header {
  uint16_t path_length;
  uint8_t kind, use;
  char program[PROGRAM_NAME];
};

/* A pipe to the JVM. */
int reports = -1;

/* Only the part that is used takes memory. */
static char buffer[BUFFER];
static size_t start, end;

static struct {
  uint32_t thread;
  char name[PROGRAM_NAME + 1];
} programs[CACHED_NAMES];

/* The process's name, since a thread's name is often that of its pool. */
void copy_program_name(const struct call *call, char name[PROGRAM_NAME]) {
  __typeof__(&*programs) cached = &programs[call->thread % CACHED_NAMES];
  if (cached->thread != call->thread)
    read_proc((long)caller_status(call, "\nTgid:", 10), "comm", cached->name, sizeof cached->name);
  cached->thread = call->thread;
  memcpy(name, cached->name, PROGRAM_NAME);
}

void forget_program_names(void) { memset(programs, 0, sizeof programs); }

bool has_unsent_reports(void) { return start < end; }

void send_reports(bool wait) {
  if (wait) fcntl(reports, F_SETFL, 0);
  while (start < end) {
    ssize_t sent = write(reports, buffer + start, end - start);
    if (sent < 0 && errno == EAGAIN) return;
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
  copy_program_name(call, header.program);
  memcpy(mempcpy(buffer + end, &header, sizeof header), path, header.path_length);
  end += sizeof header + header.path_length;
  /* A refusal goes at once, so that the JVM has it before the command can print an error. */
  if (!options[REPORT_ALL] || end - start >= BATCH) send_reports(false);
}
