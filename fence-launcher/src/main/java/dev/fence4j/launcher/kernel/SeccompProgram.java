package dev.fence4j.launcher.kernel;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Assembles a seccomp filter. For each call, the first rule that matches decides, and a call with
 * none is allowed. Arguments are compared by their low 32 bits: the kernel ignores the rest for
 * each one that is used here, so comparing all 64 would let a call slip past.
 */
public final class SeccompProgram {
  public static final int ALLOW = 0x7fff0000;

  /** Hands the call to the broker. With no listener, it fails with ENOSYS. */
  public static final int TRAP = 0x7fc00000;

  private static final int KILL_PROCESS = 0x80000000;
  private static final int ERRNO = 0x00050000;

  private static final int LOAD = 0x20;
  private static final int AND = 0x54;
  private static final int JUMP = 0x05;
  private static final int JUMP_IF_EQUAL = 0x15;
  private static final int JUMP_IF_AT_LEAST = 0x35;
  private static final int RETURN = 0x06;

  private static final int NUMBER_OFFSET = 0;
  private static final int ARCHITECTURE_OFFSET = 4;
  private static final int ARGUMENTS_OFFSET = 16;
  private static final int X32_BIT = 0x40000000;
  private static final int WHOLE = -1;
  private static final int MAX_SHORT_JUMP = 255;

  /** True when a masked argument is one of the values, or if not {@code listed}, none of them. */
  public record Test(int offset, int mask, List<Integer> values, boolean listed) {
    public Test masked(int bits) {
      return new Test(offset, bits, values, listed);
    }
  }

  private record Rule(int action, List<Test> tests) {}

  private final Architecture architecture;
  private final boolean confining;
  private final Map<Integer, List<Rule>> rules = new TreeMap<>();
  private int firstUnknown = X32_BIT;

  /** If {@code confining}, a 32-bit program is killed. Otherwise its calls are all allowed. */
  public SeccompProgram(Architecture architecture, boolean confining) {
    this.architecture = architecture;
    this.confining = confining;
  }

  public static int fail(int errno) {
    return ERRNO | errno;
  }

  public static Test is(int argument, Integer... values) {
    return new Test(ARGUMENTS_OFFSET + 8 * argument, WHOLE, List.of(values), true);
  }

  public static Test isNot(int argument, Integer... values) {
    return new Test(ARGUMENTS_OFFSET + 8 * argument, WHOLE, List.of(values), false);
  }

  /** The other tests see only the low half of an argument, and a pointer's may be zero. */
  public static Test hasHighBits(int argument) {
    return new Test(ARGUMENTS_OFFSET + 8 * argument + 4, WHOLE, List.of(0), false);
  }

  public static Test hasAny(int argument, int bits) {
    return isNot(argument, 0).masked(bits);
  }

  /** Takes the action for the call when every test holds. */
  public void when(int action, Syscall call, Test... tests) {
    int number = call.number(architecture);
    if (number >= 0) {
      List<Rule> earlier = rules.computeIfAbsent(number, key -> new ArrayList<>());
      if (earlier.stream().noneMatch(rule -> rule.tests().isEmpty())) {
        earlier.add(new Rule(action, List.of(tests)));
      }
    }
  }

  public void always(int action, Syscall... calls) {
    for (Syscall call : calls) {
      when(action, call);
    }
  }

  /** Fails this call and all later ones as an older kernel would. */
  public void unknownFrom(int number) {
    firstUnknown = number;
  }

  /** The program as the launcher's script holds it. */
  public String toHex() {
    return HexFormat.of().formatHex(finish());
  }

  byte[] finish() {
    List<Long> code = new ArrayList<>();
    // The 32-bit and x32 tables give the same calls other numbers.
    code.add(plain(LOAD, ARCHITECTURE_OFFSET));
    code.add(instruction(JUMP_IF_EQUAL, 1, 0, architecture.audit));
    code.add(plain(RETURN, confining ? KILL_PROCESS : ALLOW));
    code.add(plain(LOAD, NUMBER_OFFSET));
    code.add(instruction(JUMP_IF_AT_LEAST, 0, 1, firstUnknown));
    code.add(plain(RETURN, confining ? fail(Abi.ENOSYS) : ALLOW));
    code.addAll(search(ranges()));
    ByteBuffer bytes = ByteBuffer.allocate(code.size() * 8).order(ByteOrder.LITTLE_ENDIAN);
    code.forEach(bytes::putLong);
    return bytes.array();
  }

  /** The first number of each run of calls that share their rules. */
  private List<Integer> ranges() {
    List<Integer> starts = new ArrayList<>(List.of(0));
    int last = rules.keySet().stream().reduce(0, Math::max);
    for (int number = 1; number <= last + 1; number++) {
      if (!codeFor(number).equals(codeFor(number - 1))) {
        starts.add(number);
      }
    }
    return starts;
  }

  private List<Long> codeFor(int number) {
    List<Long> code = new ArrayList<>();
    for (Rule rule : rules.getOrDefault(number, List.of())) {
      code.addAll(assemble(rule));
      if (rule.tests().isEmpty()) {
        return code;
      }
    }
    code.add(plain(RETURN, ALLOW));
    return code;
  }

  /** A binary search, because at each launch the kernel runs the program on every call number. */
  private List<Long> search(List<Integer> starts) {
    if (starts.size() == 1) {
      return codeFor(starts.get(0));
    }
    List<Long> code = new ArrayList<>();
    int half = starts.size() / 2;
    List<Long> below = search(starts.subList(0, half));
    if (below.size() <= MAX_SHORT_JUMP) {
      code.add(instruction(JUMP_IF_AT_LEAST, below.size(), 0, starts.get(half)));
    } else {
      code.add(instruction(JUMP_IF_AT_LEAST, 0, 1, starts.get(half)));
      code.add(plain(JUMP, below.size()));
    }
    code.addAll(below);
    code.addAll(search(starts.subList(half, starts.size())));
    return code;
  }

  /** Built from its end, so that each test knows how far it is to the next rule. */
  private static List<Long> assemble(Rule rule) {
    List<Long> code = new ArrayList<>(List.of(plain(RETURN, rule.action())));
    for (Test test : rule.tests()) {
      int rest = code.size();
      for (int later = 0; later < test.values().size(); later++) {
        int value = test.values().get(later);
        code.add(
            0,
            test.listed()
                ? instruction(JUMP_IF_EQUAL, later, later == 0 ? rest : 0, value)
                : instruction(JUMP_IF_EQUAL, later + rest, 0, value));
      }
      if (test.mask() != WHOLE) {
        code.add(0, plain(AND, test.mask()));
      }
      code.add(0, plain(LOAD, test.offset()));
    }
    return code;
  }

  private static long plain(int operation, int operand) {
    return instruction(operation, 0, 0, operand);
  }

  /** A {@code sock_filter} as one little-endian word. Jumps count the instructions to skip. */
  private static long instruction(int operation, int ifTrue, int ifFalse, int operand) {
    return operation | (long) ifTrue << 16 | (long) ifFalse << 24 | (long) operand << 32;
  }
}
