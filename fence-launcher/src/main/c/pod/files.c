/*
 * Writes the files that the JVM sends, and sends back those that have changed, in the records that
 * FileRecord.java describes. It judges nothing: the JVM does, because it cannot trust a pod.
 */
#include "pod.h"

#include <dirent.h>
#include <endian.h>
#include <limits.h>

enum kind { FOLDER = 'd', REGULAR = 'f', LINK = 'l', REMOVED = 'x', MOVED_OUT = 'm', FAILED = '!', ROOT = 'r', BEGIN = 'b', COLLECT = 'c', KEEP = 'k', DONE = 'e' };
enum { CHUNK = 64 << 10, STACK = 8 << 20, MODE = 0777, TICK_MICROS = 11000 };
static const int64_t NANOS = 1000000000;

struct __attribute__((packed)) header {
  uint8_t kind;
  uint16_t mode;
  uint64_t modified;
  uint16_t path_length;
};

struct entry {
  char *path;
  mode_t mode;
  ino_t inode;
  /* It is 0 if the file could change again within the same tick of the clock. */
  int64_t changed;
  bool is_seen;
};

/* `known` is what the JVM has, sorted by path. `found` takes its place once the JVM has kept a collection. */
static struct list {
  struct entry *entries;
  size_t count, room;
} known, found, roots;

static FILE *in, *out;
static char path[PATH_MAX + NAME_MAX + 1], chunk[CHUNK + 1];
static int64_t scan_began, kept_scan_began, bytes_left;
static bool sends;

static int64_t nanos(struct timespec time) { return time.tv_sec * NANOS + time.tv_nsec; }

static void add(struct list *list, struct entry entry) {
  if (list->count == list->room) list->entries = realloc(list->entries, (list->room = 2 * list->room + 64) * sizeof entry);
  if (!list->entries || !(entry.path = strdup(entry.path))) fail("cannot allocate", "memory");
  list->entries[list->count++] = entry;
}

static void clear(struct list *list) {
  while (list->count > 0) free(list->entries[--list->count].path);
}

static int by_path(const void *one, const void *other) {
  return strcmp(((const struct entry *)one)->path, ((const struct entry *)other)->path);
}

static void send_header(enum kind kind, const char *name, mode_t mode, int64_t modified) {
  struct header header = {kind, htobe16(mode & MODE), htobe64((uint64_t)modified), htobe16((uint16_t)strlen(name))};
  fwrite(&header, sizeof header, 1, out);
  fputs(name, out);
}

static void send_chunk(const char *bytes, size_t length) {
  fwrite(&(uint32_t){htobe32((uint32_t)length)}, sizeof(uint32_t), 1, out);
  fwrite(bytes, 1, length, out);
}

static void send_failure(int error) {
  send_header(FAILED, path, error == EFBIG, 0);
  send_chunk(strerror(error), strlen(strerror(error)));
  send_chunk("", 0);
}

static void send_content(int folder, const char *name, const struct stat *status) {
  bool is_link = S_ISLNK(status->st_mode), is_locked = !is_link && !(status->st_mode & S_IRUSR);
  if (status->st_size > bytes_left) return send_failure(EFBIG);
  bytes_left -= status->st_size;
  if (is_locked) fchmodat(folder, name, status->st_mode | S_IRUSR, 0);
  int fd = is_link ? -1 : openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  ssize_t got = is_link ? readlinkat(folder, name, chunk, CHUNK) : fd < 0 ? -1 : read(fd, chunk, CHUNK);
  if (got >= 0) {
    send_header(is_link ? LINK : REGULAR, path, status->st_mode, nanos(status->st_mtim));
    /* No further than its size, or a log that is still growing would never end. */
    for (off_t left = status->st_size; got > 0 && left > 0; got = left > 0 && !is_link ? read(fd, chunk, CHUNK) : 0) {
      send_chunk(chunk, (size_t)(got < left ? got : left));
      left -= got;
    }
    send_chunk("", 0);
  }
  if (got < 0 && errno != ENOENT) send_failure(errno);
  if (is_locked) fchmodat(folder, name, status->st_mode, 0);
  close(fd);
}

static void visit(int folder, const char *name);

static void visit_entries(int folder, const char *name, mode_t mode) {
  bool is_locked = (mode & (S_IRUSR | S_IXUSR)) != (S_IRUSR | S_IXUSR);
  size_t length = strlen(path);
  if (is_locked) fchmodat(folder, name, mode | S_IRWXU, 0);
  int fd = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  DIR *entries = fd < 0 ? NULL : fdopendir(fd);
  if (!entries && errno != ENOENT) send_failure(errno);
  for (struct dirent *entry; entries && (entry = readdir(entries));) {
    if (is(entry->d_name, ".") || is(entry->d_name, "..")) continue;
    strcpy(stpcpy(path + length, "/"), entry->d_name);
    visit(fd, entry->d_name);
  }
  path[length] = '\0';
  if (is_locked) fchmod(fd, mode);
  if (entries) closedir(entries);
}

/* `path` holds the entry's whole path. Sockets and FIFOs are left out. */
static void visit(int folder, const char *name) {
  struct stat status;
  if (strlen(path) >= PATH_MAX) return send_failure(ENAMETOOLONG);
  if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0) return errno == ENOENT ? (void)0 : send_failure(errno);
  bool is_folder = S_ISDIR(status.st_mode);
  if (!is_folder && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) return;
  int64_t changed = nanos(status.st_ctim);
  struct entry now = {path, status.st_mode, status.st_ino, changed < scan_began ? changed : 0, false};
  struct entry *before = known.count ? bsearch(&now, known.entries, known.count, sizeof now, by_path) : NULL;
  bool is_same = before && before->mode == now.mode && (is_folder || (before->inode == now.inode && before->changed == changed));
  if (before) before->is_seen = true;
  add(&found, now);
  if (sends && !is_same && is_folder) send_header(FOLDER, path, status.st_mode, 0);
  if (sends && !is_same && !is_folder) send_content(folder, name, &status);
  if (is_folder) visit_entries(folder, name, status.st_mode);
}

/*
 * The folder above a grant is writable here, so "mv notes .." succeeds. Reporting that as a removal would delete
 * the host's only copy. A file that was born since the last scan may only have been given a free inode number.
 */
static void send_moved_out(const char *root) {
  *strrchr(strcpy(path, root), '/') = '\0';
  DIR *above = is(path, "/tmp") ? NULL : opendir(path);
  for (struct dirent *name; above && (name = readdir(above));) {
    struct identity stray = identify(dirfd(above), name->d_name);
    if (!stray.inode || stray.birth_seconds * NANOS + stray.birth_nanos > kept_scan_began) continue;
    for (struct entry *each = known.entries; each < known.entries + known.count; each++)
      if (!each->is_seen && each->inode == stray.inode) send_header(MOVED_OUT, each->path, 0, 0);
  }
  if (above) closedir(above);
}

static void scan(bool sends_changes) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  scan_began = nanos(now);
  sends = sends_changes;
  clear(&found);
  for (size_t i = 0; i < roots.count; i++) {
    strcpy(path, roots.entries[i].path);
    visit(AT_FDCWD, roots.entries[i].path);
  }
  size_t seen = 0;
  while (seen < known.count && known.entries[seen].is_seen) seen++;
  for (size_t i = 0; seen < known.count && i < roots.count; i++) send_moved_out(roots.entries[i].path);
  for (struct entry *each = known.entries; each && each < known.entries + known.count; each++) {
    if (!each->is_seen) send_header(REMOVED, each->path, 0, 0);
    each->is_seen = false;
  }
  send_header(DONE, "", 0, 0);
  fflush(out);
}

static void sort(struct list *list) {
  if (list->count) qsort(list->entries, list->count, sizeof *list->entries, by_path);
}

/* The JVM may have part of a collection that it did not keep, and must hear if that part is removed. */
static void remember_unkept(void) {
  size_t sorted = known.count;
  for (size_t i = 0; i < found.count; i++)
    if (!sorted || !bsearch(&found.entries[i], known.entries, sorted, sizeof *known.entries, by_path))
      add(&known, (struct entry){.path = found.entries[i].path});
  if (known.count > sorted) sort(&known);
}

static void keep(void) {
  struct list former = known;
  kept_scan_began = scan_began;
  known = found;
  found = former;
  clear(&found);
  sort(&known);
}

static void receive(void *bytes, size_t length) {
  if (fread(bytes, 1, length, in) != length) pthread_exit(NULL);
}

static size_t receive_chunk(void) {
  uint32_t length;
  receive(&length, sizeof length);
  if ((length = be32toh(length)) > CHUNK) refuse("malformed record", "a chunk is too long");
  receive(chunk, length);
  chunk[length] = '\0';
  return length;
}

/* Only a new name is made, so a symlink that a command has planted cannot lead to a file of ours. */
static int make(enum kind kind, mode_t mode) {
  if (kind == LINK) return symlink(chunk, path);
  if (kind == REGULAR) return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (mkdir(path, S_IRWXU) < 0 && errno != EEXIST) return -1;
  /* This fails on a mount point, which is root's and open to all. */
  chmod(path, mode | S_IRWXU);
  return 0;
}

static void make_parents(void) {
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH);
  }
}

/* Returns an error number, or 0. */
static int extract(enum kind kind, mode_t mode, int64_t modified) {
  if (kind == LINK) receive_chunk();
  int fd = make(kind, mode);
  if (fd < 0 && errno == ENOENT) make_parents(), fd = make(kind, mode);
  int error = fd < 0 ? errno : 0;
  if (kind == FOLDER) return error;
  for (size_t length; (length = receive_chunk()) > 0;)
    if (!error && !write_all(fd, chunk, length)) error = errno;
  if (kind == REGULAR && !error && fchmod(fd, mode) < 0) error = errno;
  if (kind == REGULAR) close(fd);
  struct timespec time = {modified / NANOS, modified % NANOS};
  if (!error) utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW);
  return error;
}

static void *serve(void *unused) {
  /* Only the first failure is sent, because the JVM reads nothing while it is writing. */
  for (bool has_failed = false;;) {
    struct header header;
    receive(&header, sizeof header);
    size_t length = be16toh(header.path_length);
    if (length >= PATH_MAX) refuse("malformed record", "a path is too long");
    receive(path, length);
    path[length] = '\0';
    if (header.kind == ROOT) {
      add(&roots, (struct entry){.path = path});
    } else if (header.kind == BEGIN) {
      usleep(TICK_MICROS);
      scan(false);
      keep();
    } else if (header.kind == COLLECT) {
      bytes_left = (int64_t)be64toh(header.modified);
      remember_unkept();
      scan(true);
    } else if (header.kind == KEEP) {
      keep();
    } else {
      int error = extract(header.kind, be16toh(header.mode), (int64_t)be64toh(header.modified));
      if (error && !has_failed) send_failure(error);
      has_failed |= error != 0;
    }
  }
  return unused;
}

/* A thread of the pod's first process, which no command can kill. Returns the socket that it serves. */
int start_file_server(void) {
  static char buffers[2][CHUNK];
  int pair[2];
  pthread_t thread;
  if (in || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0) return -1;
  if (!(in = fdopen(pair[1], "r")) || !(out = fdopen(dup(pair[1]), "w"))) fail("cannot open", "a socket");
  setvbuf(in, buffers[0], _IOFBF, CHUNK);
  setvbuf(out, buffers[1], _IOFBF, CHUNK);
  if (!start_thread(&thread, STACK, serve, NULL)) fail("cannot start", "the file server");
  return pair[0];
}
