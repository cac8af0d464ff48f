/*
 * A program saves a file by writing another beside it and renaming that. A command that opened the
 * other one in time would have the denied file open. So a call waits until a file that someone else
 * has just made beside a denied path is a moment old. By then a temporary name has gone.
 */
#include "broker.h"

#include <time.h>

/* A file's time of birth moves in steps of up to 10 ms. */
enum { BIRTH_STEP_MILLIS = 12 };
enum { SETTLE_MILLIS = 200, TRUSTED_MILLIS = 2000, MAX_MADE = 384, MAX_WAITING = 1024 };
enum { BLOCKS_WORTH_A_WAIT = (8 << 20) / 512 };

/* The files that the launch has just made. Each is held open, so that no other file gets its inode number. */
static struct made {
  int fd;
  long at;
  struct identity identity;
  bool is_removed;
} made[MAX_MADE];
static size_t first_made, made_count;

static struct waiting {
  struct call call;
  long until;
} waiting[MAX_WAITING];
static int waiting_count;
long started_at;
static bool must_wait;

static bool is_older_than_a_step(const struct made *file) { return now_millis() - file->at >= BIRTH_STEP_MILLIS; }

static void let_go(struct made *file) {
  while (!is_older_than_a_step(file)) usleep(1000);
  if (file->fd >= 0) close(file->fd);
  file->fd = -1;
}

static void forget_oldest(void) {
  let_go(&made[first_made]);
  first_made = (first_made + 1) % MAX_MADE;
  made_count--;
}

/* Takes over the descriptor. A later file with the same inode number will have a later birth. */
struct identity hold_new_file(int file) {
  if (made_count == MAX_MADE) forget_oldest();
  struct made *newest = &made[(first_made + made_count++) % MAX_MADE];
  *newest = (struct made){file, now_millis(), identify(file, ""), false};
  return newest->identity;
}

/* A file in /dev/shm keeps its memory while it is held, and that counts against the launch's limit. */
void release_removed_file(struct identity gone, blkcnt_t blocks) {
  for (size_t i = 0; i < made_count; i++) {
    struct made *file = &made[(first_made + i) % MAX_MADE];
    if (memcmp(&file->identity, &gone, sizeof gone) != 0) continue;
    file->is_removed = true;
    if (blocks >= BLOCKS_WORTH_A_WAIT || is_older_than_a_step(file)) let_go(file);
  }
}

static bool is_new_and_not_ours(int file) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  int64_t now_at = now.tv_sec * 1000 + now.tv_nsec / 1000000;
  int64_t started = now_at - (now_millis() - started_at);
  struct identity identity = identify(file, "");
  int64_t born = identity.birth_seconds * 1000 + identity.birth_nanos / 1000000;
  if (born < started - BIRTH_STEP_MILLIS || llabs(now_at - born) > SETTLE_MILLIS) return false;
  for (size_t i = 0; i < made_count; i++)
    if (!memcmp(&made[(first_made + i) % MAX_MADE].identity, &identity, sizeof identity)) return false;
  return true;
}

/*
 * A name that the host keeps saving to always has a new file, and so has a temporary name that it
 * uses again. They differ in what became of the last one: only a temporary file has been renamed.
 */
static bool is_saved_to(const struct target *target) {
  static char name[PATH_MAX];
  static int last = -1;
  static long seen_at;
  char now[PATH_MAX];
  long age = now_millis() - seen_at;
  bool same = is(name, target->path);
  if (age < (same ? SETTLE_MILLIS : 2 * SETTLE_MILLIS)) return false;
  if (same && age < TRUSTED_MILLIS && read_link(own_descriptors, own_name(last), now) && !strncmp(now, name, strlen(name)) &&
      (!now[strlen(name)] || is(now + strlen(name), " (deleted)")))
    return true;
  close(last);
  last = dup(target->file);
  strcpy(name, target->path);
  seen_at = now_millis();
  return false;
}

/* If it returns true, the handler must refuse the call and change nothing. */
bool may_be_half_saved(const struct target *target, enum use use) {
  enum access beside = target->verdict.least_beside;
  bool matters = options[ENFORCE] && target->file >= 0 && S_ISREG(target->status.st_mode) &&
                 (use == READ ? beside == HIDDEN : beside <= READABLE && target->verdict.access == BROKERED);
  if (!matters || !is_new_and_not_ours(target->file)) return false;
  return !is_saved_to(target) && (must_wait = true);
}

void try_again_later(void) { must_wait = true; }

/* Returns whether the call that was just handled is to be handled again later, and not answered. */
bool postpone(const struct call *call) {
  bool waits = must_wait && waiting_count < MAX_WAITING;
  if (waits) waiting[waiting_count++] = (struct waiting){*call, now_millis() + SETTLE_MILLIS};
  must_wait = false;
  return waits;
}

bool take_postponed(struct call *call) {
  while (made_count > 0 && now_millis() - made[first_made].at > SETTLE_MILLIS + BIRTH_STEP_MILLIS) forget_oldest();
  for (size_t i = 0; i < made_count; i++) {
    struct made *file = &made[(first_made + i) % MAX_MADE];
    if (file->is_removed && file->fd >= 0 && is_older_than_a_step(file)) let_go(file);
  }
  if (waiting_count == 0 || waiting->until > now_millis()) return false;
  *call = waiting->call;
  memmove(waiting, waiting + 1, (size_t)--waiting_count * sizeof *waiting);
  return true;
}

bool has_recent_files(void) { return made_count > 0 || waiting_count > 0; }
