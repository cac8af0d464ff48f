/*
 * Follows the host's renames in the folders above hidden paths. A Landlock rule stays with its file,
 * so it would open a hidden path that the file is moved to. The table goes by name, so it would open
 * a hidden folder that is moved away. The kernel signals each change before the host's call returns.
 */
#include "broker.h"

#include <time.h>

/* With more entries than this in a folder that changes, checking them costs more than it saves. */
enum { MAX_CHECKED = 256 };

/* Once set, no open for reading is passed on, since Landlock might not refuse a hidden path. */
bool opens_all_reads;

static sigset_t change_signal;

/* The hidden nodes at which a file has been seen. */
static struct node *hidden_files;

static bool is_hidden(const struct node *node) { return node->has_rule && node->access == HIDDEN; }

static void list_hidden(struct node *node) {
  if (node->listed) return;
  node->next_hidden = hidden_files;
  hidden_files = node;
  node->listed = true;
}

static void check(struct node *node);
static void check_entries(struct node *folder);

static void watch_from_top(struct node *folder) {
  if (folder->parent) watch_from_top(folder->parent);
  if (folder->held < 0) check(folder);
}

/* What was hidden stays hidden under its new name, as an editor's backup or ~/.ssh.old. */
static void hide_where_moved(const struct node *node) {
  char path[PATH_MAX];
  struct stat there;
  if (read_link(own_descriptors, own_name(node->held), path) && lstat(path, &there) == 0 &&
      is_same_file(&there, &node->status) && verdict_on(path).access != HIDDEN) {
    opens_all_reads |= verdict_on(path).kernel_reads;
    struct node *moved = add_table_rule(path, HIDDEN);
    moved->kernel_reads = false;
    close(moved->held);
    moved->held = dup(node->held);
    moved->status = there;
    list_hidden(moved);
    watch_from_top(moved->parent);
  }
}

static void check(struct node *node) {
  struct stat now;
  bool exists = lstat(node->path, &now) == 0, known = node->held >= 0 || node->kernel_reads;
  bool same = exists && known && is_same_file(&now, &node->status);
  if (!same && node->kernel_reads) {
    struct stat ruled;
    node->kernel_reads = false;
    opens_all_reads |= fstat(node->ruled_file, &ruled) < 0 || ruled.st_nlink > 0;
    close(node->ruled_file);
  }
  if (same ? node->held >= 0 : !exists && !known) return;
  if (!same && node->held >= 0 && is_hidden(node)) hide_where_moved(node);
  close(node->held);
  node->held = node->above_hidden ? open(node->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
  if (node->held >= 0 && fcntl(node->held, F_NOTIFY, DN_CREATE | DN_DELETE | DN_MULTISHOT) < 0) opens_all_reads = true;
  if (node->held < 0 && node->above_hidden) node->held = open_path(AT_FDCWD, node->path);
  /* A hidden mount point cannot be moved, and holding it would keep the host from unmounting it. */
  if (node->held < 0 && is_hidden(node) && node->parent)
    node->held = open_how(node->parent->held, node->name, 0, NO_SYMLINKS | NO_MOUNT_CROSSING);
  fstat(node->held, &node->status);
  if (node->held >= 0 && is_hidden(node)) list_hidden(node);
  if (node->above_hidden) check_entries(node);
}

static void check_entries(struct node *folder) {
  for (struct node *child = folder->children; child; child = child->sibling) {
    if (child->kernel_reads && (!child->status.st_ino || folder->ruled_entries > MAX_CHECKED)) continue;
    if (child->kernel_reads || child->above_hidden || is_hidden(child)) check(child);
  }
}

void watch_host(void) {
  opens_all_reads = options[OPEN_ALL_READS];
  if (!options[ENFORCE]) return;
  sigaddset(&change_signal, SIGIO);
  check(&root_node);
}

/* Each is checked once, since the host may have moved it before its folder was watched. */
void watch_read_rules(void) {
  for (const struct read_rule *rule = read_rules; rule; rule = rule->next) {
    struct node *node = add_node(rule->path);
    node->kernel_reads = true;
    node->ruled_file = rule->fd;
    if (node->held < 0) node->status = rule->status;
    if (node->parent && node->parent->above_hidden && node->status.st_ino) {
      node->parent->ruled_entries++;
      check(node);
    }
  }
}

void follow_host_changes(void) {
  if (!options[ENFORCE] || sigtimedwait(&change_signal, NULL, &(struct timespec){0}) < 0) return;
  for (struct node *folder = &root_node; folder; folder = folder->next) {
    struct stat now;
    if (!folder->above_hidden || fstat(folder->held, &now) < 0) continue;
    /* Times are coarse, so a recent one may stand for several changes. */
    bool settled = now.st_ctime == folder->status.st_ctime && now.st_ctime < folder->checked_at - 1;
    if (settled) continue;
    opens_all_reads |= folder->ruled_entries > MAX_CHECKED;
    folder->status = now;
    folder->checked_at = time(NULL);
    check_entries(folder);
  }
}

/* Whether the file is a hidden one under another name: just renamed, or a hard link. */
bool was_hidden(const struct stat *file) {
  for (const struct node *node = hidden_files; node; node = node->next_hidden)
    if (is_same_file(file, &node->status) && node->held >= 0) return true;
  return false;
}
