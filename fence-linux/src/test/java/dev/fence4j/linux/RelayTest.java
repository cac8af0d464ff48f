package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Event;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.proxy.AllowListProxy;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The launcher's relay and dialer, between real clients inside and servers on the host. */
class RelayTest {
  @AutoClose private Rig rig;
  @AutoClose private ServerSocket server;

  @AutoClose("shutdownNow")
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private interface Handler {
    void handle(Socket client) throws Exception;
  }

  @BeforeEach
  void open() throws IOException {
    rig = new Rig();
    server = new ServerSocket();
    server.bind(new InetSocketAddress("127.0.0.1", 0), 500);
  }

  private void serve(Handler handler) {
    inBackground(
        () -> {
          while (true) {
            Socket client = server.accept();
            inBackground(
                () -> {
                  try (client) {
                    handler.handle(client);
                  }
                  return null;
                });
          }
        });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The client's side of each test notices a failure.
  private void inBackground(Callable<?> task) {
    threads.submit(task);
  }

  private Policy.Builder listed() {
    return rig.policy().allowHost("127.0.0.1:" + server.getLocalPort());
  }

  private Outcome python(String program) throws Exception {
    String[] argv = {
      Rig.needProgram("/usr/bin/python3"), "-c", program, "" + server.getLocalPort()
    };
    return rig.sandbox.run(listed().build(), rig.command(argv));
  }

  @Test
  void theProxyIsToldWhichLaunchItServes() throws Exception {
    List<Optional<String>> told = new ArrayList<>();
    ProxyProvider recording =
        request -> {
          told.add(request.launchId());
          return ((ProxyProvider) AllowListProxy.builder().noUpstream().toEgress()).open(request);
        };
    try (Sandbox sandbox = Sandbox.builder().egress(recording).build()) {
      Outcome outcome = sandbox.run(rig.policy().allowHost("a.test").build(), rig.command("true"));
      assertThat(told).containsExactly(Optional.of(outcome.plan().launchId()));
    }
  }

  @Test
  void manyStreamsCarryEveryByteAndAnAnswerAfterTheClientsHalfCloses() throws Exception {
    serve(client -> client.getOutputStream().write(client.getInputStream().readAllBytes()));
    Outcome outcome =
        python(
            """
            import concurrent.futures, os, socket, sys
            def echo(size):
                sent = b"\\r\\n\\r\\n" + os.urandom(size)
                with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as s:
                    s.sendall(sent)
                    s.shutdown(socket.SHUT_WR)
                    return s.makefile("rb").read() == sent
            with concurrent.futures.ThreadPoolExecutor(100) as pool:
                print(sum(pool.map(echo, [30_000_000] + [n * 997 for n in range(299)])))
            """);
    assertThat(outcome.stdout()).as(outcome.stderr()).isEqualTo("300\n");
  }

  @Test
  void whatAClientSendsJustBeforeItExitsStillArrives() throws Exception {
    BlockingQueue<Integer> received = new LinkedBlockingQueue<>();
    serve(client -> received.add(client.getInputStream().read()));
    for (int i = 0; i < 20; i++) {
      String send = "printf ! > /dev/tcp/127.0.0.1/" + server.getLocalPort();
      rig.sandbox.run(listed().build(), rig.command(Rig.needProgram("/bin/bash"), "-c", send));
      assertThat(received.poll(30, TimeUnit.SECONDS)).isEqualTo('!');
    }
  }

  @Test
  void aServerMaySpeakFirstAndTheRelayOutlivesTheChildsKillOfEverything() throws Exception {
    serve(client -> client.getOutputStream().write('!'));
    Outcome outcome =
        python(
            """
            import os, socket, sys
            assert os.getppid() == 1, "not in a PID namespace of its own"
            try: os.kill(1, 9)
            except PermissionError: pass
            print(socket.create_connection(("127.0.0.1", int(sys.argv[1]))).makefile().read())
            """);
    assertThat(outcome.stdout()).as(outcome.stderr()).isEqualTo("!\n");
  }

  @Test
  void gitReachesAListedHostOverSshAndNoOther() throws Exception {
    String sshd = Rig.needProgram("/usr/sbin/sshd");
    Rig.needProgram("/usr/bin/git");
    Rig.need(
        !rig.outside("id", "-u").equals("0\n") || Files.isDirectory(Path.of("/run/sshd")),
        "/run/sshd is missing");
    rig.outside(
        "sh",
        "-ec",
        """
        ssh-keygen -q -t ed25519 -N '' -f host; ssh-keygen -q -t ed25519 -N '' -f key
        git init -q origin; echo hello > origin/file; git -C origin add file
        git -C origin -c user.name=Test -c user.email=test@example.org commit -qm first
        printf '%s\\n' "HostKey $PWD/host" "AuthorizedKeysFile $PWD/key.pub" 'StrictModes no' 'UsePAM no' > config
        """);
    serve(
        client -> {
          Process daemon = new ProcessBuilder(sshd, "-i", "-f", rig.root + "/config").start();
          try {
            inBackground(() -> daemon.getInputStream().transferTo(client.getOutputStream()));
            byte[] bytes = new byte[8192];
            for (int count; (count = client.getInputStream().read(bytes)) > 0; ) {
              daemon.getOutputStream().write(bytes, 0, count);
              daemon.getOutputStream().flush();
            }
          } finally {
            daemon.destroy();
          }
        });
    String clone =
        "GIT_SSH_COMMAND=\"$GIT_SSH_COMMAND -F none -i $PWD/../key -o StrictHostKeyChecking=no -o"
            + " UserKnownHostsFile=/dev/null\" git clone -q ssh://%s:"
            + server.getLocalPort()
            + rig.root
            + "/origin";
    Outcome refused = rig.shell(listed(), clone.formatted("unlisted.test"));
    assertThat(refused.refusals())
        .extracting(Event::target)
        .containsExactly("unlisted.test:" + server.getLocalPort());
    assertThat(refused.stderr()).contains("403");
    Outcome allowed = rig.shell(listed(), clone.formatted("127.0.0.1"));
    assertThat(rig.work.resolve("origin/file")).as(allowed.stderr()).hasContent("hello");
  }
}
