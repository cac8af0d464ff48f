package dev.fence4j.internal.session;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.spi.Relay;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The client of a launcher's requests about its private loopback, which {@code ports.c} describes.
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
