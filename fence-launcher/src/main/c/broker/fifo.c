/*
 * Opening a FIFO waits for its other end, and opening a leased file for the lease. So each
 * such open has a thread, and the broker goes on.
 */
#include "broker.h"

#include <stdatomic.h>

/* With the first, the kernel restarts the call or fails it with EINTR, as the signal's handler asks. */
enum { ERESTARTSYS = 512, MAX_WAITERS = 256, STACK = 256 << 10 };

static struct waiter {
  struct call call;
  int file, flags;
  pthread_t thread;
  /* The answer to give if the open is interrupted, or 0. */
  atomic_int interruption;
  atomic_bool done;
} *waiters[MAX_WAITERS];
static int count;

static void ignore(int signal_number) { (void)signal_number; }

static void *wait_for_other_end(void *argument) {
  struct waiter *waiter = argument;
  sigset_t wake;
  sigemptyset(&wake);
  sigaddset(&wake, SIGURG);
  pthread_sigmask(SIG_UNBLOCK, &wake, NULL);
  int fd;
  do fd = openat(own_descriptors, own_name(waiter->file), waiter->flags, 0);
  while (fd < 0 && errno == EINTR && !waiter->interruption);
  long error = errno == EINTR ? waiter->interruption : -errno;
  /* The handing over must not be interrupted. */
  pthread_sigmask(SIG_BLOCK, &wake, NULL);
  long given = fd < 0 ? error : give_as(&waiter->call, fd, waiter->flags);
  if (given < 0) answer(&waiter->call, given);
  close(fd);
  waiter->done = true;
  return NULL;
}

/* Once the broker has a call, the kernel lets only a fatal signal end the caller's wait. */
static bool has_signal(const struct call *call) {
  forget_status();
  uint64_t pending = caller_status(call, "\nSigPnd:", 16);
  /* The kernel gives a process's signal to its first thread, unless that blocks it. */
  if (caller_status(call, "\nTgid:", 10) == call->thread) pending |= caller_status(call, "\nShdPnd:", 16);
  return (pending & ~caller_status(call, "\nSigBlk:", 16)) != 0;
}

bool has_waiting_fifos(void) { return count > 0; }

/* Ends each open whose caller has gone or has a signal. */
void tend_fifos(void) {
  for (int i = count - 1; i >= 0; i--) {
    struct waiter *waiter = waiters[i];
    if (!waiter->done && is_waiting(&waiter->call) && !has_signal(&waiter->call)) continue;
    /* It is waited for, or the FIFO would seem to have a reader or a writer that has gone. */
    for (waiter->interruption = -ERESTARTSYS; !waiter->done; usleep(100)) pthread_kill(waiter->thread, SIGURG);
    pthread_join(waiter->thread, NULL);
    close(waiter->file);
    free(waiter);
    waiters[i] = waiters[--count];
  }
}

long open_on_thread(const struct call *call, int file, int flags) {
  if (count == MAX_WAITERS) return -ENFILE;
  sigaction(SIGURG, &(struct sigaction){.sa_handler = ignore}, NULL);
  struct waiter *waiter = allocate(sizeof *waiter);
  *waiter = (struct waiter){.call = *call, .file = dup(file), .flags = flags};
  if (waiter->file >= 0 && start_thread(&waiter->thread, STACK, wait_for_other_end, waiter)) {
    waiters[count++] = waiter;
    return ANSWERED;
  }
  close(waiter->file);
  free(waiter);
  return -ENFILE;
}

long open_fifo(const struct call *call, int file, int flags) {
  tend_fifos();
  if ((flags & O_NONBLOCK) || (flags & O_ACCMODE) == O_RDWR)
    return give(call, openat(own_descriptors, own_name(file), flags, 0), flags);
  return open_on_thread(call, file, flags);
}
