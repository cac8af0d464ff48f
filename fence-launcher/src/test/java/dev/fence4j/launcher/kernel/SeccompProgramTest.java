package dev.fence4j.launcher.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.launcher.kernel.SeccompProgram.Test;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/**
 * Runs assembled programs on a model of the kernel's machine, beside a plain reading of the rules.
 */
class SeccompProgramTest {
  private static final Architecture MACHINE = Architecture.X86_64;

  private static final List<Syscall> CALLS = List.of(Syscall.values());

  private record Rule(int action, Syscall call, List<Test> tests) {}

  @Property(seed = "4", tries = 60)
  void theFirstMatchingRuleDecides(@ForAll long seed) {
    Random random = new Random(seed);
    SeccompProgram program = new SeccompProgram(MACHINE, true);
    List<Rule> rules = new ArrayList<>();
    // Enough, at times, for jumps beyond 255 instructions.
    for (int left = random.nextInt(200); left > 0; left--) {
      List<Test> tests = random.ints(random.nextInt(3)).mapToObj(i -> someTest(random)).toList();
      Syscall call = CALLS.get(random.nextInt(CALLS.size()));
      rules.add(new Rule(SeccompProgram.fail(1 + random.nextInt(3)), call, tests));
      program.when(rules.get(rules.size() - 1).action(), call, tests.toArray(Test[]::new));
    }
    ByteBuffer code = ByteBuffer.wrap(program.finish()).order(ByteOrder.LITTLE_ENDIAN);
    for (int number = 0; number < 470; number++) {
      int[] data = random.ints(16, 0, 4).toArray();
      data[0] = number;
      data[1] = MACHINE.audit;
      assertThat(run(code, data)).as("call %d", number).isEqualTo(read(rules, data));
    }
  }

  private static Test someTest(Random random) {
    Integer[] values = random.ints(1 + random.nextInt(3), 0, 4).boxed().toArray(Integer[]::new);
    int argument = random.nextInt(6);
    Test test =
        random.nextBoolean()
            ? SeccompProgram.is(argument, values)
            : SeccompProgram.isNot(argument, values);
    return random.nextBoolean() ? test : test.masked(1);
  }

  private static int read(List<Rule> rules, int[] data) {
    return rules.stream()
        .filter(rule -> rule.call().number(MACHINE) == data[0])
        .filter(
            rule ->
                rule.tests().stream()
                    .allMatch(
                        t -> t.values().contains(data[t.offset() / 4] & t.mask()) == t.listed()))
        .map(Rule::action)
        .findFirst()
        .orElse(SeccompProgram.ALLOW);
  }

  private static int run(ByteBuffer code, int[] data) {
    int value = 0;
    for (int at = 0; ; at += 8) {
      int operand = code.getInt(at + 4);
      switch (code.getShort(at)) {
        case 0x20 -> value = data[operand / 4];
        case 0x54 -> value &= operand;
        case 0x05 -> at += 8 * operand;
        case 0x15 -> at += 8 * Byte.toUnsignedInt(code.get(at + (value == operand ? 2 : 3)));
        case 0x35 -> at += 8 * Byte.toUnsignedInt(code.get(at + (value >= operand ? 2 : 3)));
        case 0x06 -> {
          return operand;
        }
        default -> throw new AssertionError("Unknown instruction at " + at);
      }
    }
  }
}
