package dev.fence4j.linux.supervisor.kernel;

import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.EINTR;
import static dev.fence4j.launcher.kernel.Abi.ENAMETOOLONG;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.launcher.kernel.Abi;
import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.launcher.kernel.Syscall;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Makes system calls. Its only native memory is one bounds-checked buffer for each thread. */
@SuppressWarnings("ByteBufferBackingArray") // Each buffer wraps the whole of its own array.
public final class Kernel {
  static final int PATH_MAX = 4096;

  /** Room for the largest datagram, with its address. */
  private static final int AREA = 80 << 10;

  private static final int MSG_CMSG_CLOEXEC = 0x40000000;
  private static final int MSG_DONTWAIT = 0x40;
  private static final int MESSAGE_HEADER = 56;
  private static final int CONTROL_HEADER = 16;

  /**
   * Each thread's area, with its address. It uses JDK types, because an instance of one of Fence's
   * classes would keep Fence's class loader alive as long as the host's thread.
   */
  private static final ThreadLocal<Map.Entry<ByteBuffer, Long>> AREAS =
      ThreadLocal.withInitial(Kernel::newArea);

  private final ByteBuffer area;
  private final long base;

  private Kernel() {
    Map.Entry<ByteBuffer, Long> own = AREAS.get();
    area = own.getKey();
    base = own.getValue();
  }

  private static Map.Entry<ByteBuffer, Long> newArea() {
    ByteBuffer area = ByteBuffer.allocateDirect(AREA).order(ByteOrder.LITTLE_ENDIAN);
    return Map.entry(area, Libc.addressOf(area));
  }

  public static ByteBuffer struct(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Each argument is a number, a string of bytes, or a whole buffer that is copied both ways. */
  public static long call(Syscall call, Object... arguments) throws Errno {
    Kernel own = new Kernel();
    ByteBuffer area = own.area.clear();
    long[] w = new long[6];
    for (int i = 0; i < arguments.length; i++) {
      w[i] = own.base + area.position();
      if (arguments[i] instanceof String text) {
        area.put(text.getBytes(ISO_8859_1)).put((byte) 0);
      } else if (arguments[i] instanceof ByteBuffer struct) {
        area.put(struct.array());
      } else {
        w[i] = ((Number) arguments[i]).longValue();
      }
      area.position((area.position() + 7) & ~7);
    }
    long result = invoke(call, w[0], w[1], w[2], w[3], w[4], w[5]);
    for (int i = 0; i < arguments.length; i++) {
      if (arguments[i] instanceof ByteBuffer struct) {
        area.get((int) (w[i] - own.base), struct.array());
      }
    }
    return result;
  }

  private static long invoke(Syscall call, long a, long b, long c, long d, long e, long f)
      throws Errno {
    while (true) {
      long result = Libc.call(call.number(Architecture.NATIVE), a, b, c, d, e, f);
      int error = result == -1 ? Libc.errno() : 0;
      if (error == 0) {
        return result;
      } else if (error != EINTR) {
        throw new Errno(error);
      }
    }
  }

  public static String readLink(String path) throws Errno {
    Kernel own = new Kernel();
    own.area.clear().position(PATH_MAX).put(path.getBytes(ISO_8859_1)).put((byte) 0);
    long length =
        invoke(Syscall.READLINKAT, AT_FDCWD, own.base + PATH_MAX, own.base, PATH_MAX, 0, 0);
    if (length == PATH_MAX) {
      throw new Errno(ENAMETOOLONG);
    }
    return new String(own.bytes(0, length), ISO_8859_1);
  }

  /**
   * Fills {@code data} from one message, and returns up to four descriptors that came with it. It
   * does not wait, and the result is empty if there is no message.
   */
  public static Optional<List<Descriptor>> receive(Descriptor socket, ByteBuffer data)
      throws Errno {
    Kernel own = new Kernel();
    int vector = MESSAGE_HEADER;
    int control = vector + 16;
    int payload = control + CONTROL_HEADER + 4 * Integer.BYTES;
    ByteBuffer area = own.area.clear().put(new byte[payload + data.capacity()]);
    area.putLong(16, own.base + vector).putLong(24, 1);
    area.putLong(32, own.base + control).putLong(40, payload - control);
    area.putLong(vector, own.base + payload).putLong(vector + 8, data.capacity());
    try {
      if (invoke(Syscall.RECVMSG, socket.number, own.base, MSG_CMSG_CLOEXEC | MSG_DONTWAIT, 0, 0, 0)
          == 0) {
        return Optional.empty();
      }
    } catch (Errno e) {
      if (e.number != Abi.EAGAIN) {
        throw e;
      }
      return Optional.empty();
    }
    area.get(payload, data.array());
    List<Descriptor> received = new ArrayList<>();
    for (int at = CONTROL_HEADER; at < area.getLong(control); at += Integer.BYTES) {
      received.add(new Descriptor(area.getInt(control + at)));
    }
    return Optional.of(received);
  }

  private byte[] bytes(int offset, long length) {
    byte[] copy = new byte[(int) length];
    area.get(offset, copy);
    return copy;
  }
}
