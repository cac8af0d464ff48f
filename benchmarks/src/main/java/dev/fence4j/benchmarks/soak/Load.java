package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.util.Trees;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/** Many launches from one sandbox, by turns through run, start and wrap. */
record Load(Fixture fixture, Table table) {
  private static final int ONE_FETCH_IN = 20;

  void inTurn() throws Exception {
    int count = fixture.scaled(10_000);
    LongAdder events = new LongAdder();
    try (ServerSocket origin = serve();
        Sandbox sandbox = fixture.sandbox().listener(event -> events.increment()).build()) {
      fixture.warmUp(sandbox);
      fetch(sandbox, origin, 0, "");
      table.row(
          "%,d launches in turn".formatted(count),
          () -> {
            Snapshot before = Snapshot.take();
            events.reset();
            for (int turn = 0; turn < count; turn++) {
              if (turn % ONE_FETCH_IN == 0) {
                fetch(sandbox, origin, turn, "");
              } else {
                fixture.ordinary(sandbox, turn);
              }
            }
            return before.requireRestored() + "; " + events + " events";
          });
    }
  }

  void atOnce() throws Exception {
    int count = fixture.scaled(200);
    try (ServerSocket origin = serve();
        Sandbox sandbox = fixture.sandbox().build()) {
      fixture.warmUp(sandbox);
      fetch(sandbox, origin, 0, "");
      table.row(
          count + " launches at once, three times",
          () -> {
            Snapshot before = Snapshot.take();
            int processes = 0;
            for (int wave = 0; wave < 3; wave++) {
              processes = Math.max(processes, wave(sandbox, origin, count));
              before.requireNothingLeft("wave " + wave);
            }
            return before.requireRestored() + "; " + processes + " processes at the peak";
          });
    }
  }

  /** Each child waits on a FIFO until all have arrived, so that they truly overlap. */
  private int wave(Sandbox sandbox, ServerSocket origin, int count) throws Exception {
    Path meeting = Files.createDirectory(Fixture.WORK.resolve("meeting"));
    Path gate = meeting.resolve("gate");
    require(new ProcessBuilder("mkfifo", gate.toString()).start().waitFor() == 0, "no FIFO");
    List<Future<Boolean>> launches = new ArrayList<>();
    int processes;
    try (RandomAccessFile opener = new RandomAccessFile(gate.toFile(), "rw")) {
      for (int i = 0; i < count; i++) {
        int turn = i;
        String wait = ": > %s/%d; read -r line < %s; ".formatted(meeting, turn, gate);
        launches.add(Table.inBackground(() -> fetch(sandbox, origin, turn, wait)));
      }
      while (Snapshot.entries(meeting.toFile()).size() <= count
          && launches.stream().noneMatch(Future::isDone)) {
        Fixture.pause(TimeUnit.MILLISECONDS.toNanos(50));
      }
      processes = Snapshot.processes().size();
      opener.write("\n".repeat(count).getBytes(UTF_8));
      for (Future<Boolean> launch : launches) {
        launch.get();
      }
    }
    Trees.delete(meeting);
    return processes;
  }

  /** One request that is allowed, and one that is refused. */
  private boolean fetch(Sandbox sandbox, ServerSocket origin, int turn, String first)
      throws IOException, InterruptedException {
    Path folder = Fixture.workspace(turn);
    String host = "127.0.0.1:" + origin.getLocalPort();
    Policy.Builder policy = fixture.policy(folder).toBuilder().allowHost(host);
    if (!first.isEmpty()) {
      policy.allowWrite(Fixture.WORK.resolve("meeting"));
    }
    Command command =
        Fixture.shell(folder, first + "curl -fs http://refused.invalid/ http://" + host + "/");
    Fixture.expect(sandbox, Fixture.Way.of(turn), policy.build(), command, "served");
    return true;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Closing the socket ends it.
  private static ServerSocket serve() throws IOException {
    ServerSocket origin = new ServerSocket(0, 4_096, InetAddress.getLoopbackAddress());
    Table.inBackground(
        () -> {
          while (true) {
            try (Socket client = origin.accept()) {
              new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8))
                  .lines()
                  .takeWhile(line -> !line.isEmpty())
                  .forEach(line -> {});
              client.getOutputStream().write("HTTP/1.0 200 OK\r\n\r\nserved".getBytes(UTF_8));
            }
          }
        });
    return origin;
  }
}
