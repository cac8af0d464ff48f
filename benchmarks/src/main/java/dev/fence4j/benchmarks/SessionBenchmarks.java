package dev.fence4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;

/** A command in an open session, and a download through a published port. */
final class SessionBenchmarks {
  private static final List<String> TRUE = List.of("true");
  private static final int DOWNLOAD_MIB = 512;

  /** Sends that many MiB to each client, from the port that it prints. */
  private static final String SERVER =
      """
      import socket, sys
      server = socket.create_server(("127.0.0.1", 0))
      print(server.getsockname()[1], flush=True)
      block = bytes(1 << 20)
      while True:
          with server.accept()[0] as client:
              for _ in range(int(sys.argv[1])):
                  client.sendall(block)
      """;

  private SessionBenchmarks() {}

  static void commands(Bench bench) throws Exception {
    Command command = bench.command(TRUE);
    Rounds rounds = new Rounds("`true` in an open session", 3_000, 1_000);
    rounds.add("A plain `ProcessBuilder`", () -> new ProcessBuilder(TRUE).start().waitFor());
    for (String backend : List.of("bubblewrap", "landlock")) {
      Session session = bench.sandbox(backend).openSession(LaunchBenchmarks.workspace(bench));
      rounds.add("`" + backend + "`, `run`", () -> session.run(command).exitCode());
      rounds.add("`" + backend + "`, `start`", () -> session.start(command).waitFor());
    }
    rounds.print();
  }

  static void docker(Bench bench) throws Exception {
    Sandbox sandbox = LaunchBenchmarks.dockerSandbox(bench);
    Command command = bench.command(TRUE);
    Policy workspace = LaunchBenchmarks.workspace(bench);
    Session session = sandbox.openSession(workspace);
    new Rounds("`true` under `docker`", 10, 41)
        .add("A launch of its own", () -> sandbox.run(workspace, command).exitCode())
        .add("In an open session", () -> session.run(command).exitCode())
        .print();
  }

  static void publish(Bench bench) throws Exception {
    List<String> server = List.of("python3", "-c", SERVER, Integer.toString(DOWNLOAD_MIB));
    Process plain = new ProcessBuilder(server).start();
    try {
      InetSocketAddress direct = new InetSocketAddress("127.0.0.1", portOf(plain));
      Rounds rounds =
          new Rounds("Downloading " + DOWNLOAD_MIB + " MiB through a published port", 3, 15);
      rounds.add("Direct", () -> download(direct));
      for (String backend : List.of("bubblewrap", "landlock")) {
        Session session = bench.sandbox(backend).openSession(LaunchBenchmarks.workspace(bench));
        InetSocketAddress published = session.publish(portOf(session.start(bench.command(server))));
        rounds.add("`" + backend + "`", () -> download(published));
      }
      rounds.print();
    } finally {
      plain.destroy();
    }
  }

  private static int portOf(Process server) throws IOException, Bench.Unavailable {
    String line = server.inputReader(UTF_8).readLine();
    if (line == null) {
      throw new Bench.Unavailable("python3 did not start the server.");
    }
    return Integer.parseInt(line);
  }

  /** Returns 0 if all of it came. */
  private static int download(InetSocketAddress from) throws IOException {
    long left = (long) DOWNLOAD_MIB << 20;
    ByteBuffer buffer = ByteBuffer.allocateDirect(256 << 10);
    try (SocketChannel server = SocketChannel.open(from)) {
      for (int count; (count = server.read(buffer.clear())) >= 0; ) {
        left -= count;
      }
    }
    return Long.signum(left);
  }
}
