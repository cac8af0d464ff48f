package dev.fence4j.internal.session;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.spi.Relay;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The client of a launcher's requests about its ports and processes, which {@code ports.c}
 * describes.
 */
record PortSocket(Path path) {
  /**
   * A connection, in frames, to the server inside; empty if none listens or the launcher has gone.
   */
  Optional<SocketChannel> dial(int port) {
    try {
      return ask("dial", Integer.toString(port));
    } catch (IOException notRunning) {
      return Optional.empty();
    }
  }

  /** The ports on which that command listens; none if the launcher has gone. */
  List<Integer> list(long command) {
    try (SocketChannel answer = ask("list", Long.toString(command)).orElseThrow(IOException::new)) {
      String lines = new String(Channels.newInputStream(answer).readAllBytes(), US_ASCII);
      return lines.lines().map(Integer::valueOf).distinct().sorted().toList();
    } catch (IOException notRunning) {
      return List.of();
    }
  }

  boolean runs(String program) {
    try (SocketChannel yes = ask("runs", program).orElse(null)) {
      return yes != null;
    } catch (IOException notRunning) {
      return false;
    }
  }

  /** Returns false if the launcher could not listen there. */
  boolean add(Relay relay) {
    InetSocketAddress at = relay.listener();
    String greeting = relay.tunnel().map(Endpoint::parse).map(Endpoint::connectRequest).orElse("");
    boolean interrupted = Thread.interrupted();
    try (SocketChannel answered =
        ask("relay", at.getAddress().getHostAddress(), Integer.toString(at.getPort()), greeting)
            .orElse(null)) {
      return answered != null;
    } catch (IOException notRunning) {
      // It was a command that ran apart, and has ended or was never spawned.
      return true;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private Optional<SocketChannel> ask(String... words) throws IOException {
    SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(path));
    boolean agreed = false;
    try {
      channel.write(US_ASCII.encode(String.join("\0", words) + "\0"));
      ByteBuffer answer = ByteBuffer.allocate(1);
      agreed = channel.read(answer) == 1 && answer.get(0) == 'y';
      return agreed ? Optional.of(channel) : Optional.empty();
    } finally {
      if (!agreed) {
        channel.close();
      }
    }
  }
}
