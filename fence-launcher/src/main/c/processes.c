/* Reads a tree of processes from /proc, and kills one that is still growing. */
#include "launcher.h"

#include <dirent.h>

enum { FORKED_WITHOUT_EXEC = 0x40, ENDED_BY_SIGNAL = 0x400, LAST_FIELD = 52, KILL_ROUNDS = 1000 };

static void add_process(struct tree *tree, pid_t pid, size_t parent) {
  if (tree->count == tree->room) {
    tree->room = 2 * tree->room + 64;
    tree->processes = realloc(tree->processes, tree->room * sizeof *tree->processes);
    if (!tree->processes) fail("cannot allocate", "memory");
  }
  tree->processes[tree->count++] = (struct process){.pid = pid, .thread = pid, .parent = parent};
}

/* Leaves `threads` at 0 if the process has gone. The fields are numbered as in proc(5). */
static void read_stat(struct process *process) {
  char path[32], text[1024];
  uint64_t field[LAST_FIELD + 1] = {0};
  snprintf(path, sizeof path, "/proc/%d/stat", (int)process->pid);
  char *next = read_text(AT_FDCWD, path, text, sizeof text) ? strrchr(text, ')') : NULL;
  if (!next || strlen(next) < 4) return;
  *next = '\0';
  snprintf(process->name, sizeof process->name, "%s", strchr(text, '(') + 1);
  process->state = next[2];
  next += 3;
  for (int i = 4; i <= LAST_FIELD; i++) field[i] = strtoull(next, &next, 10);
  uint64_t micros_per_tick = 1000000 / (uint64_t)sysconf(_SC_CLK_TCK);
  process->group = (pid_t)field[5];
  process->session = (pid_t)field[6];
  process->is_fork = field[9] & FORKED_WITHOUT_EXEC;
  process->own_micros = (field[14] + field[15]) * micros_per_tick;
  process->reaped_micros = (field[16] + field[17]) * micros_per_tick;
  process->threads = field[20];
  process->is_alive = process->state != 'Z' || process->threads > 1;
  bool has_signal = (field[31] & 1 << (SIGKILL - 1)) || ((field[9] & ENDED_BY_SIGNAL) && field[52] == SIGKILL);
  process->is_being_killed = process->is_alive && has_signal;
}

static void add_children_of_thread(struct tree *tree, size_t parent, pid_t thread) {
  char path[64], text[4096];
  snprintf(path, sizeof path, "/proc/%d/task/%d/children", (int)tree->processes[parent].pid, (int)thread);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  pid_t child = 0;
  for (ssize_t length; fd >= 0 && (length = read(fd, text, sizeof text)) > 0;) {
    for (ssize_t i = 0; i < length; i++) {
      if (text[i] == ' ') add_process(tree, child, parent);
      child = text[i] == ' ' ? 0 : 10 * child + text[i] - '0';
    }
  }
  close(fd);
}

static void add_children(struct tree *tree, size_t parent) {
  char path[32];
  if (tree->processes[parent].threads == 1) return add_children_of_thread(tree, parent, tree->processes[parent].pid);
  snprintf(path, sizeof path, "/proc/%d/task", (int)tree->processes[parent].pid);
  DIR *threads = opendir(path);
  for (struct dirent *entry; threads && (entry = readdir(threads));) {
    pid_t thread = atoi(entry->d_name);
    /* Once the first thread has exited, only the others show the process's memory. */
    if (thread > 0 && tree->processes[parent].state == 'Z') tree->processes[parent].thread = thread;
    if (thread > 0) add_children_of_thread(tree, parent, thread);
  }
  if (threads) closedir(threads);
}

/*
 * A signal to a process group also reaches a child that is being forked, so a fork bomb cannot outrun
 * it. A group is the tree's own if a process of the tree made its session.
 */
static void kill_process(const struct process *process, const struct process *root) {
  if (process->session != root->session && process->session != getsid(0) && process->group > 1)
    kill(-process->group, SIGKILL);
  kill(process->pid, SIGKILL);
}

/* Parents are read before their children, so the time of a child that is reaped meanwhile is never counted twice. */
static void walk(struct tree *tree, pid_t root, bool kills) {
  tree->count = 0;
  tree->is_partly_hidden = false;
  add_process(tree, root, 0);
  for (size_t i = 0; i < tree->count; i++) {
    read_stat(&tree->processes[i]);
    if (tree->processes[i].threads == 0) {
      tree->is_partly_hidden |= !tree->processes[i].state && kill(tree->processes[i].pid, 0) == 0;
      continue;
    }
    if (kills && i > 0) kill_process(&tree->processes[i], &tree->processes[0]);
    add_children(tree, i);
  }
}

/* The first process is the root. */
void read_tree(struct tree *tree, pid_t root) { walk(tree, root, false); }

/* Spares the root, which must be a subreaper. Returns once the rest have died, or are held up in the kernel. */
void kill_descendants(pid_t root) {
  static struct tree tree;
  /* Two empty rounds, because a process that passes to the root during a round is missed by it. */
  for (int round = 0, empty = 0; empty < 2 && round < KILL_ROUNDS; round++) {
    size_t alive = 0;
    walk(&tree, root, true);
    for (size_t i = 1; i < tree.count; i++) alive += tree.processes[i].is_alive;
    empty = alive ? 0 : empty + 1;
    if (alive) usleep(1000);
  }
}
