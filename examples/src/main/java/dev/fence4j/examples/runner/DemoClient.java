package dev.fence4j.examples.runner;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;

/** The demo's network client, run inside the fence, so that the demo needs no curl. */
final class DemoClient {
  private static final int PATIENCE_MILLIS = 10_000;

  private DemoClient() {}

  /** Takes {@code proxy HOST:PORT}, {@code direct HOST:PORT} or {@code self}. */
  public static void main(String[] args) throws IOException {
    System.out.println("trying");
    if (args[0].equals("self")) {
      try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
          Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
          Socket accepted = server.accept()) {
        System.out.println("connected");
      }
      return;
    }
    Proxy route = Proxy.NO_PROXY;
    if (args[0].equals("proxy")) {
      URI proxy = URI.create(System.getenv("http_proxy"));
      route = new Proxy(Proxy.Type.HTTP, new InetSocketAddress(proxy.getHost(), proxy.getPort()));
    }
    HttpURLConnection request =
        (HttpURLConnection) URI.create("http://" + args[1] + "/").toURL().openConnection(route);
    request.setConnectTimeout(PATIENCE_MILLIS);
    request.setReadTimeout(PATIENCE_MILLIS);
    System.out.println(request.getResponseCode());
  }
}
