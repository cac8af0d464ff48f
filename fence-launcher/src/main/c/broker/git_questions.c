/*
 * Asks the JVM about the few files of git's that are judged by content. The command never has such a
 * file open: the JVM gets a copy of what it wrote, and writes what is allowed of that afresh.
 */
#include "broker.h"

#include <dirent.h>

enum { MAX_CONTENT = 128 << 20, MAX_UNJUDGED = 8, IDLE_MILLIS = 2000, EMPTY_MILLIS = 60000 };

/* Set once the JVM has been told of a checkout. It must then see each new index. */
bool has_left_files_out;
const struct call *current_call;

/* git keeps this file open for the whole of a checkout. Pretending to be git gains a program nothing. */
bool find_index_lock(const struct call *call, char lock[PATH_MAX]) {
  char name[32];
  snprintf(name, sizeof name, "/proc/%u/fd", call->thread);
  DIR *open_files = opendir(name);
  bool found = false;
  for (struct dirent *entry; !found && open_files && (entry = readdir(open_files));)
    found = read_link(dirfd(open_files), entry->d_name, lock) && *lock == '/' && is(strrchr(lock, '/'), "/index.lock");
  if (open_files) closedir(open_files);
  return found && verdict_on(lock).in_workspace;
}

/* Returns 0, a negative error number, or PASS_ON if the JVM leaves the call to the broker. */
long ask_about_git(enum git_question question, const char *path, const char *index_lock, int content) {
  static char bytes[1 << 16];
  struct stat file = {0};
  if (content >= 0 && (fstat(content, &file) < 0 || file.st_size > MAX_CONTENT)) return -EFBIG;
  has_left_files_out |= *index_lock != '\0';
  uint32_t header[] = {question, (uint32_t)strlen(path), (uint32_t)strlen(index_lock), (uint32_t)file.st_size,
                       current_call ? caller_of(current_call).command : 0};
  bool sent = write_all(GIT_FD, header, sizeof header) && write_all(GIT_FD, path, header[1]) &&
              write_all(GIT_FD, index_lock, header[2]);
  for (size_t done = 0, step; sent && done < header[3]; done += step) {
    step = header[3] - done < sizeof bytes ? header[3] - done : sizeof bytes;
    /* The command may shorten the file meanwhile, and the JVM still expects that many bytes. */
    if (pread(content, bytes, step, (off_t)done) != (ssize_t)step) memset(bytes, 0, step);
    sent = write_all(GIT_FD, bytes, step);
  }
  char answer;
  if (!sent || read(GIT_FD, &answer, 1) != 1) return -EACCES;
  return answer == 'y' ? 0 : answer == 'p' ? PASS_ON : -EACCES;
}

/* Nameless files that the command has open in place of such a file. No call tells when it is done. */
static struct unjudged {
  char path[PATH_MAX];
  int content;
  off_t size;
  long changed_at;
} unjudged[MAX_UNJUDGED];
static int count;

static void forget(int index) {
  close(unjudged[index].content);
  memmove(unjudged + index, unjudged + index + 1, (size_t)(--count - index) * sizeof *unjudged);
}

/* Takes over the descriptor. */
void judge_later(const char *path, int content) {
  if (count == MAX_UNJUDGED) forget(0);
  unjudged[count] = (struct unjudged){.content = content, .changed_at = now_millis()};
  strcpy(unjudged[count++].path, path);
}

bool has_unjudged_files(void) { return count > 0; }

/* Call it before each call, so that the command's next open finds what it has written. */
void judge_written_files(void) {
  for (int i = count - 1; i >= 0; i--) {
    struct unjudged *each = &unjudged[i];
    struct stat now;
    if (fstat(each->content, &now) == 0 && now.st_size != each->size) {
      each->size = now.st_size;
      each->changed_at = now_millis();
      ask_about_git(WRITE_GIT_FILE, each->path, "", each->content);
    } else if (now_millis() - each->changed_at > (each->size > 0 ? IDLE_MILLIS : EMPTY_MILLIS)) {
      forget(i);
    }
  }
}
