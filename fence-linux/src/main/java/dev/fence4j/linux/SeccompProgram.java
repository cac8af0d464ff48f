package dev.fence4j.linux;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Assembles a seccomp filter that allows every native call but those it is told to fail. Arguments
 * are compared by their low 32 bits: the kernel ignores the rest for each one that is used here, so
 * comparing all 64 would let a call slip past.
 */
final class SeccompProgram {
  private static final int LOAD = 0x20;
  private static final int AND = 0x54;
  private static final int JUMP_IF_EQUAL = 0x15;
  private static final int JUMP_IF_AT_LEAST = 0x35;
  private static final int RETURN = 0x06;

  private static final int NUMBER_OFFSET = 0;
  private static final int ARCHITECTURE_OFFSET = 4;
  private static final int ARGUMENTS_OFFSET = 16;

  private static final int KILL_PROCESS = 0x80000000;
  private static final int ERRNO = 0x00050000;
  private static final int ALLOW = 0x7fff0000;
  private static final int X32_BIT = 0x40000000;
  private static final int ENOSYS = 38;
  private static final int MAX_INSTRUCTIONS = 256;

  private final Architecture architecture;
  private final ByteBuffer code =
      ByteBuffer.allocate(MAX_INSTRUCTIONS * 8).order(ByteOrder.LITTLE_ENDIAN);

  SeccompProgram(Architecture architecture) {
    this.architecture = architecture;
    // The 32-bit and x32 tables give the same calls other numbers.
    emit(LOAD, 0, 0, ARCHITECTURE_OFFSET);
    emit(JUMP_IF_EQUAL, 1, 0, architecture.audit);
    emit(RETURN, 0, 0, KILL_PROCESS);
    emit(LOAD, 0, 0, NUMBER_OFFSET);
    emit(JUMP_IF_AT_LEAST, 0, 1, X32_BIT);
    emit(RETURN, 0, 0, ERRNO | ENOSYS);
  }

  /** Always fails these calls. */
  void fail(int errno, Syscall... calls) {
    for (Syscall call : calls) {
      emit(JUMP_IF_EQUAL, 0, 1, call.number(architecture));
      emit(RETURN, 0, 0, ERRNO | errno);
    }
  }

  /** Fails the call when the masked argument is one of the values. */
  void failIf(int errno, Syscall call, int argument, int mask, int... values) {
    rule(errno, call, argument, mask, values, true);
  }

  /** Fails the call unless the masked argument is one of the values. */
  void failUnless(int errno, Syscall call, int argument, int mask, int... values) {
    rule(errno, call, argument, mask, values, false);
  }

  /** Each rule starts and ends with the call's number loaded. Jumps count instructions to skip. */
  private void rule(int errno, Syscall call, int argument, int mask, int[] values, boolean listed) {
    emit(JUMP_IF_EQUAL, 0, values.length + 4, call.number(architecture));
    emit(LOAD, 0, 0, ARGUMENTS_OFFSET + 8 * argument);
    emit(AND, 0, 0, mask);
    for (int i = 0; i < values.length; i++) {
      int toFailure = values.length - 1 - i;
      if (listed) {
        emit(JUMP_IF_EQUAL, toFailure, toFailure == 0 ? 1 : 0, values[i]);
      } else {
        emit(JUMP_IF_EQUAL, toFailure + 1, 0, values[i]);
      }
    }
    emit(RETURN, 0, 0, ERRNO | errno);
    emit(LOAD, 0, 0, NUMBER_OFFSET);
  }

  private void emit(int operation, int ifTrue, int ifFalse, int operand) {
    code.putShort((short) operation).put((byte) ifTrue).put((byte) ifFalse).putInt(operand);
  }

  byte[] finish() {
    emit(RETURN, 0, 0, ALLOW);
    return Arrays.copyOf(code.array(), code.position());
  }
}
