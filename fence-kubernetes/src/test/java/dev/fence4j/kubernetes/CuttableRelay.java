package dev.fence4j.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.util.Daemons;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Stands between a client and the tests' API server, as a load balancer does, and drops its
 * connections on request.
 */
final class CuttableRelay implements AutoCloseable {
  final Path kubeconfig;
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();

  /** Writes a copy of the kubeconfig that leads here, in the folder. */
  CuttableRelay(Path original, Path folder) throws IOException {
    Matcher server = Pattern.compile("127.0.0.1:(\\d+)").matcher(Files.readString(original));
    assertThat(server.find()).isTrue();
    int port = Integer.parseInt(server.group(1));
    kubeconfig =
        Files.writeString(
            folder.resolve("kubeconfig"),
            server.replaceFirst("127.0.0.1:" + listener.getLocalPort()));
    Daemons.start("relay", () -> accept(port));
  }

  private void accept(int port) {
    try {
      while (true) {
        Socket client = listener.accept();
        Socket server = new Socket(listener.getInetAddress(), port);
        sockets.addAll(List.of(client, server));
        Daemons.start("relay", () -> copy(client, server));
        Daemons.start("relay", () -> copy(server, client));
      }
    } catch (IOException closed) {
      // The test is over.
    }
  }

  private static void copy(Socket from, Socket to) {
    try (to) {
      to.setTcpNoDelay(true);
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException cut) {
      // The other side is closed too.
    }
  }

  void cut() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    cut();
  }
}
