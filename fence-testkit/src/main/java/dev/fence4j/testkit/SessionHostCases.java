package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Command;
import dev.fence4j.Guarantee;
import dev.fence4j.HostQuestion;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Session;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A session's host rules change while it runs. */
@RestsOn({"host-list", "network-closed"})
abstract class SessionHostCases extends SessionCases {
  private Origin origin() throws IOException {
    Files.writeString(outside.resolve("page"), "page");
    Origin.needProxy();
    return closeLater(new Origin(outside));
  }

  private Command fetch(Origin origin, String host) {
    return command(Machine.tool("curl"), "-sf", origin.url(host, "page"));
  }

  private boolean reaches(Session session, Origin origin, String host) throws Exception {
    return session.run(fetch(origin, host)).stdout().equals("page");
  }

  @Enforcement
  @Test
  void aSessionThatBeganWithNoHostsGetsAndLosesThem() throws Exception {
    Origin origin = origin();
    String address = Origin.LOOPBACK + ":" + origin.port();
    Session session = open(writing().denyHost("never.test"));
    held(!reaches(session, origin, Origin.LOOPBACK), "it reached an unlisted port");
    assertTrue(session.allowHost(address));
    assertTrue(reaches(session, origin, Origin.LOOPBACK));
    assertFalse(reaches(session, origin, "site.test"));
    assertTrue(session.allowHost("Site.Test"));
    assertTrue(reaches(session, origin, "site.test"));
    session.denyHost("site.test");
    assertFalse(reaches(session, origin, "site.test"));
    assertTrue(session.allowHost("site.test"));
    assertFalse(session.allowHost("never.test"));
    assertFalse(reaches(session, origin, "never.test"));
    Outcome last = session.run(fetch(origin, "site.test"));
    assertEquals("page", last.stdout());
    assertEquals(
        "[allow " + address + ", allow site.test, deny site.test, allow site.test]",
        last.hostChanges().toString());
  }

  @ParameterizedTest(name = "{0} {1}")
  @CsvSource({
    "proxy, site.test, site.test",
    "proxy, site.test, 127.0.0.1",
    "direct, 127.0.0.1, 127.0.0.1"
  })
  void aDenyClosesWhatIsOpenAndNothingElse(String way, String host, String denied)
      throws Exception {
    ServerSocket server =
        closeLater(new ServerSocket(0, 5, InetAddress.getByName(Origin.LOOPBACK)));
    ServerSocket other = closeLater(new ServerSocket(0, 5, InetAddress.getByName(Origin.LOOPBACK)));
    Policy.Builder policy = Origin.listing(writing(), "*.site.test").allowHost("site.test");
    List.of(server, other)
        .forEach(each -> policy.allowHost(Origin.LOOPBACK + ":" + each.getLocalPort()));
    Session session = open(policy);
    // A backend that has neither a relay nor a supervisor leaves a direct connection to the kernel.
    assumeTrue(
        way.equals("proxy") || keeps(Guarantee.TREE_ENDS), "it carries no direct connection");
    Shell doomed =
        closeLater(new Shell(session.start(role("hold", way, host + ":" + server.getLocalPort()))));
    Shell spared =
        closeLater(new Shell(session.start(role("hold", way, host + ":" + other.getLocalPort()))));
    assertEquals(List.of("open", "open"), List.of(doomed.readLine(), spared.readLine()));
    Socket accepted = closeLater(server.accept());
    Socket kept = closeLater(other.accept());

    session.denyHost(denied + ":" + server.getLocalPort());
    assertEquals("reset", doomed.readLine());
    accepted.setSoTimeout((int) Machine.TIMEOUT.toMillis());
    try {
      assertEquals(-1, accepted.getInputStream().read());
    } catch (SocketException reset) {
      // That is an end too.
    }
    kept.setSoTimeout(300);
    assertThrows(SocketTimeoutException.class, kept.getInputStream()::read);
  }

  @Test
  void theQuestionNamesTheHostThePortAndTheCommand() throws Exception {
    Origin origin = origin();
    Session session = open(writing().denyHost("never.test"));
    Session other = open(writing());
    session.start(role("detach", "beside", "stay"));
    List<HostQuestion> asked = new CopyOnWriteArrayList<>();
    session.askAboutHosts(
        question -> {
          asked.add(question);
          return CompletableFuture.completedFuture(question.host().equals("yes.test"));
        });
    Outcome declined = session.run(fetch(origin, "no.test"));
    assertEquals(List.of("no.test:" + origin.port()), targets(declined.refusals()));
    assertEquals(
        List.of("no.test", origin.port()), List.of(asked.get(0).host(), asked.get(0).port()));
    // Without a launcher, nothing tells two commands' connections apart.
    assertEquals(
        Optional.of(declined.plan().command()).filter(argv -> keeps(Guarantee.TREE_ENDS)),
        asked.get(0).command());

    // Every name leads to this machine, which only a listed address opens.
    for (Session each : List.of(session, other)) {
      each.allowHost(Origin.LOOPBACK + ":" + origin.port());
    }
    assertTrue(reaches(session, origin, "yes.test"));
    assertFalse(reaches(session, origin, "never.test"));
    assertFalse(reaches(other, origin, "yes.test"));
    assertEquals(List.of("no.test", "yes.test"), asked.stream().map(HostQuestion::host).toList());
    assertEquals("allow yes.test", session.hostChanges().get(1).toString());
  }
}
