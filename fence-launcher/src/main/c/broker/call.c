/* Receives and answers a trapped call, and reads what the caller has: memory, status, descriptors. */
#include "broker.h"

#include <sched.h>
#include <sys/uio.h>

static const unsigned long RECEIVE = 0xc0502100, SEND = 0xc0182101, ID_VALID = 0x40082102, ADD_FD = 0x40182103;
enum { CONTINUE = 1, AND_SEND = 2, FIRST_READ = 256, PAGE = 4096 };

char **const *options;
/* The second is /proc/self/fd, through which a file that was opened with O_PATH is used. */
int listener = -1, own_descriptors = -1;

/* The call whose caller's status was last read. */
static uint64_t status_of;
static char status_text[PAGE];

void forget_status(void) { status_of = 0; }

long result_of(long returned) { return returned < 0 ? -errno : returned; }

/* False if a signal has interrupted the call meanwhile. */
bool receive_call(struct call *call) {
  *call = (struct call){0};
  return syscall(SYS_ioctl, listener, RECEIVE, call) == 0;
}

bool is_waiting(const struct call *call) { return syscall(SYS_ioctl, listener, ID_VALID, &call->id) == 0; }

void answer(const struct call *call, long result) {
  struct {
    uint64_t id;
    int64_t value;
    int32_t error;
    uint32_t flags;
  } response = {.id = call->id};
  if (result == PASS_ON) response.flags = CONTINUE;
  else if (result < 0) response.error = (int32_t)result;
  else response.value = result;
  if (result != ANSWERED) syscall(SYS_ioctl, listener, SEND, &response);
}

static int open_in_proc(long id, const char *name) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%ld/%s", id, name);
  return open(path, O_RDONLY);
}

/* The caller's folder in /proc, kept while it goes on calling. Once that thread has ended, nothing is in it. */
static int caller_folder(const struct call *call, bool afresh) {
  static int folder = -1;
  static uint32_t thread;
  if (afresh || thread != call->thread) {
    close(folder);
    folder = open_in_proc(thread = call->thread, "");
  }
  return folder;
}

/* The broker stays on one processor while this thread makes all the calls. Otherwise it is 0. */
static uint32_t followed_thread;
static cpu_set_t all_processors, one_processor;

void leave_processor(uint32_t unless_thread) {
  if (!followed_thread || followed_thread == unless_thread) return;
  sched_setaffinity(0, sizeof all_processors, &all_processors);
  followed_thread = 0;
}

/*
 * To hand over a descriptor, the kernel wakes the caller on an idle processor, which takes as long as
 * all the rest of an open. So both keep to this one meanwhile. A caller with no other thread cannot notice.
 */
static bool share_processor(const struct call *call, cpu_set_t *theirs) {
  struct stat threads;
  /* That folder has two links, and one more for each thread. */
  bool alone = status_of == call->id
                   ? caller_status(call, "\nThreads:", 10) == 1
                   : fstatat(caller_folder(call, false), "task", &threads, 0) == 0 && threads.st_nlink == 3;
  if (!alone || sched_getaffinity((pid_t)call->thread, sizeof *theirs, theirs) < 0) return false;
  if (!followed_thread) {
    CPU_ZERO(&one_processor);
    CPU_SET(sched_getcpu(), &one_processor);
    if (sched_getaffinity(0, sizeof all_processors, &all_processors) < 0) return false;
    sched_setaffinity(0, sizeof one_processor, &one_processor);
    followed_thread = call->thread;
  }
  return sched_setaffinity((pid_t)call->thread, sizeof one_processor, &one_processor) == 0;
}

static long add_descriptor(const struct call *call, int fd, int flags, uint32_t how) {
  struct {
    uint64_t id;
    uint32_t how, source, number, flags;
  } request = {call->id, how, (uint32_t)fd, 0, (uint32_t)flags & O_CLOEXEC};
  return result_of(syscall(SYS_ioctl, listener, ADD_FD, &request));
}

/* Answers the call with a copy of the descriptor. Returns its number in the caller, or an error. */
long give_as(const struct call *call, int fd, int flags) { return add_descriptor(call, fd, flags, AND_SEND); }

/* Gives the caller the result of an open, and closes it. Returns the call's answer. For the broker's thread only. */
long give(const struct call *call, int fd, int flags) {
  cpu_set_t theirs, now;
  if (fd < 0) return -errno;
  bool shared = share_processor(call, &theirs);
  long number = add_descriptor(call, fd, flags, shared ? 0 : AND_SEND);
  /* Another process may have set the caller's processors meanwhile. */
  if (shared && (sched_getaffinity((pid_t)call->thread, sizeof now, &now) < 0 || CPU_EQUAL(&now, &one_processor)))
    sched_setaffinity((pid_t)call->thread, sizeof theirs, &theirs);
  close(fd);
  return shared || number < 0 ? number : ANSWERED;
}

/* Returns 0, or -EPERM if the caller may not be inspected, or -EFAULT. */
long read_memory(const struct call *call, uint64_t address, void *bytes, size_t length) {
  /* A restricted pod refuses process_vm_readv. The file works there too, but it is slower. */
  static bool needs_file;
  struct iovec ours = {bytes, length}, theirs = {(void *)(uintptr_t)address, length};
  ssize_t count = needs_file ? -1 : process_vm_readv((pid_t)call->thread, &ours, 1, &theirs, 1, 0);
  if (count < 0 && (needs_file || errno != EFAULT)) {
    int memory = open_in_proc(call->thread, "mem");
    if (memory < 0) return errno == EACCES ? -EPERM : -errno;
    needs_file = true;
    count = pread(memory, bytes, length, (off_t)address);
    close(memory);
  }
  return count == (ssize_t)length ? 0 : -EFAULT;
}

long read_string(const struct call *call, uint64_t address, char *text, size_t size) {
  for (size_t done = 0, step; done < size; done += step) {
    /* The string may end just before a page that is not mapped. */
    step = PAGE - (address + done) % PAGE;
    if (done == 0 && step > FIRST_READ) step = FIRST_READ;
    if (step > size - done) step = size - done;
    long error = read_memory(call, address + done, text + done, step);
    if (error || memchr(text + done, '\0', step)) return error;
  }
  return -ENAMETOOLONG;
}

ssize_t read_proc(long id, const char *name, char *text, size_t size) {
  int fd = open_in_proc(id, name);
  ssize_t length = read(fd, text, size - 1);
  text[length < 0 ? 0 : length] = '\0';
  close(fd);
  return length;
}

/* A field of the caller's /proc/ID/status, such as "\nTgid:". It is 0 if the caller has gone. */
uint64_t caller_status(const struct call *call, const char *field, int base) {
  /* Opening the file takes longer than reading it. Once its thread has ended, reading it fails. */
  static int status = -1;
  static uint32_t thread;
  char *text = status_text;
  if (status_of != call->id) {
    ssize_t length = thread == call->thread ? pread(status, text, PAGE - 1, 0) : -1;
    if (length <= 0) {
      close(status);
      status = open_in_proc(thread = call->thread, "status");
      length = pread(status, text, PAGE - 1, 0);
    }
    text[length < 0 ? 0 : length] = '\0';
    status_of = call->id;
  }
  const char *line = strstr(text, field);
  return line ? strtoull(line + strlen(field), NULL, base) : 0;
}

/* Trapping umask would be faster than asking each time, but a signal could then make that call fail. */
void use_caller_umask(const struct call *call) {
  static mode_t ours = (mode_t)-1;
  /* A caller that has just been killed has none, and must not leave a file that is open to all. */
  mode_t theirs = (mode_t)caller_status(call, "\nUmask:", 8);
  if (!strstr(status_text, "\nUmask:")) theirs = S_IRWXG | S_IRWXO;
  if (theirs != ours) umask(ours = theirs);
}

/* The link in /proc to a descriptor of the caller's, or with AT_FDCWD to its working directory. */
const char *descriptor_link(const struct call *call, int fd) {
  static char link[64];
  snprintf(link, sizeof link, fd == AT_FDCWD ? "/proc/%u/cwd" : "/proc/%u/fd/%d", call->thread, fd);
  return link;
}

bool read_link(int folder, const char *link, char text[PATH_MAX]) {
  ssize_t length = readlinkat(folder, link, text, PATH_MAX);
  if (length == PATH_MAX) errno = ENAMETOOLONG;
  bool whole = length >= 0 && length < PATH_MAX;
  text[whole ? length : 0] = '\0';
  return whole;
}

/* Reads where a descriptor of the caller's leads, or with AT_FDCWD its working directory. */
bool read_caller_link(const struct call *call, int fd, char text[PATH_MAX]) {
  char link[32] = "cwd";
  if (fd != AT_FDCWD) snprintf(link, sizeof link, "fd/%d", fd);
  return read_link(caller_folder(call, false), link, text) || read_link(caller_folder(call, true), link, text);
}

/* The name of one of our descriptors in `own_descriptors`. It lasts until this thread's next call. */
const char *own_name(int fd) {
  static _Thread_local char name[16];
  snprintf(name, sizeof name, "%d", fd);
  return name;
}
