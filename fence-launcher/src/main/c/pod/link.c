/*
 * Carries many connections over standard input and output, in the frames that Link.java describes. A channel
 * may send only as much as its peer has given it credit for, so a slow reader holds up no other channel.
 */
#include "pod.h"

#include <arpa/inet.h>

enum frame { OPEN, DATA, END, STOP, CREDIT, PING };
enum { HEADER = 8, MAX_PAYLOAD = 64 << 10, WINDOW = 512 << 10, MAX_CHANNELS = 4096, MAX_OPENED = 512, MAX_LISTENERS = 3 };

static struct carried {
  uint32_t id;
  int fd;
  /* What has arrived and is not written yet. It never holds more than the window. */
  char *bytes;
  size_t start, end;
  uint32_t credit, to_credit;
  bool sent_end, got_end, is_shut, is_stopped;
} channels[MAX_CHANNELS];
static int count, opened_here, patience_millis;

static struct {
  int fd;
  char kind;
} listeners[MAX_LISTENERS];
static int listener_count;

static char incoming[4 * (HEADER + MAX_PAYLOAD)], outgoing[4 * (HEADER + MAX_PAYLOAD)];
static size_t incoming_size, outgoing_size;
static long heard_at;

void link_listen(int listener, char kind) {
  listeners[listener_count].fd = listener;
  listeners[listener_count++].kind = kind;
}

static void flush(void) {
  for (size_t done = 0; done < outgoing_size;) {
    ssize_t put = write(STDOUT_FILENO, outgoing + done, outgoing_size - done);
    if (put > 0) done += (size_t)put;
    else if (errno != EAGAIN) fail("cannot reach", "the host");
    else if (poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, patience_millis) == 0) refuse("the host", "it has stopped reading");
  }
  outgoing_size = 0;
}

/* Returns where the next frame's payload goes. */
static char *next_payload(void) {
  if (outgoing_size + HEADER + MAX_PAYLOAD > sizeof outgoing) flush();
  return outgoing + outgoing_size + HEADER;
}

static void finish_frame(uint32_t id, enum frame type, size_t length) {
  memcpy(outgoing + outgoing_size, (uint32_t[]){htonl(id), htonl((uint32_t)type << 24 | (uint32_t)length)}, HEADER);
  outgoing_size += HEADER + length;
}

static void send_frame(uint32_t id, enum frame type, const void *payload, size_t length) {
  memcpy(next_payload(), payload, length);
  finish_frame(id, type, length);
}

static void add_channel(uint32_t id, int fd) {
  if (fd >= 0 && count < MAX_CHANNELS) {
    channels[count++] = (struct carried){.id = id, .fd = fd, .credit = WINDOW};
    opened_here += id % 2;
    return;
  }
  close(fd);
  send_frame(id, STOP, "", 0);
  send_frame(id, END, "", 0);
}

static void send_end(struct carried *channel) {
  if (!channel->sent_end) send_frame(channel->id, END, "", 0);
  channel->sent_end = true;
}

static void stop_writing(struct carried *channel) {
  if (!channel->is_stopped) send_frame(channel->id, STOP, "", 0);
  channel->is_stopped = true;
  channel->start = channel->end = 0;
}

static void write_some(struct carried *channel) {
  if (channel->start < channel->end) {
    ssize_t put = send(channel->fd, channel->bytes + channel->start, channel->end - channel->start, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (put < 0 && errno != EAGAIN) stop_writing(channel);
    if (put > 0) channel->start += (size_t)put, channel->to_credit += (uint32_t)put;
  }
  if (channel->to_credit >= WINDOW / 4) {
    send_frame(channel->id, CREDIT, &(uint32_t){htonl(channel->to_credit)}, sizeof(uint32_t));
    channel->to_credit = 0;
  }
  if (channel->start < channel->end) return;
  channel->start = channel->end = 0;
  if (channel->got_end && !channel->is_shut) shutdown(channel->fd, SHUT_WR);
  channel->is_shut = channel->got_end;
}

static void read_some(struct carried *channel) {
  if (channel->sent_end || channel->credit == 0) return;
  ssize_t got = recv(channel->fd, next_payload(), channel->credit < MAX_PAYLOAD ? channel->credit : MAX_PAYLOAD, MSG_DONTWAIT);
  if (got > 0) finish_frame(channel->id, DATA, (size_t)got), channel->credit -= (uint32_t)got;
  else if (got == 0 || errno != EAGAIN) send_end(channel);
}

static void take_data(struct carried *channel, const char *payload, size_t length) {
  if (channel->is_stopped) return;
  if (!channel->bytes && !(channel->bytes = malloc(WINDOW))) fail("cannot allocate", "memory");
  if (channel->end + length > WINDOW) {
    memmove(channel->bytes, channel->bytes + channel->start, channel->end -= channel->start);
    channel->start = 0;
  }
  if (channel->end + length > WINDOW) refuse("malformed frame", "it exceeds the window");
  memcpy(channel->bytes + channel->end, payload, length);
  channel->end += length;
}

static void take_frame(open_channel *open, uint32_t id, enum frame type, const char *payload, size_t length) {
  if (type == PING) return send_frame(0, PING, "", 0);
  if (type == OPEN) return add_channel(id, open(*payload));
  struct carried *channel = channels;
  while (channel < channels + count && channel->id != id) channel++;
  if (channel == channels + count) return;
  uint32_t credit = 0;
  if (type == CREDIT) memcpy(&credit, payload, sizeof credit);
  channel->credit += ntohl(credit);
  if (type == DATA) take_data(channel, payload, length);
  if (type == STOP) shutdown(channel->fd, SHUT_RD), send_end(channel);
  channel->got_end |= type == END;
  write_some(channel);
}

/* False at the end of the stream. */
static bool take_frames(open_channel *open) {
  ssize_t got = read(STDIN_FILENO, incoming + incoming_size, sizeof incoming - incoming_size);
  if (got <= 0) return got < 0 && errno == EAGAIN;
  heard_at = now_millis();
  incoming_size += (size_t)got;
  size_t at = 0;
  for (uint32_t header[2]; incoming_size - at >= HEADER;) {
    memcpy(header, incoming + at, HEADER);
    size_t length = ntohl(header[1]) & 0xffffff;
    if (length > MAX_PAYLOAD) refuse("malformed frame", "it is too long");
    if (incoming_size - at < HEADER + length) break;
    take_frame(open, ntohl(header[0]), ntohl(header[1]) >> 24, incoming + at + HEADER, length);
    at += HEADER + length;
  }
  memmove(incoming, incoming + at, incoming_size -= at);
  return true;
}

static void accept_channel(int listener, char kind) {
  static uint32_t last_id = UINT32_MAX;
  int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
  if (fd < 0) return;
  send_frame(last_id += 2, OPEN, &kind, 1);
  add_channel(last_id, fd);
}

static struct pollfd event_of(const struct carried *channel) {
  short wanted = (short)((!channel->sent_end && channel->credit ? POLLIN : 0) | (channel->start < channel->end ? POLLOUT : 0));
  /* A hang-up is reported whether or not it is asked for, and needs to be seen only once. */
  return (struct pollfd){wanted || !channel->is_stopped ? channel->fd : -1, wanted, 0};
}

static void remove_ended_channels(void) {
  for (int i = 0; i < count; i++) {
    if (!channels[i].sent_end || !channels[i].is_shut) continue;
    close(channels[i].fd);
    free(channels[i].bytes);
    opened_here -= channels[i].id % 2;
    channels[i--] = channels[--count];
  }
}

/* Returns true when `wake` can be read, and false once the JVM has gone or has been silent for too long. */
bool link_serve(open_channel *open, int wake, int patience_seconds) {
  enum { STREAM, WAKE, FIRST_LISTENER, FIRST_CHANNEL = FIRST_LISTENER + MAX_LISTENERS };
  static struct pollfd events[FIRST_CHANNEL + MAX_CHANNELS];
  patience_millis = patience_seconds * 1000;
  heard_at = heard_at ? heard_at : now_millis();
  fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
  for (;;) {
    remove_ended_channels();
    flush();
    int polled = count;
    events[STREAM] = (struct pollfd){STDIN_FILENO, POLLIN, 0};
    events[WAKE] = (struct pollfd){wake, POLLIN, 0};
    for (int i = 0; i < MAX_LISTENERS; i++)
      events[FIRST_LISTENER + i] = (struct pollfd){i < listener_count && opened_here < MAX_OPENED ? listeners[i].fd : -1, POLLIN, 0};
    for (int i = 0; i < polled; i++) events[FIRST_CHANNEL + i] = event_of(&channels[i]);
    long left = heard_at + patience_millis - now_millis();
    if (poll(events, (nfds_t)(FIRST_CHANNEL + polled), left > 0 ? (int)left : 0) < 0 && errno != EINTR) fail("cannot wait for", "events");
    if (events[STREAM].revents ? !take_frames(open) : left <= 0) return false;
    for (int i = 0; i < listener_count && opened_here < MAX_OPENED; i++)
      if (events[FIRST_LISTENER + i].revents) accept_channel(listeners[i].fd, listeners[i].kind);
    for (int i = 0; i < polled; i++) {
      short happened = events[FIRST_CHANNEL + i].revents;
      if (happened & POLLHUP) stop_writing(&channels[i]);
      if (happened) write_some(&channels[i]), read_some(&channels[i]);
    }
    if (events[WAKE].revents) return true;
  }
}
