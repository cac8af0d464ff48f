/*
 * Lists the folders of a workspace that the launch changes, before it changes them. When it has ended,
 * the JVM looks only there for what git would run. GitRecord.java reads the file.
 */
#include "broker.h"

enum { MAX_BYTES = 16 << 20, REMEMBERED = 256 };

static char *listed[REMEMBERED];
static size_t total;

/* In a session the JVM looks after each command, at the folders that were listed since it last looked. */
static void start_afresh_if_due(void) {
  static uint32_t ended;
  if (ended == *commands_ended || total > MAX_BYTES) return;
  ended = *commands_ended;
  total = 0;
  for (int i = 0; i < REMEMBERED; i++) free(listed[i]);
  memset(listed, 0, sizeof listed);
}

static void append(char kind, const char *path, size_t length) {
  char entry[PATH_MAX + 2] = {kind};
  if (total > MAX_BYTES) return;
  memcpy(entry + 1, path, length);
  total = write_all(JOURNAL_FD, entry, length + 2) ? total + length + 2 : SIZE_MAX;
  /* This mode tells the JVM to look everywhere. Setting it needs no room on a full disk. */
  if (total > MAX_BYTES) fchmod(JOURNAL_FD, S_IRWXU);
}

void journal_change(const char *path) {
  start_afresh_if_due();
  size_t length = (size_t)(strrchr(path, '/') - path), hash = 0;
  for (size_t i = 0; i < length; i++) hash = hash * 31 + (unsigned char)path[i];
  char **slot = &listed[hash % REMEMBERED];
  if (*slot && !strncmp(*slot, path, length) && !(*slot)[length]) return;
  free(*slot);
  *slot = strndup(path, length);
  append('F', path, length ? length : 1);
}

void journal_move(const char *folder) { append('M', folder, strlen(folder)); }
