package sample;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.mockito.Mockito.CALLS_REAL_METHODS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The sample project's tests. They run here with no fence, and again in a fenced build. */
class GreeterTest {
  @Test
  void usesATemporaryFolder(@TempDir Path folder) throws Exception {
    Path file = Files.writeString(folder.resolve("greeting"), new Greeter().greet());
    assertEquals("hello", Files.readString(file));
  }

  @Test
  void mocksAFinalClass() {
    Greeter greeter = mock(Greeter.class, CALLS_REAL_METHODS);
    when(greeter.greet()).thenReturn("mocked");
    assertEquals("mocked!", greeter.shout());
  }

  @Test
  void talksToItsOwnServer() throws Exception {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", exchange -> exchange.sendResponseHeaders(204, -1));
    server.start();
    try {
      URI uri = URI.create("http://localhost:" + server.getAddress().getPort());
      HttpRequest request = HttpRequest.newBuilder(uri).build();
      assertEquals(
          204, HttpClient.newHttpClient().send(request, BodyHandlers.discarding()).statusCode());
    } finally {
      server.stop(0);
    }
  }
}
