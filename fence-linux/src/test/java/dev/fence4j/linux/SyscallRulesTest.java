package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Command;
import dev.fence4j.Input;
import dev.fence4j.Output;
import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Broker;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Guard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SyscallRulesTest {
  private static final String CALL =
      """
      import ctypes, errno, sys
      libc = ctypes.CDLL(None, use_errno=True)
      result = libc.syscall(*[ctypes.c_long(int(word, 0)) for word in sys.argv[1].split()])
      print(errno.errorcode[ctypes.get_errno()] if result < 0 else "OK")
      """;

  @AutoClose private Rig rig;

  @BeforeEach
  void open() throws IOException {
    rig = new Rig();
  }

  /** Each call's arguments are harmless or invalid, so outside it succeeds or fails another way. */
  @ParameterizedTest
  @CsvSource({
    "IOCTL, -1 0x5412 0, EPERM",
    "IOCTL, -1 0x100005412 0, EPERM",
    "IOCTL, -1 0x541c 0, EPERM",
    "SOCKET, 40 0x7000 0, EAFNOSUPPORT",
    "SOCKETPAIR, 30 0x7000 0 0, EAFNOSUPPORT",
    "UNSHARE, 0x10000001, EPERM",
    "CLONE, 0x10000200 0 0 0 0, EPERM",
    "CLONE3, 0 0, ENOSYS",
    "IO_URING_ENTER, -1 0 0 0 0 0, ENOSYS",
    "KEYCTL, 9999 0 0 0 0, ENOSYS",
    "SETNS, -1 0, EPERM",
    "OPEN_TREE_ATTR, -1 0 0 0 0, EPERM",
    "MOUNT, 1 1 1 0 0, EPERM"
  })
  void theKernelFailsTheCallInsideAndNotOutside(Syscall call, String arguments, String error)
      throws Exception {
    assertFailsOnlyInside(rig, call, arguments, error);
  }

  private static void assertFailsOnlyInside(Rig rig, Syscall call, String arguments, String error)
      throws Exception {
    String python = Rig.needProgram("/usr/bin/python3");
    String words = call.number(Architecture.current().orElseThrow()) + " " + arguments;
    assertThat(
            rig.sandbox.run(rig.policy().build(), rig.command(python, "-c", CALL, words)).stdout())
        .isEqualTo(error + "\n");
    assertThat(rig.outside(python, "-c", CALL, words)).isNotEqualTo(error + "\n");
  }

  @ParameterizedTest
  @CsvSource({
    "IOCTL, -1 0x5413 0, EBADF",
    "SOCKET, 2 1 0, OK",
    "SOCKET, 16 3 0, OK",
    "UNSHARE, 0x200, OK"
  })
  void aRuleOnOneArgumentLeavesTheRestOfTheCallAlone(Syscall call, String arguments, String result)
      throws Exception {
    String words = call.number(Architecture.current().orElseThrow()) + " " + arguments;
    String[] argv = {Rig.needProgram("/usr/bin/python3"), "-c", CALL, words};
    assertThat(rig.sandbox.run(rig.policy().build(), rig.command(argv)).stdout())
        .isEqualTo(result + "\n");
  }

  /** As above, for what only a launch with no namespaces must be kept from. */
  @ParameterizedTest
  @CsvSource({
    "MSGCTL, -1 0 0, ENOSYS",
    "SEMCTL, -1 0 0 0, ENOSYS",
    "MQ_UNLINK, 0, ENOSYS",
    "SOCKET, 16 3 4, EPROTONOSUPPORT",
    "SENDMMSG, -1 0 0 0x20000000, EPERM",
    "SETPRIORITY, 7 0 0, EPERM",
    "IOPRIO_SET, 7 0 0, EPERM"
  })
  void landlockFailsTheCallInsideAndNotOutside(Syscall call, String arguments, String error)
      throws Exception {
    try (Rig landlock = new Rig("landlock")) {
      assertFailsOnlyInside(landlock, call, arguments, error);
    }
  }

  /** setxattrat, of Linux 6.13, changes a file that Landlock does not guard. */
  @Test
  void landlockFailsACallThatIsNewerThanItsRules() throws Exception {
    String script =
        """
        value = ctypes.create_string_buffer(b"1", 1)
        request = struct.pack("QII", ctypes.addressof(value), 1, 0)
        print(tried(lambda: c(libc.syscall(463, -100, sys.argv[1].encode(), 0, b"user.new", request, ctypes.c_size_t(16)))))
        """;
    String isSet = "print('user.new' in os.listxattr(sys.argv[1]))";
    try (Rig landlock = new Rig("landlock")) {
      Path control = Files.createFile(landlock.root.resolve("control"));
      assumeTrue(landlock.unfenced(script, control).equals("OK"), "This kernel has no setxattrat");
      assertThat(landlock.unfenced(isSet, control)).isEqualTo("True");
      Path outside = Files.createFile(landlock.root.resolve("outside"));
      assertThat(landlock.printed(landlock.policy(), script, outside)).isEqualTo("ENOSYS");
      assertThat(landlock.unfenced(isSet, outside)).isEqualTo("False");
    }
  }

  /** On a terminal, O_ASYNC has the kernel signal whichever group is in the foreground. */
  @Test
  void belowAbi6ALaunchWithATerminalCannotAskForSignalsFromOne() throws Exception {
    String script =
        """
        import termios
        _, terminal = os.openpty()
        signal.signal(signal.SIGIO, signal.SIG_IGN)
        print(tried(lambda: fcntl.fcntl(terminal, fcntl.F_SETFL, os.O_ASYNC)),
              tried(lambda: fcntl.ioctl(terminal, termios.FIOASYNC, struct.pack("i", 1))),
              tried(lambda: fcntl.fcntl(terminal, fcntl.F_SETFL, os.O_NONBLOCK)))
        """;
    try (Rig landlock = new Rig("landlock 4")) {
      Command command =
          landlock
              .command(Rig.pythonArgv(script))
              .withTerminal()
              .withStdin(Input.of(new byte[0]))
              .withStdout(Output.PIPE)
              .withStderr(Output.PIPE);
      assertThat(landlock.sandbox.run(landlock.policy().build(), command).stdout())
          .isEqualTo("EPERM EPERM OK\n");
      assertThat(landlock.printed(landlock.policy(), script)).as("Control").isEqualTo("OK OK OK");
    }
  }

  @Test
  void theNumbersAreThoseOfTheKernelsHeaders() throws IOException {
    // arm64 uses the generic table, whose header every architecture installs.
    assertNumbers(Architecture.ARM64, Path.of("/usr/include/asm-generic/unistd.h"));
    if (Architecture.current().orElseThrow() == Architecture.X86_64) {
      assertNumbers(Architecture.X86_64, Path.of("/usr/include/x86_64-linux-gnu/asm/unistd_64.h"));
    }
  }

  private static void assertNumbers(Architecture architecture, Path header) throws IOException {
    Rig.need(Files.exists(header), header + " is not installed");
    List<String> lines =
        Files.readAllLines(header).stream().map(line -> line.replaceAll("\\s+", " ")).toList();
    for (Syscall call : Syscall.values()) {
      String define = "#define __NR(3264)?_" + call.name().toLowerCase(Locale.ROOT) + " (\\d+)";
      // These came with Linux 6.6 and 6.15, and have one number everywhere.
      int otherwise = call == Syscall.FCHMODAT2 ? 452 : call == Syscall.OPEN_TREE_ATTR ? 467 : -1;
      assertThat(call.number(architecture))
          .as("%s", call)
          .isEqualTo(
              lines.stream()
                  .filter(line -> line.matches(define))
                  .map(line -> Integer.parseInt(line.replaceAll(define, "$2")))
                  .findFirst()
                  .orElse(otherwise));
    }
  }

  /** One that was left out would give a launch the cached program of another. */
  @Test
  void theKeyOfAProgramHoldsEveryDuty() {
    LandlockAbi abi = new LandlockAbi(9);
    Stream<SupervisorConfig> oneChangeEach =
        Stream.concat(
            IntStream.rangeClosed(0, 7).mapToObj(off -> config(Guard.ALL, Broker.READS, off, abi)),
            Stream.of(
                config(Guard.ALL, Broker.WATCHES, 0, abi),
                config(Guard.NOTHING, Broker.READS, 0, abi),
                config(Guard.ALL, Broker.READS, 0, new LandlockAbi(8))));
    assertThat(oneChangeEach.map(SupervisorConfig::values))
        .doesNotHaveDuplicates()
        .hasSize(1 + SupervisorConfig.class.getRecordComponents().length);
  }

  /** Every switch is on but the one with this number, counted from 1. */
  private static SupervisorConfig config(Guard guard, Broker broker, int off, LandlockAbi abi) {
    return new SupervisorConfig(
        guard, broker, off != 1, off != 2, off != 3, off != 4, off != 5, off != 6, off != 7, abi);
  }
}
