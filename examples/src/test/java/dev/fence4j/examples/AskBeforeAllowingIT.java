package dev.fence4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.fence4j.internal.host.Programs;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class AskBeforeAllowingIT {
  /** A loopback server stands as the host's upstream proxy, so it gets whatever Fence lets out. */
  @Test
  void eachNewHostIsAskedAboutOnceAndOnlyAnApprovedOneIsReached() throws Exception {
    Stage.need(Programs.onPath("curl", System.getenv("PATH")).isPresent(), "curl on the PATH");
    List<String> reached = new CopyOnWriteArrayList<>();
    HttpServer upstream =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    upstream.createContext(
        "/",
        exchange -> {
          reached.add(exchange.getRequestURI().getHost());
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    upstream.start();
    try (Stage stage = new Stage()) {
      // With this the JVM sends no DNS query.
      Path noNames = Files.createFile(stage.root.resolve("hosts"));
      Map<String, String> variables =
          Map.of(
              "http_proxy", "http://127.0.0.1:" + upstream.getAddress().getPort(),
              "JAVA_TOOL_OPTIONS", "-Djdk.net.hosts.file=" + noNames);
      String script =
          """
          for host in example.org yes.test no.test yes.test no.test unanswered.test; do
            curl -s -o /dev/null -w "$host %{http_code}\\n" "http://$host/"
          done
          """;

      String output = stage.main(AskBeforeAllowing.class, variables, "y\nn\n", "sh", "-c", script);

      assertThat(reached).as(output).containsExactly("example.org", "yes.test", "yes.test");
      assertThat(output.lines())
          .startsWith(
              "Allow yes.test? [y/N]",
              "Allow no.test? [y/N]",
              "Allow unanswered.test? [y/N]",
              "example.org 204",
              "yes.test 204",
              "no.test 403",
              "yes.test 204",
              "no.test 403",
              "unanswered.test 403");
      assertThat(output).contains("refused connect no.test:80");
    } finally {
      upstream.stop(0);
    }
  }
}
