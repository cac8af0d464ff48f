package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.FencedProcess;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Session;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;

/** What the cases on sessions share. */
@Tag("fence-session")
@SkippedFor("fence-without-sessions")
abstract class SessionCases extends Cases {
  private final List<Session> sessions = new ArrayList<>();

  /** The probes idle for as long as this file is there. */
  @BeforeEach
  final void letProbesRun() throws IOException {
    Files.createFile(work.resolve("running"));
    // A backend that copies the files takes only those that are there when a session opens.
    for (String name : List.of("session.py", "terminal.py")) {
      probe(name);
    }
  }

  final Session open(Policy.Builder policy) throws IOException {
    Session session = closeLater(sandbox.openSession(policy.build(), command("true")));
    sessions.add(session);
    return session;
  }

  final Command role(Object... arguments) throws IOException {
    return python("session.py", arguments);
  }

  static String succeed(Session session, Command command) throws Exception {
    Outcome outcome = session.run(command);
    assertEquals(0, outcome.exitCode(), () -> describe(outcome));
    assertEquals(List.of(), outcome.failures());
    return outcome.stdout().strip();
  }

  final void awaitFile(String name) throws Exception {
    Machine.await(
        name + " is there",
        () -> {
          for (Session session : worksOnCopies() ? sessions : List.<Session>of()) {
            session.run(command("true"));
          }
          return Files.exists(work.resolve(name));
        });
  }

  /** Starts a server that greets with its name, and returns once it listens. */
  final FencedProcess serve(Session session, String name, Object address) throws Exception {
    FencedProcess server = session.start(role("serve", name, address));
    awaitFile(name);
    return server;
  }

  /** The probe's processes whose arguments start with these words. */
  final List<String> survivors(String words) {
    return Machine.processesNaming(root.resolve("session.py") + " " + words);
  }

  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  static List<String> targets(List<Event> events) {
    return events.stream().map(Event::target).distinct().toList();
  }
}
