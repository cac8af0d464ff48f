package dev.fence4j.linux.supervisor.kernel;

import static dev.fence4j.launcher.kernel.Abi.EINVAL;

import dev.fence4j.launcher.kernel.Syscall;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * A copy of what a call would send, and of the address if it gives one. Ancillary data is left out.
 */
public record Datagram(Optional<Address> to, ByteBuffer data) {
  private static final int EMSGSIZE = 90;
  private static final int MAX_SIZE = 65_535;
  private static final int MAX_PARTS = 1_024;
  private static final int MAX_ADDRESS = 128;

  /** The sizes of a {@code msghdr}, of an {@code mmsghdr} and of an {@code iovec}. */
  private static final int HEADER = 56;

  private static final int HEADER_AND_LENGTH = 64;
  private static final int PART = 16;

  /** How many messages a {@code sendmmsg} has. */
  public static int count(Call call) {
    return (int) Math.min(Integer.toUnsignedLong(call.number(2)), MAX_PARTS);
  }

  /** Only {@code sendmmsg} has more than the one with index 0. */
  public static Datagram of(Call call, int index) throws Errno {
    if (call.syscall == Syscall.WRITEV) {
      return new Datagram(Optional.empty(), gather(call, call.pointer(1), call.pointer(2)));
    } else if (call.syscall == Syscall.WRITE || call.syscall == Syscall.SENDTO) {
      boolean addressed = call.syscall == Syscall.SENDTO && call.pointer(4) != 0;
      ByteBuffer data = call.read(call.pointer(1), checkedSize(call.pointer(2), MAX_SIZE));
      return new Datagram(addressed ? Optional.of(call.address()) : Optional.empty(), data);
    } else if (call.syscall == Syscall.SENDMMSG && index >= count(call)) {
      throw new Errno(EINVAL);
    }
    ByteBuffer header = call.read(call.pointer(1) + (long) index * HEADER_AND_LENGTH, HEADER);
    int size = (int) Math.min(Integer.toUnsignedLong(header.getInt(8)), MAX_ADDRESS);
    return new Datagram(
        header.getLong(0) == 0 || size == 0
            ? Optional.empty()
            : Optional.of(Address.parse(call.read(header.getLong(0), size))),
        gather(call, header.getLong(16), header.getLong(24)));
  }

  /** Tells a {@code sendmmsg} how much of this message was sent. */
  public void reportSent(Call call, int index) throws Errno {
    call.writeInt(call.pointer(1) + (long) index * HEADER_AND_LENGTH + HEADER, data.capacity());
  }

  private static ByteBuffer gather(Call call, long address, long count) throws Errno {
    ByteBuffer parts = call.read(address, checkedSize(count, MAX_PARTS) * PART);
    ByteBuffer all = ByteBuffer.allocate(MAX_SIZE);
    for (int at = 0; at < parts.capacity(); at += PART) {
      all.put(call.read(parts.getLong(at), checkedSize(parts.getLong(at + 8), all.remaining())));
    }
    return Kernel.struct(all.position()).put(all.flip());
  }

  private static int checkedSize(long size, int limit) throws Errno {
    if (Long.compareUnsigned(size, limit) > 0) {
      throw new Errno(EMSGSIZE);
    }
    return (int) size;
  }
}
