/*
 * Carries TCP connections from the boundary's loopback to the proxy's Unix socket, or to a port that
 * the wrapper forwards. Each direction has one buffer and is not read until that is empty, so a
 * slow reader holds up only its peer.
 *
 * Neither a Unix socket nor srt's socat can carry a reset, so the bytes to and from the proxy go in
 * frames, which its class Frames describes. A connection that ends with no last frame was reset.
 */
#include "launcher.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>

enum { BUFFER = 64 * 1024, MAX_PAIRS = 4096, TURNS = 16, DRAIN_MILLIS = 1000 };
enum { DIAL_TRIES = 500, DIAL_MICROS = 10000 };
enum { PREFACE = 0xfe, PREFACE_SIZE = 5, HEADER = 3 };

struct listener {
  bool is_listener;
  int fd;
  struct sockaddr_un target;
  const char *greeting;
  struct listener *next;
};

struct flow {
  int from, to;
  size_t start, end;
  /* Whether the buffer holds the last bytes, and whether nothing more is to be done. */
  bool last, finished;
  char bytes[HEADER + BUFFER];
};

struct pair {
  bool is_listener;
  bool closed;
  bool client_was_reset;
  /* For the frame that is arriving: how many header bytes were read, and how much data is left. */
  size_t header_seen, length;
  /* The parts of HEAD_START and HEAD_END that the answer to the greeting has not matched yet. */
  const char *head_start, *head_end;
  struct pair *next_closed;
  struct flow up, down;
};

static const char HEAD_START[] = "HTTP/1.1 200 ", HEAD_END[] = "\r\n\r\n";
static struct listener *listeners;
static struct pair *closed_pairs;
static int events, open_pairs, max_pairs;

/* Each connection first sends the greeting, if there is one, and drops the HTTP answer to it. */
static bool add_listener(const char *host, const char *port, struct sockaddr_un target, const char *greeting) {
  struct sockaddr_storage address;
  socklen_t size = ip_address(host, port, &address);
  if (strlen(greeting) >= BUFFER / 2) refuse("too long", "a relay's greeting");
  int fd = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN * 32) < 0) {
    if (fd >= 0) close(fd);
    return false;
  }
  struct listener *listener = allocate(sizeof *listener);
  *listener = (struct listener){true, fd, target, strcpy(allocate(strlen(greeting) + 1), greeting), listeners};
  listeners = listener;
  return true;
}

void relay_listen(const struct script *script) {
  for (const struct directive *each = script->directives; each->verb != EXEC; each++) {
    char **operands = each->operands;
    if (each->verb != RELAY && each->verb != RELAY_IF_POSSIBLE) continue;
    if (!add_listener(operands[0], operands[1], unix_address(operands[2]), operands[3]) && each->verb == RELAY)
      fail("cannot listen on", operands[0]);
  }
  if (listeners && script->given[SERVE]) open_socket_table();
}

static bool subscribe(int operation, int fd, uint32_t wanted, void *subject) {
  struct epoll_event event = {.events = wanted, .data.ptr = subject};
  return epoll_ctl(events, operation, fd, &event) == 0;
}

void relay_start(int epoll) {
  events = epoll;
  struct rlimit files = {0};
  getrlimit(RLIMIT_NOFILE, &files);
  int last = epoll > FIRST_PRIVATE_FD ? epoll : FIRST_PRIVATE_FD;
  for (struct listener *listener = listeners; listener; listener = listener->next) {
    if (!subscribe(EPOLL_CTL_ADD, listener->fd, EPOLLIN, listener)) fail("cannot start", "a relay");
    last = listener->fd > last ? listener->fd : last;
  }
  /* At the descriptor limit accept would fail, and the loop would spin. So stay below it, with room for the broker. */
  rlim_t spare = (files.rlim_max - (rlim_t)last - 2) * 3 / 8;
  max_pairs = spare < MAX_PAIRS ? (int)spare : MAX_PAIRS;
}

/* Adds a relay to the target of the others, while the launch runs. */
bool relay_add(const char *address, const char *port, const char *greeting) {
  return listeners && add_listener(address, port, listeners->target, greeting) &&
         subscribe(EPOLL_CTL_ADD, listeners->fd, EPOLLIN, listeners);
}

/* While this is on, closing the socket resets it, also when the launcher is killed. */
static void reset_on_close(int fd, bool on) {
  setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){on, 0}, sizeof(struct linger));
}

static void put_header(char *at, size_t length) {
  for (int i = 0; i < HEADER; i++) at[i] = (char)(length >> 8 * (HEADER - 1 - i));
}

/* Leaves only the frames' data in the buffer. The first frame's data is not moved. */
static void strip_headers(struct pair *pair, size_t got) {
  struct flow *flow = &pair->down;
  flow->start = flow->end = 0;
  for (size_t at = 0; at < got && !flow->last;) {
    if (pair->header_seen < HEADER) {
      pair->length = pair->length << 8 | (unsigned char)flow->bytes[at++];
      flow->last = ++pair->header_seen == HEADER && pair->length == 0;
      continue;
    }
    size_t count = pair->length < got - at ? pair->length : got - at;
    if (flow->start == flow->end) flow->start = flow->end = at;
    else memmove(flow->bytes + flow->end, flow->bytes + at, count);
    flow->end += count;
    at += count;
    if ((pair->length -= count) == 0) pair->header_seen = 0;
  }
}

/* False if the proxy refused the tunnel. The client does not speak HTTP, so it gets no reason. */
static bool skip_answer(struct pair *pair) {
  struct flow *flow = &pair->down;
  while (*pair->head_end && flow->start < flow->end) {
    char byte = flow->bytes[flow->start++];
    if (*pair->head_start && byte != *pair->head_start++) return false;
    pair->head_end = byte == *pair->head_end ? pair->head_end + 1 : HEAD_END + (byte == '\r');
  }
  return !(flow->last && *pair->head_end);
}

enum progress { WAITING, MORE_TO_DO, BROKEN };

static enum progress read_client(struct pair *pair) {
  struct flow *flow = &pair->up;
  ssize_t got = recv(flow->from, flow->bytes + HEADER, BUFFER, MSG_DONTWAIT);
  if (got < 0) return errno == EAGAIN ? WAITING : BROKEN;
  if (got == 0 && pair->client_was_reset) return BROKEN;
  put_header(flow->bytes, (size_t)got);
  flow->start = 0;
  flow->end = HEADER + (size_t)got;
  flow->last = got == 0;
  return MORE_TO_DO;
}

static enum progress read_proxy(struct pair *pair) {
  ssize_t got = recv(pair->down.from, pair->down.bytes, sizeof pair->down.bytes, MSG_DONTWAIT);
  if (got <= 0) return got < 0 && errno == EAGAIN ? WAITING : BROKEN;
  strip_headers(pair, (size_t)got);
  return skip_answer(pair) ? MORE_TO_DO : BROKEN;
}

static enum progress advance(struct pair *pair, struct flow *flow) {
  bool down = flow == &pair->down;
  for (int turn = 0; turn < TURNS; turn++) {
    if (flow->finished) return WAITING;
    if (flow->start < flow->end) {
      size_t length = flow->end - flow->start;
      ssize_t put = send(flow->to, flow->bytes + flow->start, length, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (put >= 0) {
        flow->start += (size_t)put;
      } else if (errno == EAGAIN) {
        return WAITING;
      } else {
        /* The peer has stopped reading, but may have sent its reason, such as a 403. */
        flow->finished = true;
        /* A reset is reported once, so reading would now find what looks like an orderly end. */
        pair->client_was_reset |= down && errno != EPIPE;
      }
    } else if (flow->last) {
      /* Each direction ends by itself: a client may close its half and still await the answer. */
      flow->finished = true;
      if (down) {
        reset_on_close(flow->to, false);
        shutdown(flow->to, SHUT_WR);
      }
    } else {
      enum progress progress = down ? read_proxy(pair) : read_client(pair);
      if (progress != MORE_TO_DO) return progress;
    }
  }
  return MORE_TO_DO;
}

static const uint32_t ANY_CHANGE = EPOLLIN | EPOLLOUT | EPOLLET;

static void close_pair(struct pair *pair) {
  close(pair->up.from);
  close(pair->down.from);
  pair->closed = true;
  pair->next_closed = closed_pairs;
  closed_pairs = pair;
}

static void serve_pair(struct pair *pair) {
  if (pair->closed) return;
  enum progress up = advance(pair, &pair->up), down = advance(pair, &pair->down);
  if (up == BROKEN || down == BROKEN || (pair->up.finished && pair->down.finished)) {
    close_pair(pair);
  } else if (up == MORE_TO_DO || down == MORE_TO_DO) {
    /* Subscribing again queues it behind the others, so one busy stream starves no signal. */
    subscribe(EPOLL_CTL_MOD, pair->up.from, ANY_CHANGE, pair);
    subscribe(EPOLL_CTL_MOD, pair->down.from, ANY_CHANGE, pair);
  }
}

static void start_flow(struct flow *flow, int from, int to) {
  flow->from = from;
  flow->to = to;
  flow->start = flow->end = 0;
  flow->last = flow->finished = false;
}

/* Takes over both sockets. Returns NULL if the connection cannot be carried. */
static struct pair *start_pair(int client, int outside) {
  reset_on_close(client, true);
  struct pair *pair = outside >= 0 && open_pairs < max_pairs ? malloc(sizeof *pair) : NULL;
  if (!pair) {
    close(client);
    if (outside >= 0) close(outside);
    return NULL;
  }
  open_pairs++;
  /* Field by field, so that the pages of an idle pair's buffers are never touched. */
  pair->is_listener = pair->closed = pair->client_was_reset = false;
  pair->header_seen = pair->length = 0;
  pair->head_start = HEAD_START;
  pair->head_end = "";
  start_flow(&pair->up, client, outside);
  start_flow(&pair->down, outside, client);
  setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  if (!subscribe(EPOLL_CTL_ADD, client, ANY_CHANGE, pair) || !subscribe(EPOLL_CTL_ADD, outside, ANY_CHANGE, pair))
    close_pair(pair);
  return pair;
}

/* Carries a connection that the JVM has asked for, to a server inside. */
void relay_carry(int inner, int jvm) {
  /* With the usual 200 KB, this process and the JVM wait for each other at every third frame. */
  setsockopt(jvm, SOL_SOCKET, SO_SNDBUF, &(int){16 * BUFFER}, sizeof(int));
  start_pair(inner, jvm);
}

static void greet(struct pair *pair, uint32_t command, const char *greeting) {
  size_t length = strlen(greeting);
  char *bytes = pair->up.bytes;
  bytes[0] = (char)PREFACE;
  memcpy(bytes + 1, &(uint32_t){htonl(command)}, sizeof command);
  put_header(bytes + PREFACE_SIZE, length);
  memcpy(bytes + PREFACE_SIZE + HEADER, greeting, length);
  pair->up.end = PREFACE_SIZE + (length ? HEADER + length : 0);
  if (length) pair->head_end = HEAD_END;
}

/*
 * The wrapper may not be listening yet, and an older srt has a backlog of five. A dropped SYN is
 * sent again only after a second, so a new socket is tried sooner.
 */
static int dial_port(const char *port) {
  struct sockaddr_storage address;
  socklen_t size = ip_address("127.0.0.1", port, &address);
  for (int try = 0; try < DIAL_TRIES; try++) {
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0, DIAL_MICROS}, sizeof(struct timeval));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(fd, (struct sockaddr *)&address, size) == 0) return fd;
    if (errno != EINPROGRESS) usleep(DIAL_MICROS);
    close(fd);
  }
  return -1;
}

/* This blocks only while the proxy's backlog is full, which slows the clients as it should. */
static int dial_target(const struct sockaddr_un *target) {
  if (*target->sun_path >= '1' && *target->sun_path <= '9') return dial_port(target->sun_path);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(fd, (const struct sockaddr *)target, sizeof *target) == 0) return fd;
  close(fd);
  return -1;
}

static void accept_client(struct listener *listener) {
  int client = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);
  if (client < 0) return;
  uint32_t command = command_behind(client);
  struct pair *pair = start_pair(client, open_pairs < max_pairs ? dial_target(&listener->target) : -1);
  if (pair) greet(pair, command, listener->greeting);
}

void relay_handle(void *subject) {
  if (*(bool *)subject) accept_client(subject);
  else serve_pair(subject);
}

/* Pairs are freed between batches of events, since a later event in one may still name them. */
void relay_sweep(void) {
  while (closed_pairs) {
    struct pair *pair = closed_pairs;
    closed_pairs = pair->next_closed;
    free(pair);
    open_pairs--;
  }
}

/* A client may send and exit at once. Its bytes must still arrive, as they would with no relay. */
void relay_drain(void) {
  long deadline = now_millis() + DRAIN_MILLIS;
  struct epoll_event event;
  for (long left = DRAIN_MILLIS; left > 0; left = deadline - now_millis()) {
    if (epoll_wait(events, &event, 1, open_pairs ? (int)left : 0) <= 0) return;
    relay_handle(event.data.ptr);
    relay_sweep();
  }
}
