package dev.fence4j.linux.supervisor.kernel;

import static dev.fence4j.launcher.kernel.Abi.AF_INET;
import static dev.fence4j.launcher.kernel.Abi.AF_INET6;
import static dev.fence4j.launcher.kernel.Abi.AF_UNIX;
import static dev.fence4j.launcher.kernel.Abi.EINVAL;
import static dev.fence4j.launcher.kernel.Abi.MSG_NOSIGNAL;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.launcher.kernel.Syscall;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** A copy of a {@code sockaddr}, which the child cannot change between its check and its use. */
@SuppressWarnings("ByteBufferBackingArray") // Each buffer wraps the whole of its own array.
public final class Address {
  public static final InetAddress LOOPBACK = ip(new byte[] {127, 0, 0, 1});
  public static final InetAddress LOOPBACK6 = ip(Kernel.struct(16).put(15, (byte) 1).array());

  private static final int MAX_SIZE = 128;
  private static final int FAMILY_SIZE = 2;

  private final ByteBuffer bytes;

  private Address(ByteBuffer bytes) {
    this.bytes = bytes;
  }

  public static Address parse(ByteBuffer bytes) throws Errno {
    int size = bytes.capacity();
    if (size < FAMILY_SIZE || size > MAX_SIZE) {
      throw new Errno(EINVAL);
    }
    Address address = new Address(bytes);
    if (address.isIp() && size < (address.family() == AF_INET ? 16 : 24)) {
      throw new Errno(EINVAL);
    }
    return address;
  }

  public static Address of(Descriptor socket) throws Errno {
    return ask(Syscall.GETSOCKNAME, socket);
  }

  public static Address peerOf(Descriptor socket) throws Errno {
    return ask(Syscall.GETPEERNAME, socket);
  }

  private static Address ask(Syscall call, Descriptor socket) throws Errno {
    ByteBuffer name = Kernel.struct(MAX_SIZE);
    ByteBuffer size = Kernel.struct(4).putInt(0, MAX_SIZE);
    Kernel.call(call, socket.number, name, size);
    return new Address(Kernel.struct(size.getInt(0)).put(0, name.array(), 0, size.getInt(0)));
  }

  public static Address ofPath(String path) {
    ByteBuffer bytes = Kernel.struct(FAMILY_SIZE + path.length()).putShort((short) AF_UNIX);
    return new Address(bytes.put(path.getBytes(ISO_8859_1)));
  }

  /** For a socket of this family. An IPv6 one reaches an IPv4 address in its mapped form. */
  public static Address ofIp(int family, InetAddress ip, int port) {
    ByteBuffer bytes = Kernel.struct(family == AF_INET ? 16 : 28).putShort((short) family);
    bytes.putShort(Short.reverseBytes((short) port));
    byte[] raw = ip.getAddress();
    if (family == AF_INET6) {
      bytes.putShort(18, (short) -1).position(24 - raw.length);
    }
    return new Address(bytes.put(raw));
  }

  /** An IPv4-mapped address comes back as IPv4. */
  public static InetAddress ip(byte[] raw) {
    try {
      return InetAddress.getByAddress(raw);
    } catch (UnknownHostException wrongLength) {
      throw new IllegalArgumentException(wrongLength);
    }
  }

  public int family() {
    return bytes.getChar(0);
  }

  public boolean isIp() {
    return family() == AF_INET || family() == AF_INET6;
  }

  public InetAddress ip() {
    boolean four = family() == AF_INET;
    return ip(Arrays.copyOfRange(bytes.array(), four ? 4 : 8, four ? 8 : 24));
  }

  /** Where a connection to it leads: the unspecified address stands for loopback. */
  public InetAddress destination() {
    InetAddress ip = ip();
    return !ip.isAnyLocalAddress() ? ip : ip instanceof Inet4Address ? LOOPBACK : LOOPBACK6;
  }

  public int port() {
    return Character.reverseBytes(bytes.getChar(2));
  }

  /** A Unix socket's path, or its abstract name, which starts with a zero byte. */
  public String name() {
    String name = new String(bytes.array(), ISO_8859_1).substring(FAMILY_SIZE);
    int end = name.indexOf('\0');
    return end > 0 ? name.substring(0, end) : name;
  }

  public void send(Descriptor socket, ByteBuffer data) throws Errno {
    Kernel.call(
        Syscall.SENDTO,
        socket.number,
        data,
        data.capacity(),
        MSG_NOSIGNAL,
        bytes,
        bytes.capacity());
  }

  /** Calls {@code bind} or {@code connect}. */
  public void use(Syscall call, Descriptor socket) throws Errno {
    Kernel.call(call, socket.number, bytes, bytes.capacity());
  }
}
