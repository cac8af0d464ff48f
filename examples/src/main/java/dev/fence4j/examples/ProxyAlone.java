package dev.fence4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.fence4j.Event;
import dev.fence4j.proxy.AllowListProxy;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The proxy with no sandbox: it keeps an application's own HTTP client to a list of hosts. */
public final class ProxyAlone {
  private ProxyAlone() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    run(System.out);
  }

  static void run(PrintStream out) throws IOException, InterruptedException {
    HttpServer site = startSite();
    String allowed = "localhost:" + site.getAddress().getPort();
    // The listener runs on the proxy's thread, so it only takes note.
    List<Event> events = new CopyOnWriteArrayList<>();

    try (AllowListProxy proxy =
        AllowListProxy.builder()
            .allowHost(allowed)
            .denyHost("*.ads.test")
            .noUpstream()
            .listener(events::add)
            .start()) {
      HttpClient client =
          HttpClient.newBuilder()
              .proxy(ProxySelector.of(new InetSocketAddress("127.0.0.1", proxy.port())))
              .build();
      for (String host : List.of(allowed, "unlisted.test")) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + host + "/")).build();
        HttpResponse<String> response = client.send(request, HttpResponse.BodyHandlers.ofString());
        out.println(response.statusCode() + " " + response.body().strip());
      }
      out.println("eu.ads.test would be " + proxy.explain("eu.ads.test", 443));
    } finally {
      site.stop(0);
    }
    events.forEach(out::println);
  }

  private static HttpServer startSite() throws IOException {
    HttpServer site =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    site.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("hello".getBytes(UTF_8));
          }
        });
    site.start();
    return site;
  }
}
