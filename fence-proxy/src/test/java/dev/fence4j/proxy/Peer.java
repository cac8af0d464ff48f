package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;

/** A blocking socket for either end of a test. Text is one byte per character. */
final class Peer implements Closeable {
  final SocketChannel channel;

  Peer(SocketChannel channel) {
    this.channel = channel;
  }

  Peer send(String text) throws IOException {
    return send(text.getBytes(ISO_8859_1));
  }

  Peer send(byte[] bytes) throws IOException {
    channel.write(ByteBuffer.wrap(bytes));
    return this;
  }

  Peer halfClose() throws IOException {
    channel.shutdownOutput();
    return this;
  }

  void reset() throws IOException {
    channel.setOption(StandardSocketOptions.SO_LINGER, 0);
    channel.close();
  }

  /** Up to {@code count} bytes; fewer only at the end of the stream. */
  String read(int count) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(count);
    while (buffer.hasRemaining() && channel.read(buffer) >= 0) {}
    return new String(buffer.array(), 0, buffer.position(), ISO_8859_1);
  }

  String readThrough(String end) throws IOException {
    StringBuilder text = new StringBuilder();
    while (text.indexOf(end, text.length() - end.length()) < 0) {
      String next = read(1);
      if (next.isEmpty()) {
        throw new EOFException("ended after: " + text);
      }
      text.append(next);
    }
    return text.toString();
  }

  String readHead() throws IOException {
    return readThrough("\r\n\r\n");
  }

  String readAll() throws IOException {
    return new String(Channels.newInputStream(channel).readAllBytes(), ISO_8859_1);
  }

  /** The data of a chunked body, followed by its trailer lines. */
  String readChunked() throws IOException {
    StringBuilder body = new StringBuilder();
    for (int size = chunkSize(); size > 0; size = chunkSize()) {
      body.append(read(size));
      assertThat(read(2)).isEqualTo("\r\n");
    }
    for (String line = readThrough("\r\n"); line.length() > 2; line = readThrough("\r\n")) {
      body.append(line);
    }
    return body.toString();
  }

  private int chunkSize() throws IOException {
    return Integer.parseInt(readThrough("\r\n").strip(), 16);
  }

  void echo() throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(64 * 1024);
    while (channel.read(buffer.clear()) >= 0) {
      channel.write(buffer.flip());
    }
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
