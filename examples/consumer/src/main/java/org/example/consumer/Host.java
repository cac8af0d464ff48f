package org.example.consumer;

import com.sun.net.httpserver.HttpServer;
import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.proxy.AllowListProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.NullMarked;

/** Runs one fenced command in the current folder, and prints what the host saw of it. */
@NullMarked
public final class Host {
  private static final String SCRIPT =
      """
      touch inside ../outside
      curl -s "http://localhost:$1/"
      curl -s --noproxy '' "http://localhost:$2/"
      curl -s --noproxy '*' "http://localhost:$2/"
      """;

  private Host() {}

  /** The argument is a backend's name, or "none" for a control with no fence. */
  public static void main(String[] args) throws IOException, InterruptedException {
    HttpServer listed = serve("listed");
    HttpServer unlisted = serve("unlisted");
    Policy policy =
        Policy.builder().allowWrite(Path.of(".")).allowHost("localhost:" + port(listed)).build();
    Command command = Command.of("sh", "-c", SCRIPT, "sh", port(listed), port(unlisted));
    Sandbox.Builder builder =
        args[0].equals("none")
            ? Sandbox.builder().unfenced("the first argument")
            : Sandbox.builder().backend(args[0]);
    try (Sandbox sandbox = builder.build()) {
      Outcome outcome = sandbox.run(policy, command);
      System.out.println("ran under " + outcome.plan().backend());
      outcome.refusals().forEach(System.out::println);
    } finally {
      listed.stop(0);
      unlisted.stop(0);
    }
    // Only an expression loads RE2/J.
    try (AllowListProxy proxy = AllowListProxy.builder().allowHostsMatching("a+\\.test").start()) {
      System.out.println("aa.test: " + proxy.explain("aa.test", 80).verdict());
    }
  }

  private static HttpServer serve(String name) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          System.out.println("reached " + name);
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    server.start();
    return server;
  }

  private static String port(HttpServer server) {
    return Integer.toString(server.getAddress().getPort());
  }
}
