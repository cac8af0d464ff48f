package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Outcome;
import dev.fence4j.Sandbox;
import dev.fence4j.Watching;
import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.spi.Observer;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import dev.fence4j.testkit.internal.ForwardingFence;
import java.io.File;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The supervisor's own failures and limits, and the processes that it keeps the child from. */
class SupervisorTest {
  /** The landlock backend, whose supervisor's thread dies at its first refusal. */
  private static final class Mortal extends ForwardingFence {
    Mortal() {
      super(new Landlock());
    }

    @Override
    public Wrapping wrap(WrapRequest request) throws FenceException {
      Wrapping whole = super.wrap(request);
      Wrapping.Builder copy =
          Wrapping.builder(whole.argv()).controlSocket(whole.controlSocket().orElseThrow());
      whole.files().forEach(copy::file);
      return copy.companion(observer -> whole.companions().get(0).start(new Fatal(observer)))
          .build();
    }
  }

  private record Fatal(Observer real) implements Observer {
    @Override
    public void event(Event event) {
      throw new OutOfMemoryError("as if");
    }

    @Override
    public void watching(Watching watching) {
      real.watching(watching);
    }

    @Override
    public void identifyClients(Function<InetSocketAddress, Optional<String>> programs) {}
  }

  @Test
  void onceItHasDiedItsCallsFailAndTheChildCannotTakeItsPlace() throws Exception {
    try (Rig rig = new Rig("landlock", Sandbox.builder().backend(new Mortal()))) {
      Files.createFile(rig.root.resolve("outside"));
      String script =
          """
          open("f", "w").close()
          allow_all = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
          program = struct.pack("HP", 1, ctypes.addressof(allow_all))
          print(tried(socket.socket), tried(lambda: os.chmod("../outside", 0o777)),
                tried(lambda: os.chmod("f", 0o600)), tried(socket.socket),
                tried(lambda: c(libc.syscall(int(sys.argv[1]), 1, 8, program))))
          """;
      Outcome outcome =
          rig.python(rig.policy(), script, Syscall.SECCOMP.number(Architecture.NATIVE));
      assertThat(outcome.stdout()).isEqualTo("OK EPERM OK ENOSYS EBUSY\n");
      assertThat(Files.isExecutable(rig.root.resolve("outside"))).isFalse();
      assertThat(outcome.watching().status()).isEqualTo(Watching.Status.PARTIAL);
      assertThat(outcome.failures()).hasSize(1);
    }
  }

  private static int descriptors() {
    return new File("/proc/self/fd").list().length;
  }

  private static long threads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals("fence-supervisor"))
        .filter(thread -> thread.getState() == Thread.State.RUNNABLE)
        .count();
  }

  @Test
  void aFloodOfSocketsTakesBoundedDescriptorsAndGivesThemBack() throws Exception {
    String script =
        """
        for _ in range(2000): socket.socket().close()
        kept = []
        while tried(lambda: kept.append(socket.socket())) == "OK": pass
        pause(len(kept), tried(socket.socket))
        """;
    try (Rig rig = new Rig("landlock")) {
      rig.printed(rig.policy(), "socket.socket()");
      int before = descriptors();
      try (Talk child = rig.talk(rig.policy(), script)) {
        assertThat(child.hear()).isEqualTo("512 ENFILE");
        assertThat(descriptors()).isBetween(before + 500, before + 540);
      }
      // A few are the pipes of the process, which close when it is collected.
      assertThat(descriptors()).isLessThan(before + 8);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"landlock", "bubblewrap 4"})
  void blockedConnectionsTakeBoundedThreadsAndHoldNoOtherCallUp(String backend) throws Exception {
    String script =
        """
        server = serve("socket", socket.AF_UNIX, backlog=0)
        turned_away = threading.Semaphore(0)
        def connect():
            if tried(lambda: socket.socket(socket.AF_UNIX).connect("socket")) == "EAGAIN": turned_away.release()
        threading.stack_size(1 << 18)
        for _ in range(300): threading.Thread(target=connect, daemon=True).start()
        turned_away.acquire()
        pause(tried(lambda: open("f", "w")))
        """;
    try (Rig rig = new Rig(backend)) {
      Talk child = rig.talk(rig.policy(), script);
      try (child) {
        assertThat(child.hear()).isEqualTo("OK");
        assertThat(threads()).isBetween(2L, 33L);
      }
      assertThat(child.process.outcome().failures()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"landlock", "landlock 3"})
  void aProcessOfTheHostsIsNeitherSignalledNorAdjusted(String backend) throws Exception {
    String script =
        """
        def attempts(pid):
            return [tried(action) for action in (
                lambda: os.kill(pid, signal.SIGURG), lambda: os.killpg(pid, signal.SIGURG),
                lambda: c(libc.tgkill(pid, pid, signal.SIGURG)), lambda: c(libc.sigqueue(pid, signal.SIGURG, 0)),
                lambda: resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0)),
                lambda: os.setpriority(os.PRIO_PROCESS, pid, 19), lambda: os.sched_setaffinity(pid, os.sched_getaffinity(0)))]
        own = subprocess.Popen(["sleep", "60"], start_new_session=True)
        print(set(attempts(own.pid)), set(attempts(int(sys.argv[1]))), tried(lambda: os.kill(os.getppid(), 0)))
        own.kill()
        """;
    try (Rig rig = new Rig(backend)) {
      Process victim = new ProcessBuilder(Rig.pythonArgv("os.setsid(); pause()")).start();
      try {
        victim.inputReader().readLine();
        assertThat(rig.printed(rig.policy(), script, victim.pid()))
            .isEqualTo("{'OK'} {'EPERM'} EPERM");
        assertThat(rig.unfenced(script, victim.pid())).isEqualTo("{'OK'} {'OK'} OK");
      } finally {
        victim.destroyForcibly().waitFor();
      }
    }
  }

  @Test
  void withNoSignalScopeADescriptorCannotCarryOneAndSharedMemoryIsClosed() throws Exception {
    String script =
        """
        s = socket.socketpair()[0]; pid = os.getppid()
        print(tried(lambda: fcntl.fcntl(s, fcntl.F_SETOWN, os.getpid())), tried(lambda: fcntl.fcntl(s, fcntl.F_SETOWN, pid)),
              tried(lambda: fcntl.fcntl(s, 15, struct.pack("ii", 1, pid))), tried(lambda: fcntl.ioctl(s, 0x8901, struct.pack("i", pid))),
              tried(lambda: signal.pidfd_send_signal(os.pidfd_open(pid), 0)), tried(lambda: c(libc.shmctl(c(libc.shmget(0, 1, 0o600)), 0, 0))))
        """;
    try (Rig rig = new Rig("landlock 4")) {
      assertThat(rig.printed(rig.policy(), script)).isEqualTo("OK EPERM EPERM EPERM ENOSYS ENOSYS");
      assertThat(rig.unfenced(script)).isEqualTo("OK OK OK OK OK OK");
    }
  }

  /** As ssh-agent and gpg-agent do. */
  @ParameterizedTest
  @ValueSource(strings = {"landlock 4", "bubblewrap 4"})
  void aChildThatAsksToBeUndumpableStillServesItself(String backend) throws Exception {
    String script =
        """
        c(libc.prctl(4, 0, 0, 0, 0)); server = serve("socket", socket.AF_UNIX)
        print(tried(lambda: socket.socket(socket.AF_UNIX).connect("socket")))
        """;
    try (Rig rig = new Rig(backend)) {
      assertThat(rig.printed(rig.policy(), script)).isEqualTo("OK");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"landlock 4", "bubblewrap 4"})
  void pythonsForkServerWorks(String backend) throws Exception {
    String script =
        """
        import multiprocessing
        worker = multiprocessing.get_context("forkserver").Process(target=print, args=("forked",))
        worker.start(); worker.join()
        """;
    try (Rig rig = new Rig(backend)) {
      assertThat(rig.printed(rig.policy(), script)).isEqualTo("forked");
    }
  }
}
