// usage: proxyload [-t secs] [-i tunnels] [-p proxypid] [-n name] [-o bulk,conn,rtt,idle] PORT|direct
//
// Load tool for an HTTP CONNECT proxy listening on 127.0.0.1:PORT (Linux). It starts its own
// origin on 127.0.0.1 and talks to nothing else; the proxy must allow 127.0.0.1 on any port
// (with -n: a name for it). "direct" leaves the proxy out and gives the physical limit.
// Prints one line of key=value:
//   down_MBps up_MBps    one tunnel, each direction
//   conn1_ps conn32_ps   connect + CONNECT + one request + read to EOF + close, 1 and 32 clients
//   rtt_p50_us rtt_p99_us  one-byte echo through an open tunnel
//   idle_held            of -i tunnels (default 1500), how many still echo after 1 s of silence
//   rss0_MB thr0 rss_MB thr  with -p: the proxy process before and while the tunnels are held
//   errors               failed operations; the exit status is 1 if there were any
// Bounds: each phase ends after -t seconds (default 0.6, at most 5) or at its count cap, each
// socket call after 3 s, opening idle tunnels after 20 s, the whole run after 90 s.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { CHUNK = 256 << 10, MAX_CONNS = 20000, MAX_PINGS = 50000, MAX_IDLE = 8000 };
static const long long MAX_BYTES = 16LL << 30;
static const char REQUEST[] = "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
static const char REPLY[] = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok";
static int proxy_port, origin_port, listener;
static double secs = 0.6, deadline;
static const char *host = "127.0.0.1";
static atomic_long errors, started, finished;
static atomic_llong uploaded;

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec / 1e9;
}
static void die(const char *what) { perror(what); exit(2); }
static struct sockaddr_in loopback(int port) {
  return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}
static int new_socket(void) {
  int fd = socket(AF_INET, SOCK_STREAM, 0), one = 1;
  struct timeval limit = {3, 0};
  if (fd < 0) die("socket");
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &one, sizeof one);
  setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  return fd;
}

// Origin. The first byte picks the service: D streams, U sinks, G answers and closes, others echo.
// The origin closes first, so TIME_WAIT does not use up the client's ports.
static void *source(void *arg) {
  static char data[CHUNK];
  int fd = (long)arg;
  while (write(fd, data, CHUNK) > 0) {}
  close(fd);
  return 0;
}
static void *sink(void *arg) {
  static char data[CHUNK];
  int fd = (long)arg;
  for (ssize_t n; (n = read(fd, data, CHUNK)) > 0;) uploaded += n;
  close(fd);
  return 0;
}
static void *origin(void *unused) {
  int ep = epoll_create1(0);
  struct epoll_event ev = {EPOLLIN, {.fd = listener}}, ready[64];
  epoll_ctl(ep, EPOLL_CTL_ADD, listener, &ev);
  for (;;)
    for (int n = epoll_wait(ep, ready, 64, -1), i = 0; i < n; i++) {
      int fd = ready[i].data.fd;
      char b[256];
      if (fd == listener) {
        if ((ev.data.fd = accept(listener, 0, 0)) >= 0) epoll_ctl(ep, EPOLL_CTL_ADD, ev.data.fd, &ev);
        continue;
      }
      ssize_t got = read(fd, b, sizeof b);
      if (got <= 0) close(fd);
      else if (b[0] == 'D' || b[0] == 'U') {
        pthread_t t;
        epoll_ctl(ep, EPOLL_CTL_DEL, fd, 0);
        if (pthread_create(&t, 0, b[0] == 'D' ? source : sink, (void *)(long)fd)) die("thread");
        pthread_detach(t);
      } else if (b[0] == 'G') {
        if (write(fd, REPLY, sizeof REPLY - 1) < 0) errors++;
        close(fd);
      } else if (write(fd, b, got) != got) close(fd);
    }
  return unused;
}

// A connection to the origin, through the proxy if there is one; -1 (and an error counted) on failure.
static int tunnel(void) {
  int fd = new_socket(), n;
  char b[1024];
  struct sockaddr_in to = loopback(proxy_port ? proxy_port : origin_port);
  if (connect(fd, (void *)&to, sizeof to)) goto fail;
  if (!proxy_port) return fd;
  n = snprintf(b, sizeof b, "CONNECT %s:%d HTTP/1.1\r\nHost: %s:%d\r\n\r\n", host, origin_port, host, origin_port);
  if (write(fd, b, n) != n) goto fail;
  for (n = 0; !memmem(b, n, "\r\n\r\n", 4);) {
    ssize_t got = read(fd, b + n, sizeof b - n);
    if (got <= 0) goto fail;
    n += got;
  }
  if (n > 12 && !memcmp(b + 8, " 200", 4)) return fd;
fail:
  errors++;
  close(fd);
  return -1;
}
static int ping(int fd) {
  char c = 'e';
  if (write(fd, &c, 1) == 1 && read(fd, &c, 1) == 1 && c == 'e') return 1;
  errors++;
  return 0;
}

static double bulk(int up) {
  static char data[CHUNK];
  int fd = tunnel();
  long long total = 0;
  if (fd < 0) return 0;
  if (write(fd, up ? "U" : "D", 1) != 1) errors++;
  double t0 = now();
  while (now() - t0 < secs && total < MAX_BYTES) {
    ssize_t n = up ? write(fd, data, CHUNK) : read(fd, data, CHUNK);
    if (n <= 0) { errors++; break; }
    total += n;
  }
  double rate = (up ? uploaded : total) / (now() - t0) / 1e6;  // bytes that arrived, not bytes queued
  close(fd);
  usleep(50000);
  return rate;
}
static void *churn(void *unused) {
  while (now() < deadline && started++ < MAX_CONNS) {
    char b[256];
    ssize_t n = -1, total = 0;
    int fd = tunnel();
    if (fd < 0) break;
    if (write(fd, REQUEST, sizeof REQUEST - 1) > 0)
      while (total < 256 && (n = read(fd, b, sizeof b)) > 0) total += n;
    if (n == 0 && total == sizeof REPLY - 1) finished++; else errors++;
    close(fd);
  }
  return unused;
}
static double conn_rate(int clients) {
  pthread_t t[32];
  double t0 = now();
  started = finished = 0;
  deadline = t0 + secs;
  for (int i = 0; i < clients; i++) if (pthread_create(t + i, 0, churn, 0)) die("thread");
  for (int i = 0; i < clients; i++) pthread_join(t[i], 0);
  return finished / (now() - t0);
}
static int ascending(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}
static void rtt(void) {
  static double us[MAX_PINGS];
  int fd = tunnel(), n = 0;
  if (fd < 0) return;
  for (double end = now() + secs, t0; n < MAX_PINGS && (t0 = now()) < end && ping(fd);) us[n++] = (now() - t0) * 1e6;
  close(fd);
  qsort(us, n, sizeof *us, ascending);
  if (n) printf("rtt_p50_us=%.1f rtt_p99_us=%.1f ", us[n / 2], us[n * 99 / 100]);
}
static void footprint(int pid, const char *suffix) {
  char line[256];
  long v;
  snprintf(line, sizeof line, "/proc/%d/status", pid);
  FILE *f = pid ? fopen(line, "r") : 0;
  if (!f) return;
  while (fgets(line, sizeof line, f)) {
    if (sscanf(line, "VmRSS: %ld", &v) == 1) printf("rss%s_MB=%.1f ", suffix, v / 1024.0);
    if (sscanf(line, "Threads: %ld", &v) == 1) printf("thr%s=%ld ", suffix, v);
  }
  fclose(f);
}
static void idle(int want, int pid) {
  static int fds[MAX_IDLE];
  int open = 0, held = 0;
  footprint(pid, "0");
  for (double end = now() + 20; open < want && now() < end && (fds[open] = tunnel()) >= 0;) open++;
  sleep(1);
  double end = now() + 10;
  for (int i = 0; i < open && now() < end; i++) held += ping(fds[i]);
  footprint(pid, "");
  printf("idle_held=%d idle_wanted=%d ", held, want);
  if (held < want) errors++;
  while (open) close(fds[--open]);
}

int main(int argc, char **argv) {
  int want = 1500, pid = 0, bad = 0; // Within one proxy's share of 20,000 descriptors.
  const char *only = "bulk,conn,rtt,idle";
  for (int c; (c = getopt(argc, argv, "t:i:p:n:o:")) != -1;) switch (c) {
    case 't': secs = atof(optarg); break;
    case 'i': want = atoi(optarg); break;
    case 'p': pid = atoi(optarg); break;
    case 'n': host = optarg; bad |= strlen(host) > 253; break;
    case 'o': only = optarg; break;
    default: bad = 1;
  }
  if (optind != argc - 1) bad = 1;
  else if (strcmp(argv[optind], "direct")) bad |= (proxy_port = atoi(argv[optind])) < 1 || proxy_port > 65535;
  if (bad || !(secs > 0 && secs <= 5) || want < 0 || want > MAX_IDLE) {
    fprintf(stderr, "usage: proxyload [-t secs] [-i tunnels] [-p proxypid] [-n name] [-o bulk,conn,rtt,idle] PORT|direct\n");
    return 2;
  }
  alarm(90);
  signal(SIGPIPE, SIG_IGN);
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  struct sockaddr_in at = loopback(0);
  socklen_t len = sizeof at;
  pthread_t t;
  listener = new_socket();  // accepted sockets inherit its options
  if (bind(listener, (void *)&at, len) || listen(listener, 4096) || getsockname(listener, (void *)&at, &len)) die("origin");
  origin_port = ntohs(at.sin_port);
  if (pthread_create(&t, 0, origin, 0)) die("thread");

  if (strstr(only, "bulk")) { printf("down_MBps=%.0f ", bulk(0)); printf("up_MBps=%.0f ", bulk(1)); }
  if (strstr(only, "conn")) { printf("conn1_ps=%.0f ", conn_rate(1)); printf("conn32_ps=%.0f ", conn_rate(32)); }
  if (strstr(only, "rtt")) rtt();
  if (strstr(only, "idle")) idle(want, pid);
  printf("errors=%ld\n", (long)errors);
  return errors != 0;
}
