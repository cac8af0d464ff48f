package dev.fence4j.linux.supervisor.kernel;

import static dev.fence4j.launcher.kernel.Abi.AF_INET;
import static dev.fence4j.launcher.kernel.Abi.AF_INET6;
import static dev.fence4j.launcher.kernel.Abi.AF_NETLINK;
import static dev.fence4j.launcher.kernel.Abi.AF_UNIX;
import static dev.fence4j.launcher.kernel.Abi.EBADF;
import static dev.fence4j.launcher.kernel.Abi.IPPROTO_TCP;
import static dev.fence4j.launcher.kernel.Abi.SOCK_DGRAM;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.launcher.kernel.Abi;
import dev.fence4j.launcher.kernel.Syscall;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Asks the kernel, by sock_diag(7), who listens in the child's network namespace. Thread-safe. */
public final class SocketTable implements AutoCloseable {
  private static final int NETLINK_SOCK_DIAG = 4;
  private static final int HEADER = 16;
  private static final short BY_FAMILY = 20;
  private static final short ERROR = 2;
  private static final short DONE = 3;
  private static final int REQUEST = 1;
  private static final int DUMP = 0x300;
  private static final int LISTENING = 1 << 10;
  private static final int SHOW_NAME_AND_FILE = 3;
  private static final int NAME = 0;
  private static final int FILE = 1;
  private static final int ANSWER_SIZE = 8 << 10;

  public record IpSocket(int inode, InetAddress ip, int port) {}

  /** The socket's file is known by its file system's device and the low half of its inode. */
  public record UnixListener(int inode, String name, int fileDevice, int fileInode) {}

  private @Nullable Descriptor socket;

  public SocketTable(@Nullable Descriptor socket) {
    this.socket = socket;
  }

  /** The table of the JVM's own network namespace. */
  public static SocketTable ofHost() throws Errno {
    return new SocketTable(Descriptor.socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG));
  }

  /** The listeners on one port, or all of them for port 0. */
  public List<IpSocket> tcpListeners(int port) throws Errno {
    return ipSockets(IPPROTO_TCP, LISTENING, port);
  }

  public boolean hasTcpListener(int port, Predicate<InetAddress> at) throws Errno {
    return tcpListeners(port).stream().anyMatch(each -> each.port() == port && at.test(each.ip()));
  }

  public List<IpSocket> udpSockets(int port) throws Errno {
    return ipSockets(Abi.IPPROTO_UDP, -1, port);
  }

  private List<IpSocket> ipSockets(int protocol, int states, int port) throws Errno {
    List<IpSocket> found = new ArrayList<>();
    for (int family : List.of(AF_INET, AF_INET6)) {
      ask(
          request(family, protocol, states, port),
          true,
          entry -> {
            byte[] ip = new byte[entry.get(0) == AF_INET ? 4 : 16];
            entry.get(8, ip);
            int at = Character.reverseBytes(entry.getChar(4));
            found.add(new IpSocket(entry.getInt(68), Address.ip(ip), at));
          });
    }
    return found;
  }

  /** The inode of the socket at {@code from}, of a connection over IPv4. */
  public int connection(InetSocketAddress from, InetSocketAddress to) throws Errno {
    ByteBuffer request = request(AF_INET, IPPROTO_TCP, -1, from.getPort());
    request.putShort(HEADER + 10, Short.reverseBytes((short) to.getPort()));
    request.put(HEADER + 12, from.getAddress().getAddress());
    request.put(HEADER + 28, to.getAddress().getAddress());
    int[] inode = {0};
    ask(
        request.putInt(HEADER + 44, Abi.LOOPBACK_DEVICE).putLong(HEADER + 48, -1),
        false,
        entry -> inode[0] = entry.getInt(68));
    return inode[0];
  }

  private static ByteBuffer request(int family, int protocol, int states, int port) {
    ByteBuffer request = Kernel.struct(HEADER + 56).put(HEADER, (byte) family);
    request.put(HEADER + 1, (byte) protocol).putInt(HEADER + 4, states);
    return request.putShort(HEADER + 8, Short.reverseBytes((short) port));
  }

  public List<UnixListener> unixListeners() throws Errno {
    ByteBuffer request = Kernel.struct(HEADER + 24).put(HEADER, (byte) AF_UNIX);
    request.putInt(HEADER + 4, LISTENING).putInt(HEADER + 12, SHOW_NAME_AND_FILE);
    List<UnixListener> found = new ArrayList<>();
    ask(request, true, entry -> found.add(unixListener(entry)));
    return found;
  }

  private static UnixListener unixListener(ByteBuffer entry) {
    byte[] name = {};
    long file = 0;
    for (int at = 16; at < entry.capacity(); at += aligned(entry.getChar(at))) {
      if (entry.getChar(at + 2) == NAME) {
        name = new byte[entry.getChar(at) - 4];
        entry.get(at + 4, name);
      } else if (entry.getChar(at + 2) == FILE) {
        file = entry.getLong(at + 4);
      }
    }
    return new UnixListener(
        entry.getInt(4), new String(name, ISO_8859_1), (int) (file >>> 32), (int) file);
  }

  private synchronized void ask(ByteBuffer request, boolean dump, Consumer<ByteBuffer> each)
      throws Errno {
    if (socket == null) {
      throw new Errno(EBADF);
    }
    request.putInt(0, request.capacity()).putShort(4, BY_FAMILY);
    request.putShort(6, (short) (dump ? REQUEST | DUMP : REQUEST));
    Kernel.call(Syscall.SENDTO, socket.number, request, request.capacity());
    ByteBuffer answer = Kernel.struct(ANSWER_SIZE);
    do {
      long size = Kernel.call(Syscall.RECVFROM, socket.number, answer, ANSWER_SIZE);
      for (int at = 0; at < size; at += aligned(answer.getInt(at))) {
        short type = answer.getShort(at + 4);
        if (type == ERROR || type == DONE) {
          if (answer.getInt(at + HEADER) < 0) {
            throw new Errno(-answer.getInt(at + HEADER));
          }
          return;
        }
        each.accept(
            answer.slice(at + HEADER, answer.getInt(at) - HEADER).order(ByteOrder.LITTLE_ENDIAN));
      }
    } while (dump);
  }

  private static int aligned(int size) {
    return (size + 3) & ~3;
  }

  @Override
  public synchronized void close() {
    if (socket != null) {
      socket.close();
      socket = null;
    }
  }
}
