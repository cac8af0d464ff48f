package dev.fence4j.proxy.internal.ssh;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Base64;

/**
 * An OpenSSH {@code ProxyCommand}: joins its standard streams to a tunnel through the proxy. It
 * uses the JDK alone, so that this one jar is its whole class path.
 */
public final class ProxyCommand {
  private static final int MAX_HEAD = 16 * 1024;

  private ProxyCommand() {}

  /** Takes the proxy's loopback port or socket path, then the host and port to reach. */
  public static void main(String[] args) {
    if (args.length != 3) {
      System.err.println("usage: ProxyCommand PROXY_PORT|/PROXY/SOCKET HOST PORT");
      System.exit(2);
    }
    try (SocketChannel proxy = SocketChannel.open(address(args[0]))) {
      connect(proxy, args[1], args[2]);
      Thread upload = new Thread(() -> upload(proxy));
      upload.setDaemon(true);
      upload.start();
      OutputStream out = new FileOutputStream(FileDescriptor.out);
      ByteBuffer buffer = ByteBuffer.allocate(64 * 1024);
      while (proxy.read(buffer.clear()) >= 0) {
        out.write(buffer.array(), 0, buffer.position());
      }
    } catch (IOException | IllegalArgumentException e) {
      System.err.println("fence proxy at " + args[0] + ": " + e.getMessage());
      System.exit(1);
    }
  }

  private static SocketAddress address(String proxy) throws IOException {
    return proxy.startsWith("/")
        ? UnixDomainSocketAddress.of(proxy)
        : new InetSocketAddress(
            InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), Integer.parseInt(proxy));
  }

  private static void connect(SocketChannel proxy, String host, String port) throws IOException {
    String target = (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    // The proxy checks the name; this only keeps it from adding lines to the request.
    if (!target.chars().allMatch(c -> c > ' ' && c < 0x7f)) {
      throw new IOException("the host or port holds a space, a control or a non-ASCII character");
    }
    String head = "CONNECT " + target + " HTTP/1.1\r\nHost: " + target + "\r\n";
    String token = System.getenv("FENCE_PROXY_TOKEN");
    if (token != null) {
      String basic = Base64.getEncoder().encodeToString(("fence:" + token).getBytes(UTF_8));
      head += "Proxy-Authorization: Basic " + basic + "\r\n";
    }
    proxy.write(ISO_8859_1.encode(head + "\r\n"));
    String reply = readHead(proxy);
    if (!reply.startsWith("HTTP/1.1 200 ")) {
      String body = new String(Channels.newInputStream(proxy).readNBytes(MAX_HEAD), ISO_8859_1);
      throw new IOException(body.strip());
    }
  }

  /** A byte at a time, because the server's greeting may follow in the same packet. */
  private static String readHead(SocketChannel proxy) throws IOException {
    StringBuilder head = new StringBuilder();
    ByteBuffer one = ByteBuffer.allocate(1);
    while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
      if (head.length() > MAX_HEAD || proxy.read(one.clear()) < 0) {
        throw new IOException("it gave no HTTP reply");
      }
      head.append((char) one.get(0));
    }
    return head.toString();
  }

  private static void upload(SocketChannel proxy) {
    byte[] buffer = new byte[64 * 1024];
    try (InputStream in = new FileInputStream(FileDescriptor.in)) {
      for (int n = in.read(buffer); n >= 0; n = in.read(buffer)) {
        proxy.write(ByteBuffer.wrap(buffer, 0, n));
      }
      proxy.shutdownOutput();
    } catch (IOException expected) {
      // The tunnel has ended, which the main thread sees too.
    }
  }
}
