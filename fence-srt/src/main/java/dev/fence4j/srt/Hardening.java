package dev.fence4j.srt;

import dev.fence4j.launcher.Launcher;
import dev.fence4j.launcher.Words;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;

/** Closes what srt's mounts and its own system call filter leave open. */
final class Hardening {
  private static final long WRITE_FILE = 1L << 1;
  private static final long REFER = 1L << 13;
  private static final long TRUNCATE = 1L << 14;

  private static final int LOAD = 0x20;
  private static final int AND = 0x54;
  private static final int IF_EQUAL = 0x15;
  private static final int IF_AT_LEAST = 0x35;
  private static final int RETURN = 0x06;
  private static final int KILL = 0x80000000;
  private static final int ALLOW = 0x7fff0000;
  private static final int EPERM = 0x50000 | 1;
  private static final int ENOSYS = 0x50000 | 38;
  private static final int CLONE_NEWUSER = 0x10000000;

  /** A call, by its numbers on x86-64 and arm64, fails unless its masked argument is permitted. */
  private record Rule(
      int x86, int arm, int error, int argument, int mask, List<Integer> permitted) {
    Rule(int x86, int arm) {
      this(x86, arm, ENOSYS, 0, 0, List.of());
    }
  }

  private static final List<Rule> RULES =
      List.of(
          // socket: IPv4, IPv6 and netlink. vsock leads past a network namespace to the hypervisor.
          new Rule(41, 198, EPERM, 0, -1, List.of(2, 10, 16)),
          // socketpair: streams and packets. Half of a datagram pair can send to the host's
          // sockets.
          new Rule(53, 199, EPERM, 1, 0xf, List.of(1, 5)),
          // unshare, clone and clone3: 0.0.79 allows the user namespace that would undo a deny.
          new Rule(272, 97, EPERM, 0, CLONE_NEWUSER, List.of(0)),
          new Rule(56, 220, EPERM, 0, CLONE_NEWUSER, List.of(0)),
          new Rule(435, 435),
          // add_key, request_key and keyctl: the person's keyrings are inherited.
          new Rule(248, 217),
          new Rule(249, 218),
          new Rule(250, 219));

  private Hardening() {}

  /** Below this, any rule set forbids every move between folders. */
  static boolean canUseLandlock(int abi) {
    return abi >= 2;
  }

  /** A read-only mount stops neither a write to a FIFO nor one to standard input, opened again. */
  static void addLandlock(Words script, int abi, LinuxLayout layout) {
    if (!canUseLandlock(abi)) {
      return;
    }
    long onFiles = WRITE_FILE | (abi >= 3 ? TRUNCATE : 0);
    script.add("landlock", onFiles | REFER, 0, 0);
    layout.settings.allowWrite.forEach(
        path -> script.add("allow", path, onFiles | (layout.isFolder(path) ? REFER : 0)));
    script.add("allow", LinuxLayout.DEV, onFiles | REFER).add("allow", LinuxLayout.PROC, onFiles);
    if (layout.privateTmp) {
      script.add("allow", LinuxLayout.TMP, onFiles | REFER);
    }
    script.add("allow-streams", 0, onFiles);
  }

  static void addSeccomp(Words script) {
    boolean arm = Launcher.architecture().equals("aarch64");
    ByteBuffer code = ByteBuffer.allocate(1_024).order(ByteOrder.LITTLE_ENDIAN);
    // The 32-bit and x32 tables give the same calls other numbers.
    emit(code, LOAD, 0, 0, 4);
    emit(code, IF_EQUAL, 1, 0, arm ? 0xc00000b7 : 0xc000003e);
    emit(code, RETURN, 0, 0, KILL);
    emit(code, LOAD, 0, 0, 0);
    emit(code, IF_AT_LEAST, 0, 1, 0x40000000);
    emit(code, RETURN, 0, 0, ENOSYS);
    for (Rule rule : RULES) {
      int count = rule.permitted().size();
      emit(code, IF_EQUAL, 0, count + 4, arm ? rule.arm() : rule.x86());
      emit(code, LOAD, 0, 0, 16 + 8 * rule.argument());
      emit(code, AND, 0, 0, rule.mask());
      for (int i = 0; i < count; i++) {
        emit(code, IF_EQUAL, count - i, 0, rule.permitted().get(i));
      }
      emit(code, RETURN, 0, 0, rule.error());
      emit(code, RETURN, 0, 0, ALLOW);
    }
    emit(code, RETURN, 0, 0, ALLOW);
    String hex = HexFormat.of().formatHex(code.array(), 0, code.position());
    script.addHidden("seccomp", hex, "(" + code.position() + "-bytes)");
  }

  /** A jump counts the instructions to skip. */
  private static void emit(ByteBuffer code, int operation, int ifTrue, int ifFalse, int operand) {
    code.putShort((short) operation).put((byte) ifTrue).put((byte) ifFalse).putInt(operand);
  }
}
