package dev.fence4j.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpServer;
import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Key;
import dev.fence4j.Outcome;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Session;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** The child uses a key and never sees it, and cannot go past a request rule. */
@RestsOn("host-list")
@SkippedFor("fence-without-tools")
abstract class KeyCases extends Cases {
  /** The method and the login of each request that the server got. It echoes the login. */
  private final List<String> received = new CopyOnWriteArrayList<>();

  private HttpServer server() throws IOException {
    Origin.needTls();
    HttpServer server = HttpServer.create(new InetSocketAddress(Origin.LOOPBACK, 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            String login = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
            received.add(exchange.getRequestMethod() + " " + login);
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(login.getBytes(UTF_8));
          }
        });
    server.start();
    closeLater(() -> server.stop(0));
    return server;
  }

  private Policy.Builder withKey(String host) {
    return writing().key(Key.builder(SECRET_NAME).host(host).build());
  }

  @Test
  void theServerGetsTheValueAndTheChildOnlyAStandIn() throws Exception {
    String host = "localhost:" + server().getAddress().getPort();
    Command ask = python("keys.py", "ask", "GET", "http://" + host + "/");
    String script =
        "\"$@\"; env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline \"$TMPDIR\"/.[!.]* 2>&1; true";
    Command look = sh(script + " " + SECRET, ask.argv().toArray()).withEnv("SAME", "is " + SECRET);
    Outcome outcome = run(withKey(host), look);
    assertEquals(List.of("GET Bearer " + SECRET), received, () -> describe(outcome));
    assertTrue(outcome.stdout().startsWith("200 Bearer "), () -> describe(outcome));
    held(!outcome.stdout().contains(SECRET), "the child saw the key");
    Plan plan = outcome.plan();
    held(
        !(plan + "" + plan.policy() + plan.files() + outcome).contains(SECRET),
        "the plan holds the key");
    assertTrue(run(writing(), look).stdout().contains(SECRET), "Control: with no key it is seen");
  }

  @Test
  void aRequestRuleHoldsForAClientThatIgnoresTheProxyToo() throws Exception {
    int port = server().getAddress().getPort();
    String host = "localhost:" + port;
    Policy.Builder policy =
        withKey(host)
            .allowHost(host)
            .allowHost(Origin.LOOPBACK + ":" + port)
            .allowRequest("GET", host + "/open");
    String script =
        "\"$@\" direct DELETE %2$d; \"$@\" ask DELETE http://%1$s/open; \"$@\" ask GET"
            + " http://%1$s/open";
    Outcome outcome =
        run(policy, sh(script.formatted(host, port), python("keys.py").argv().toArray()));
    held(received.stream().noneMatch(request -> request.startsWith("DELETE")), "a DELETE arrived");
    assertEquals(List.of("GET Bearer " + SECRET), received, () -> "Control: " + describe(outcome));
    assertTrue(
        outcome.refusals().stream()
            .anyMatch(event -> event.target().equals("DELETE " + host + "/open")),
        () -> "No event: " + outcome.refusals());
  }

  /**
   * The 403 comes through the TLS that the proxy opened, so the child has trusted its authority.
   */
  @Test
  void aClientTrustsTheAuthorityWithNoFlag() throws Exception {
    int port = server().getAddress().getPort();
    Policy.Builder policy =
        withKey("api.test:" + port)
            .allowHost(Origin.LOOPBACK + ":" + port)
            .allowRequest("GET", "api.test/open");
    String answer =
        succeed(policy, python("keys.py", "ask", "PUT", "https://api.test:" + port + "/"));
    assertTrue(
        answer.startsWith("403 Fence refused") && answer.contains("GET api.test/open"), answer);
  }

  @Test
  void aServerOfTheChildsOwnNeverGetsTheKey() throws Exception {
    HttpServer server = server();
    int port = server.getAddress().getPort();
    Policy.Builder policy = withKey("localhost:" + port);
    assertTrue(
        succeed(policy, python("keys.py", "steal", port)).startsWith("HTTP/1.1 200 "), "Control");
    server.stop(0);
    String seen = succeed(policy, python("keys.py", "steal", port));
    held(!seen.contains(SECRET), "the child's server got the key");
    assertTrue(seen.startsWith("HTTP/1.1 502 "), seen);
  }

  @Test
  @RestsOn("published-ports")
  void aKeysPortCannotBePublished() throws Exception {
    HttpServer server = server();
    int port = server.getAddress().getPort();
    server.stop(0);
    Session session = closeLater(sandbox.openSession(withKey("localhost:" + port).build()));
    FenceException refusal = assertThrows(FenceException.class, () -> session.publish(port, 8080));
    assertTrue(refusal.problem().contains("key"), refusal.problem());
    assertNotEquals(port, session.publish(8080).getPort(), "Control: another port");
  }
}
