package dev.fence4j.tls.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Either end of a connection, plain or TLS. Text is one byte per character. */
record Peer(Socket socket) implements Closeable {
  private static final Pattern LENGTH = Pattern.compile("(?i)\r\ncontent-length: (\\d+)");

  Peer send(String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(ISO_8859_1));
    return this;
  }

  /** Fewer only at the end of the stream. */
  String read(int count) throws IOException {
    return new String(socket.getInputStream().readNBytes(count), ISO_8859_1);
  }

  /** Up to and with {@code end}, or to the end of the stream. */
  String readThrough(String end) throws IOException {
    StringBuilder text = new StringBuilder();
    for (String next = " ";
        !next.isEmpty() && text.indexOf(end, text.length() - end.length()) < 0; ) {
      next = read(1);
      text.append(next);
    }
    return text.toString();
  }

  String readHead() throws IOException {
    return readThrough("\r\n\r\n");
  }

  /** A head and its body. Chunks are joined, and the trailers follow them. */
  String readMessage() throws IOException {
    String head = readHead();
    Matcher length = LENGTH.matcher(head);
    if (length.find()) {
      return head + read(Integer.parseInt(length.group(1)));
    }
    StringBuilder message = new StringBuilder(head);
    if (head.contains("Transfer-Encoding: chunked")) {
      for (String chunk = readChunk(); !chunk.isEmpty(); chunk = readChunk()) {
        message.append(chunk);
      }
      for (String line = readThrough("\r\n"); line.length() > 2; line = readThrough("\r\n")) {
        message.append(line);
      }
    }
    return message.toString();
  }

  /** Empty for the last. */
  String readChunk() throws IOException {
    String data = read(Integer.parseInt(readThrough("\r\n").strip(), 16));
    read(data.isEmpty() ? 0 : 2);
    return data;
  }

  Peer sendChunk(String data) throws IOException {
    return send(Integer.toHexString(data.length()) + "\r\n" + data + "\r\n");
  }

  /** All that comes until the connection ends, in whichever way. */
  String readAll() {
    StringBuilder text = new StringBuilder();
    try {
      for (String next = read(1); !next.isEmpty(); next = read(1)) {
        text.append(next);
      }
    } catch (SocketTimeoutException stalled) {
      throw new AssertionError("The connection did not end, after: " + text, stalled);
    } catch (IOException reset) {
      // What came before it still counts.
    }
    return text.toString();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
