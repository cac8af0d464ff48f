package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Advice;
import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** With the network closed, the advice names the host, though the program prints none. */
@Timeout(180)
class WantedHostTest {
  private static final String JAVA = System.getProperty("java.home") + "/bin/java";
  private static final String QUICK = "-XX:TieredStopAtLevel=1";
  private static final String CLASS_PATH = System.getProperty("java.class.path");

  /** Runs in namespaces that have only loopback, and is their name server. */
  private static final String MACHINE =
      """
      control = socket.socket()
      fcntl.ioctl(control, 0x8914, struct.pack("16sH22x", b"lo", 1))
      fcntl.ioctl(control, 0x8916, struct.pack("16sH2x4s16x", b"lo:1", 2, socket.inet_aton("192.0.2.53")))
      for name in ("resolv.conf", "nsswitch.conf"):
          c(libc.mount(name.encode(), b"/etc/" + name.encode(), None, 4096, None))
      server = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM); server.bind(("::", 53))
      asked = set()
      def answer():
          while True:
              query, client = server.recvfrom(512)
              asked.add(query[13:13 + query[12]].decode())
              server.sendto(query[:2] + b"\\x81\\x83" + query[4:], client)
      threading.Thread(target=answer, daemon=True).start()
      subprocess.run(sys.argv[1:], check=True)
      subprocess.run(["getent", "ahosts", "control.test"])
      print("the server was asked for", *asked)
      """;

  /** Prints the allowances for each of some commands that fail. */
  static final class Host {
    public static void main(String[] arguments) throws Exception {
      if (arguments[0].equals("look-up")) {
        try {
          InetAddress.getAllByName("jvm.test");
        } catch (UnknownHostException silent) {
          System.exit(1);
        }
      }
      try (Sandbox sandbox = Sandbox.builder().backend(Rig.fence(arguments[0])).build()) {
        for (String script : List.of(arguments).subList(1, arguments.length)) {
          Command command = Command.of("sh", script);
          System.out.println(allowances(sandbox.run(Policy.builder().build(), command)));
        }
      }
    }

    private Host() {}
  }

  private static List<String> allowances(Outcome outcome) {
    return outcome.advice().stream()
        .map(advice -> advice.allowance().map(Advice.Allowance::toString).orElse(advice.toString()))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "bubblewrap,   nameserver 192.0.2.53",
    "landlock,     nameserver 192.0.2.53",
    "bubblewrap 4, nameserver 127.0.0.1;search pods.test other.test;options ndots:5",
    "landlock,     nameserver ::1;search pods.test other.test;options ndots:5",
    "bubblewrap,   nameserver ::1"
  })
  void theQueryNamesTheHostAndReachesNoServer(String backend, String settings) throws Exception {
    try (Rig rig = new Rig(backend)) {
      assumeTrue(rig.outside("id", "-u").strip().equals("0"), "Only root can mount");
      Files.writeString(rig.root.resolve("resolv.conf"), settings.replace(';', '\n') + "\n");
      Files.writeString(rig.root.resolve("nsswitch.conf"), "passwd: files\nhosts: files dns\n");
      Path python =
          Files.writeString(
              rig.root.resolve("python"),
              Rig.python()
                  + " -c 'import urllib.request as u; u.urlopen(\"https://Python.test/\")'");
      Path jvm =
          Files.writeString(
              rig.root.resolve("jvm"),
              "%s %s -cp '%s' '%s' look-up"
                  .formatted(JAVA, QUICK, CLASS_PATH, Host.class.getName()));
      assertThat(onMachine(rig, backend, python, jvm))
          .containsExactly(
              "[host python.test]", "[host jvm.test]", "the server was asked for control");
    }
  }

  @ParameterizedTest
  @CsvSource({"bubblewrap, 192.0.2.53", "bubblewrap 4, ::1"})
  void muslsQueryNamesTheHostAndReachesNoServer(String backend, String server) throws Exception {
    String source =
        """
        #include <netdb.h>
        int main(void) { return !gethostbyname("musl.test"); }
        """;
    try (Rig rig = new Rig(backend)) {
      assumeTrue(rig.outside("id", "-u").strip().equals("0"), "Only root can mount");
      Files.writeString(rig.root.resolve("musl.c"), source);
      rig.outside(Rig.needProgram("/usr/bin/musl-gcc"), "-static", "-o", "musl", "musl.c");
      // musl ignores a failed send, and waits for its timeout.
      String settings = "options timeout:1\nnameserver " + server + "\n";
      Files.writeString(rig.root.resolve("resolv.conf"), settings);
      Files.writeString(rig.root.resolve("nsswitch.conf"), "passwd: files\nhosts: files dns\n");
      Path script = Files.writeString(rig.root.resolve("script"), rig.root + "/musl");
      assertThat(onMachine(rig, backend, script))
          .containsExactly("[host musl.test]", "the server was asked for control");
    }
  }

  /** Runs each script in a launch of its own, on {@link #MACHINE}. */
  private static List<String> onMachine(Rig rig, String backend, Path... scripts) throws Exception {
    List<String> argv = new ArrayList<>(List.of(Rig.needProgram("/usr/bin/unshare"), "-mn"));
    argv.addAll(
        List.of(
            Rig.pythonArgv(
                MACHINE, JAVA, QUICK, "-cp", CLASS_PATH, Host.class.getName(), backend)));
    List.of(scripts).forEach(script -> argv.add(script.toString()));
    return rig.outside(argv.toArray(String[]::new)).lines().toList();
  }

  /** With the flag that musl gives, the call is trapped, and must still be made. */
  @Test
  void aDatagramThatLooksLikeMuslsStillReachesItsOwnServer() throws Exception {
    String script =
        """
        own = socket.socket(socket.AF_INET, socket.SOCK_DGRAM); own.bind(("127.0.0.1", 0))
        own.sendto(b"sent", socket.MSG_NOSIGNAL, own.getsockname()); print(own.recv(9).decode())
        """;
    try (Rig rig = new Rig()) {
      Outcome outcome = rig.python(rig.policy(), script);
      assertThat(outcome.stdout()).isEqualTo("sent\n");
      assertThat(outcome.refusals()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "bubblewrap 4", "landlock"})
  void aResolverThatIsSlowToListenStillGetsItsError(String backend) throws Exception {
    String script =
        """
        resolver = socket.socket(socket.AF_INET, socket.SOCK_DGRAM); resolver.settimeout(60)
        resolver.connect(("127.0.9.53", 53))
        def ask():
            resolver.send(b"id\\1\\0\\0\\1" + bytes(6) + b"\\4slow\\4test\\0\\0\\1\\0\\1")
            time.sleep(0.5); resolver.recv(512)
        print(tried(ask)); sys.exit(1)
        """;
    try (Rig rig = new Rig(backend)) {
      Outcome outcome = rig.python(rig.policy(), script);
      assertThat(outcome.stdout()).as(outcome.stderr()).isEqualTo("ECONNREFUSED\n");
      assertThat(allowances(outcome)).containsExactly("host slow.test");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "bubblewrap 4", "landlock"})
  void aServiceOfThisMachineIsNamedAndAnUnusedPortIsNot(String backend) throws Exception {
    try (Rig rig = new Rig(backend);
        ServerSocketChannel service = ServerSocketChannel.open()) {
      int port = service.bind(new InetSocketAddress("127.0.0.1", 0)).socket().getLocalPort();
      String script =
          """
          print(*[tried(lambda: socket.create_connection(("127.0.0.1", int(p)))) for p in sys.argv[1:]])
          sys.exit(1)
          """;
      Command command = rig.command(Rig.pythonArgv(script, port, 1));
      Outcome alone = rig.sandbox.run(rig.policy().build(), command);
      assertThat(allowances(alone)).containsExactly("host 127.0.0.1:" + port);
      try (Session session = rig.sandbox.openSession(rig.policy().build())) {
        assertThat(allowances(session.run(command))).isEqualTo(allowances(alone));
      }
      service.configureBlocking(false);
      assertThat(service.accept()).isNull();

      Policy advised =
          alone.advice().get(0).allowance().orElseThrow().applyTo(rig.policy().build());
      assertThat(rig.sandbox.run(advised, command).stdout()).isEqualTo("OK ECONNREFUSED\n");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "bubblewrap 4"})
  void waitingForItsOwnServerAtAPortThatTheHostUsesIsNoRefusal(String backend) throws Exception {
    try (Rig rig = new Rig(backend);
        ServerSocketChannel service = ServerSocketChannel.open()) {
      int port = service.bind(new InetSocketAddress("127.0.0.1", 0)).socket().getLocalPort();
      String script =
          """
          at = ("127.0.0.1", int(sys.argv[1]))
          early = tried(lambda: socket.create_connection(at)); own = serve(at)
          print(early, tried(lambda: socket.create_connection(at)))
          """;
      Outcome outcome = rig.python(rig.policy(), script, port);
      assertThat(outcome.stdout()).isEqualTo("ECONNREFUSED OK\n");
      assertThat(outcome.refusals()).isEmpty();
    }
  }
}
