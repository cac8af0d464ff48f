/* The table of rules, as a tree of names. A path has the access of the deepest rule at or above it. */
#include "broker.h"

#include <ctype.h>
#include <sys/vfs.h>

static const unsigned long GET_FLAGS = 0x80086601;
enum { CASEFOLD_FLAG = 0x40000000, BUCKETS = 509 };

/* Every node is in the list that starts here, after its parent. */
struct node root_node = {.path = "/", .name = "", .has_rule = true, .held = -1};
static struct node *last_node = &root_node;

/* A hash table of the nodes, by parent and name. */
static struct node *buckets[BUCKETS];

static struct node **bucket_of(const struct node *parent, const char *name) {
  uintptr_t hash = (uintptr_t)parent >> 4;
  while (*name) hash = hash * 31 + (unsigned char)*name++;
  return &buckets[hash % BUCKETS];
}

static struct node *child_named(const struct node *parent, const char *name) {
  struct node *node = parent->children ? *bucket_of(parent, name) : NULL;
  while (node && (node->parent != parent || !is(node->name, name))) node = node->next_in_bucket;
  return node;
}

/* Returns the node of a real path, and adds it if need be. */
struct node *add_node(const char *path) {
  struct node *node = &root_node;
  for (const char *at = path + 1, *end; *at; at = end + (*end == '/')) {
    char name[PATH_MAX];
    end = strchrnul(at, '/');
    if (*path != '/' || end == at || end - at >= PATH_MAX) refuse("not a real path", path);
    *(char *)mempcpy(name, at, (size_t)(end - at)) = '\0';
    struct node *child = child_named(node, name);
    if (!child) {
      char *own_path = memcpy(allocate_for_good((size_t)(end - path) + 1), path, (size_t)(end - path));
      child = last_node = last_node->next = allocate_for_good(sizeof *child);
      *child = (struct node){own_path, own_path + (at - path), .parent = node, .sibling = node->children, .held = -1};
      node->children = child;
      child->next_in_bucket = *bucket_of(node, name);
      *bucket_of(node, name) = child;
    }
    node = child;
  }
  return node;
}

static struct node *mark_above(struct node *node, bool hidden) {
  for (struct node *above = node->parent; above; above = above->parent) {
    above->above_rule = true;
    above->above_hidden |= hidden;
  }
  return node;
}

struct node *add_table_rule(const char *path, enum access access) {
  struct node *node = mark_above(add_node(path), access == HIDDEN);
  node->has_rule = true;
  node->access = access;
  if (node->parent) node->parent->has_hidden_entry |= access == HIDDEN;
  if (node->parent) node->parent->has_readable_entry |= access == READABLE;
  return node;
}

static bool may_ignore_case(struct node *folder);

void read_table(const struct script *script) {
  for (const struct directive *each = script->directives; each->verb != EXEC; each++) {
    const char *path = each->operands[0];
    if (each->verb == PATH_HIDDEN) add_table_rule(path, HIDDEN);
    if (each->verb == PATH_READABLE) add_table_rule(path, READABLE);
    if (each->verb == PATH_WRITABLE) add_table_rule(path, WRITABLE);
    if (each->verb == PATH_BROKERED) add_table_rule(path, BROKERED);
    if (each->verb == PINNED) mark_above(add_node(path), false)->pinned = true;
    if (each->verb == SHARED) add_node(path)->shared = true;
    if (each->verb == MASKED) add_node(path)->masked = true;
    if (each->verb == WORKSPACE) add_node(path)->is_workspace = true;
    if (each->verb == DISCARDED) add_node(path)->discarded = true;
    if (each->verb == STAND_IN) add_node(path)->stand_in = each->operands[1];
    if (each->verb == READ_PATTERN) add_pattern(HIDDEN);
    if (each->verb == WRITE_PATTERN) add_pattern(READABLE);
    /* An exception keeps its case, so that a spelling can only lose access. */
    if (each->verb == GLOB_MATCH || each->verb == GLOB_EXCEPT)
      add_glob(each, each->verb == GLOB_MATCH && may_ignore_case(add_node(path)));
  }
  root_node.kernel_reads = !options[ENFORCE];
}

/* A folder that does not exist yet will be like its parent. An unknown file system may ignore case. */
static bool may_ignore_case(struct node *folder) {
  /* ext4, btrfs, XFS, tmpfs, overlayfs and f2fs. */
  static const unsigned KNOWN[] = {0xef53, 0x9123683e, 0x58465342, 0x01021994, 0x794c7630, 0xf2f52010};
  if (folder->letter_case == CASE_UNKNOWN) {
    struct statfs system;
    long flags = 0;
    int fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ignores = true;
    if (fstatfs(fd, &system) == 0) {
      for (size_t i = 0; i < sizeof KNOWN / sizeof *KNOWN; i++) ignores &= (unsigned)system.f_type != KNOWN[i];
      ignores |= syscall(SYS_ioctl, fd, GET_FLAGS, &flags) == 0 && (flags & CASEFOLD_FLAG);
    } else if (folder->parent) {
      ignores = may_ignore_case(folder->parent);
    }
    close(fd);
    folder->letter_case = ignores ? CASE_IGNORED : CASE_MATTERS;
  }
  return folder->letter_case == CASE_IGNORED;
}

static const char *past_non_ascii(const char *text) {
  while (*text & 0x80) text++;
  return text;
}

/*
 * Whether such a folder might take the name for the rule's. FAT drops final dots and spaces. Unicode
 * folding drops invisible characters, and turns a few others into the letters f, i, k, l, s and t.
 */
bool may_be_folded_to(const char *name, const char *rule) {
  for (; *name && !(*name & 0x80) && tolower((unsigned char)*name) == tolower((unsigned char)*rule); name++) rule++;
  if (!(*name & 0x80)) return !*rule && !name[strspn(name, ". ")];
  name = past_non_ascii(name);
  for (rule = past_non_ascii(rule); !may_be_folded_to(name, rule); rule++)
    if (!*rule || !strchr("fiklstFIKLST", *rule)) return false;
  return true;
}

/* Finds the rule that another spelling of a name leads to. `path` ends with that name. */
static struct node *child_by_other_spelling(struct node *folder, const char *path, const char *name) {
  struct stat named, ruled;
  bool exists = lstat(path, &named) == 0;
  for (struct node *child = folder->children; child; child = child->sibling) {
    /* A grant is left out, so that a spelling can only lose access. */
    bool guards = child->has_rule ? child->access <= READABLE : child->above_rule || child->pinned;
    if (!guards) continue;
    bool both = exists && lstat(child->path, &ruled) == 0;
    /* Some file systems make up an inode number for each spelling, so a likely name is enough. */
    if ((both && is_same_file(&named, &ruled)) || (may_be_folded_to(name, child->name) && both == exists)) return child;
  }
  return NULL;
}

/* `hidden_to` becomes the length of the deepest folder on the way that is hidden. */
static struct verdict verdict_of_table(const char *path, size_t *hidden_to) {
  char copy[PATH_MAX];
  struct verdict verdict = {.access = HIDDEN, .least_beside = BROKERED};
  struct node *node = &root_node;
  char *name = strcpy(copy, path) + 1;
  for (;;) {
    verdict.folder_access = verdict.access;
    verdict.node = node;
    if (!node) return verdict;
    if (node->has_rule) {
      verdict.access = node->access;
      verdict.shared = node->shared;
      verdict.masked = node->masked;
      verdict.masked_device = node->masked_device;
    }
    if (verdict.access == HIDDEN) *hidden_to = (size_t)(name - copy);
    verdict.kernel_reads |= node->kernel_reads;
    verdict.in_workspace |= node->is_workspace;
    verdict.discarded |= node->discarded;
    if (!*name) return verdict;
    char *end = strchrnul(name, '/'), after = *end;
    *end = '\0';
    struct node *child = child_named(node, name);
    if (!child && node->above_rule && may_ignore_case(node)) child = child_by_other_spelling(node, copy, name);
    *end = after;
    if (!after) verdict.least_beside = node->has_hidden_entry ? HIDDEN : node->has_readable_entry ? READABLE : BROKERED;
    name = end + (after == '/');
    node = child;
  }
}

struct verdict verdict_on(const char *path) {
  size_t hidden_to = 0;
  struct verdict verdict = verdict_of_table(path, &hidden_to);
  /* A hidden folder may be a match. The table then says which grants inside it stay open. */
  enum access limit = verdict.access == HIDDEN ? BROKERED : limit_by_patterns(path, hidden_to);
  verdict.matched = limit != BROKERED;
  if (limit < verdict.access) verdict.access = limit;
  return verdict;
}
