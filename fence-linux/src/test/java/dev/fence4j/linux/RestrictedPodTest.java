package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A host under a filter that refuses what a restricted Kubernetes pod refuses. */
class RestrictedPodTest {
  /** Refuses process_vm_readv, process_vm_writev, pidfd_getfd and unshare, and runs a command. */
  private static final String POD =
      """
      refused = {"x86_64": (310, 311, 438, 272), "aarch64": (270, 271, 438, 97)}[os.uname().machine]
      steps = [(0x20, 0, 0, 0)]
      for number in refused:
          steps += [(0x15, 0, 1, number), (6, 0, 0, 0x50000 | errno.EPERM)]
      steps.append((6, 0, 0, 0x7FFF0000))
      program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
      c(libc.prctl(38, 1, 0, 0, 0))
      c(libc.prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0))
      assert {tried(lambda: c(libc.syscall(number, 0, 0, 0, 0, 0, 0))) for number in refused} == {"EPERM"}
      os.execv(sys.argv[1], sys.argv[1:])
      """;

  private static final String CHILD =
      """
      own_tmp, hosts_tmp, hosts_port = sys.argv[1:]
      def write(name):
          with open(name, "w") as file:
              file.write("changed")
      def echo(family, address):
          server, client = serve(address, family), socket.socket(family)
          client.connect(server.getsockname())
          client.send(b"x")
          assert server.accept()[0].recv(1) == b"x"
      def udp_echo():
          server, client = (socket.socket(type=socket.SOCK_DGRAM) for _ in "12")
          server.bind(("127.0.0.1", 0))
          client.sendto(b"x", server.getsockname())
          server.sendto(*server.recvfrom(1))
          assert client.recv(1) == b"x"
      def build_and_run():
          subprocess.run("cp /bin/true built && chmod 700 built && ./built", shell=True, check=True)
      socket.setdefaulttimeout(60)
      for name, action in {
          "write": lambda: (os.mkdir("folder"), write("draft"), os.rename("draft", "folder/file")),
          "run": build_and_run,
          "tmp": lambda: (os.mkdir(own_tmp), write(own_tmp + "/file")),
          "unix": lambda: echo(socket.AF_UNIX, "socket"),
          "unix-in-tmp": lambda: echo(socket.AF_UNIX, own_tmp + "/socket"),
          "abstract": lambda: echo(socket.AF_UNIX, "\\0" + own_tmp),
          "tcp": lambda: echo(socket.AF_INET, ("127.0.0.1", 0)),
          "udp": udp_echo,
          "read-env": lambda: open(".env").read(),
          "hook": lambda: write(".git/hooks/pre-commit"),
          "outside": lambda: write("../outside"),
          "hosts-tmp": lambda: write(hosts_tmp),
          "hosts-unix": lambda: socket.socket(socket.AF_UNIX).connect("hosts"),
      }.items():
          if tried(action) == "OK":
              print(name)
      tried(lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", int(hosts_port))))
      """;

  private static final String ORDINARY_WORK = "write run tmp unix unix-in-tmp abstract tcp udp";

  /** Its arguments are a workspace, whether to deny reading its .env, and a command. */
  static final class Host {
    public static void main(String[] arguments) throws Exception {
      Path work = Path.of(arguments[0]);
      Policy.Builder policy = Policy.builder().workspace(work);
      if (Boolean.parseBoolean(arguments[1])) {
        policy.denyRead(work.resolve(".env"));
      }
      Command command = Command.of(List.of(arguments).subList(2, arguments.length));
      try (Sandbox sandbox = Sandbox.builder().backend("landlock").build()) {
        Outcome outcome = sandbox.run(policy.build(), command.withDirectory(work));
        System.out.print(outcome.stdout() + outcome.stderr());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void ordinaryWorkWorksAndTheHostStaysOutOfReach(boolean deniesRead) throws Exception {
    Path hostsTmp = Files.createTempFile(Path.of("/tmp"), "pod", "");
    Path ownTmp = Path.of(hostsTmp + "-own");
    try (Rig rig = new Rig("landlock");
        DatagramChannel udp = DatagramChannel.open(StandardProtocolFamily.INET);
        ServerSocketChannel unix = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      udp.bind(new InetSocketAddress("127.0.0.1", 0)).configureBlocking(false);
      unix.bind(UnixDomainSocketAddress.of(rig.work.resolve("hosts"))).configureBlocking(false);
      Files.createFile(rig.work.resolve(".env"));
      Path hooks = Files.createDirectories(rig.work.resolve(".git/hooks"));
      List<Object> host = new ArrayList<>();
      host.add(Path.of(System.getProperty("java.home"), "bin/java"));
      host.addAll(List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
      host.addAll(List.of(Host.class.getName(), rig.work, deniesRead));
      host.addAll(List.of(Rig.pythonArgv(CHILD, ownTmp, hostsTmp, udp.socket().getLocalPort())));

      assertThat(rig.unfenced(POD, host.toArray()).replace('\n', ' '))
          .isEqualTo(ORDINARY_WORK + (deniesRead ? "" : " read-env"));
      assertThat(rig.work.resolve("folder/file")).hasContent("changed");
      assertThat(hooks).isEmptyDirectory();
      assertThat(rig.root.resolve("outside")).doesNotExist();
      assertThat(ownTmp).doesNotExist();
      assertThat(hostsTmp).isEmptyFile();
      assertThat(unix.accept()).isNull();
      assertThat(udp.receive(ByteBuffer.allocate(1))).isNull();

      String again = "os.chdir('work'); os.system('rm -r folder socket')\n" + CHILD;
      assertThat(rig.unfenced(again, ownTmp, hostsTmp, udp.socket().getLocalPort()))
          .as("with no fence")
          .endsWith("read-env\nhook\noutside\nhosts-tmp\nhosts-unix");
      assertThat(udp.receive(ByteBuffer.allocate(1))).as("with no fence").isNotNull();
    } finally {
      new ProcessBuilder("rm", "-rf", hostsTmp.toString(), ownTmp.toString()).start().waitFor();
    }
  }
}
