package dev.fence4j.linux;

/** The system calls that the filter names, with their numbers on x86-64 and on arm64. */
enum Syscall {
  IOCTL(16, 29),
  SOCKET(41, 198),
  SOCKETPAIR(53, 199),
  CLONE(56, 220),
  KILL(62, 129),
  SYSLOG(103, 116),
  PIVOT_ROOT(155, 41),
  MOUNT(165, 40),
  UMOUNT2(166, 39),
  ADD_KEY(248, 217),
  REQUEST_KEY(249, 218),
  KEYCTL(250, 219),
  UNSHARE(272, 97),
  PERF_EVENT_OPEN(298, 241),
  OPEN_BY_HANDLE_AT(304, 265),
  SETNS(308, 268),
  BPF(321, 280),
  USERFAULTFD(323, 282),
  PIDFD_SEND_SIGNAL(424, 424),
  IO_URING_SETUP(425, 425),
  IO_URING_ENTER(426, 426),
  IO_URING_REGISTER(427, 427),
  OPEN_TREE(428, 428),
  MOVE_MOUNT(429, 429),
  FSOPEN(430, 430),
  FSPICK(433, 433),
  CLONE3(435, 435),
  MOUNT_SETATTR(442, 442);

  private final int x86;
  private final int arm;

  Syscall(int x86, int arm) {
    this.x86 = x86;
    this.arm = arm;
  }

  int number(Architecture architecture) {
    return architecture == Architecture.X86_64 ? x86 : arm;
  }
}
