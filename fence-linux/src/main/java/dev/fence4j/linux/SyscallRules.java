package dev.fence4j.linux;

import static dev.fence4j.launcher.kernel.Abi.AF_INET;
import static dev.fence4j.launcher.kernel.Abi.AF_INET6;
import static dev.fence4j.launcher.kernel.Abi.AF_NETLINK;
import static dev.fence4j.launcher.kernel.Abi.O_ACCMODE;
import static dev.fence4j.launcher.kernel.Abi.O_TRUNC;
import static dev.fence4j.launcher.kernel.Abi.SOL_IP;
import static dev.fence4j.launcher.kernel.Abi.SOL_IPV6;
import static dev.fence4j.launcher.kernel.RefusedCalls.DENIED;
import static dev.fence4j.launcher.kernel.RefusedCalls.MISSING;
import static dev.fence4j.launcher.kernel.RefusedCalls.NO_SUCH_FAMILY;
import static dev.fence4j.launcher.kernel.SeccompProgram.ALLOW;
import static dev.fence4j.launcher.kernel.SeccompProgram.fail;
import static dev.fence4j.launcher.kernel.SeccompProgram.hasAny;
import static dev.fence4j.launcher.kernel.SeccompProgram.is;
import static dev.fence4j.launcher.kernel.SeccompProgram.isNot;

import dev.fence4j.launcher.kernel.Abi;
import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.launcher.kernel.OtherOwners;
import dev.fence4j.launcher.kernel.RefusedCalls;
import dev.fence4j.launcher.kernel.SeccompProgram;
import dev.fence4j.launcher.kernel.SeccompProgram.Test;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Broker;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Guard;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Builds a launch's seccomp program: the calls that could escape it, and the error for each. */
final class SyscallRules {
  private static final int FIOASYNC = 0x5452;
  private static final int FIOSETOWN = 0x8901;
  private static final int SIOCSPGRP = 0x8902;
  private static final int FICLONE = 0x40049409;
  private static final int FICLONERANGE = 0x4020940d;
  private static final int FS_IOC_GETFLAGS = 0x80086601;
  private static final int FS_IOC_FIEMAP = 0xc020660b;
  private static final int F_SETFL = 4;
  private static final int F_SETOWN_EX = 15;
  private static final int O_ASYNC = 0x2000;
  private static final int SIGNAL_PROCESS_GROUP = 4;
  private static final int MSG_FASTOPEN = 0x20000000;
  private static final int PR_SET_DUMPABLE = 4;

  /** IP_ADD_MEMBERSHIP, IP_ADD_SOURCE_MEMBERSHIP, MCAST_JOIN_GROUP, MCAST_JOIN_SOURCE_GROUP. */
  private static final Test JOIN_IPV4_GROUP = is(2, 35, 39, 42, 46);

  /** IPV6_ADD_MEMBERSHIP, IPV6_JOIN_ANYCAST, and the same two. */
  private static final Test JOIN_IPV6_GROUP = is(2, 20, 27, 42, 46);

  /** The ioctl families of ext4 and the VFS (two), XFS, btrfs, f2fs, FAT, nilfs and bcachefs. */
  private static final Test FILE_SYSTEM_REQUEST =
      is(1, 0x6600, 0x7600, 0x5800, 0x9400, 0xf500, 0x7200, 0x6e00, 0xbc00).masked(0xff00);

  /** setxattrat. Calls from here on are newer than these rules, and some change metadata. */
  private static final int FIRST_UNREVIEWED = 463;

  /** A cache that needs no limit: a few hundred variants exist, and a host uses two or three. */
  private static final Map<List<Object>, String> PROGRAMS = new ConcurrentHashMap<>();

  private final SupervisorConfig config;
  private final SeccompProgram program;

  private SyscallRules(SupervisorConfig config) {
    this.config = config;
    program = new SeccompProgram(Architecture.NATIVE, !config.monitor());
  }

  /** The program in hexadecimal, with or without the rules that hand calls to the broker. */
  static String program(SupervisorConfig config, boolean traps) {
    return PROGRAMS.computeIfAbsent(
        List.of(config.values(), traps), variant -> new SyscallRules(config).assemble(traps));
  }

  static String forLauncher(boolean servesPorts) {
    return PROGRAMS.computeIfAbsent(
        List.of(servesPorts), variant -> RefusedCalls.forLauncher(servesPorts));
  }

  private String assemble(boolean traps) {
    if (!config.monitor()) {
      RefusedCalls.addCommon(program);
      refuseUnixSockets();
      if (config.namespaces()) {
        refuseSharedGroup();
        if (config.broker() == Broker.READS_AND_WRITES) {
          refuseFileChanges();
        } else if (config.broker() == Broker.WATCHES && config.root()) {
          OtherOwners.ignore(program);
        }
      } else {
        refuseWhatNamespacesWouldHide();
        refuseFileChanges();
        refuseNetwork();
        refuseSignalsByDescriptor();
      }
    }
    if (traps) {
      RefusedCalls.addListeners(program);
      config.addTraps(program);
    }
    if (traps && !config.monitor()) {
      // ssh-agent and gpg make this call. The broker could then not read their memory, so their
      // trapped calls would fail.
      program.when(fail(0), Syscall.PRCTL, is(0, PR_SET_DUMPABLE), is(1, 0));
    }
    if (config.broker() != Broker.WATCHES) {
      // The broker would not obey the child's own rule set, so the child is told Landlock is off.
      program.always(fail(Abi.EOPNOTSUPP), Syscall.LANDLOCK_CREATE_RULESET);
    }
    return program.toHex();
  }

  private void refuseUnixSockets() {
    boolean guarded = config.guard() != Guard.NOTHING;
    if (guarded || !config.landlock().scopesUnixSockets()) {
      RefusedCalls.addUnixDatagrams(program);
      if (!guarded) {
        RefusedCalls.addUnixSockets(program);
      }
    }
  }

  /** With a terminal the child shares its spawner's process group, across the PID namespace. */
  private void refuseSharedGroup() {
    if (config.terminal() && !config.landlock().scopesSignals()) {
      program.when(DENIED, Syscall.KILL, is(0, 0));
      program.when(DENIED, Syscall.PIDFD_SEND_SIGNAL, hasAny(3, SIGNAL_PROCESS_GROUP));
    }
  }

  private void refuseWhatNamespacesWouldHide() {
    RefusedCalls.addSharedIpc(program);
    // Any other target than one process is a whole group, or all of the user's processes.
    program.when(DENIED, Syscall.SETPRIORITY, isNot(0, 0));
    program.when(DENIED, Syscall.IOPRIO_SET, isNot(0, 1));
    if (config.guard() != Guard.ALL) {
      SupervisorConfig.addProcessCalls(program, DENIED);
    }
  }

  private void refuseFileChanges() {
    program.unknownFrom(FIRST_UNREVIEWED);
    // A descriptor for reading is enough to set a file's flags, or to make a btrfs subvolume.
    program.when(
        ALLOW, Syscall.IOCTL, is(1, FICLONE, FICLONERANGE, FS_IOC_GETFLAGS, FS_IOC_FIEMAP));
    program.when(fail(Abi.ENOTTY), Syscall.IOCTL, FILE_SYSTEM_REQUEST);
    if (config.broker() == Broker.WATCHES) {
      SupervisorConfig.METADATA.forEach(call -> program.always(DENIED, call));
    }
    if (!config.landlock().coversTruncation()) {
      int both = O_TRUNC | O_ACCMODE;
      program.when(DENIED, Syscall.OPEN, is(1, O_TRUNC, both).masked(both));
      program.when(DENIED, Syscall.OPENAT, is(2, O_TRUNC, both).masked(both));
      program.always(MISSING, Syscall.OPENAT2);
      if (config.broker() == Broker.WATCHES) {
        program.always(DENIED, Syscall.TRUNCATE);
      }
    }
  }

  private void refuseNetwork() {
    // NETLINK_ROUTE is needed to list interfaces. The other protocols reach the host's processes.
    program.when(fail(Abi.EPROTONOSUPPORT), Syscall.SOCKET, is(0, AF_NETLINK), isNot(2, 0));
    if (!config.openNetwork()) {
      // This flag connects with no call to connect.
      program.when(DENIED, Syscall.SENDTO, hasAny(3, MSG_FASTOPEN));
      program.when(DENIED, Syscall.SENDMSG, hasAny(2, MSG_FASTOPEN));
      program.when(DENIED, Syscall.SENDMMSG, hasAny(3, MSG_FASTOPEN));
      // The kernel announces the group on any interface, whatever the socket is bound to.
      program.when(DENIED, Syscall.SETSOCKOPT, is(1, SOL_IP), JOIN_IPV4_GROUP);
      program.when(DENIED, Syscall.SETSOCKOPT, is(1, SOL_IPV6), JOIN_IPV6_GROUP);
      if (config.guard() != Guard.ALL) {
        program.when(NO_SUCH_FAMILY, Syscall.SOCKET, is(0, AF_INET, AF_INET6));
      }
    }
  }

  /** These name their target in memory or by a descriptor, which can change after it is checked. */
  private void refuseSignalsByDescriptor() {
    if (!config.landlock().scopesSignals()) {
      program.always(MISSING, Syscall.PIDFD_SEND_SIGNAL);
      program.when(DENIED, Syscall.FCNTL, is(1, F_SETOWN_EX));
      program.when(DENIED, Syscall.IOCTL, is(1, FIOSETOWN, SIOCSPGRP));
      if (config.terminal()) {
        // On a terminal this signals the foreground group, which may be the spawner's.
        program.when(DENIED, Syscall.FCNTL, is(1, F_SETFL), hasAny(2, O_ASYNC));
        program.when(DENIED, Syscall.IOCTL, is(1, FIOASYNC));
      }
    }
  }
}
