package dev.fence4j.linux.supervisor.kernel;

import static dev.fence4j.launcher.kernel.Abi.EFAULT;
import static dev.fence4j.launcher.kernel.Abi.O_CLOEXEC;

import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.launcher.kernel.Syscall;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One trapped call that the broker forwarded, with what it copied from the caller. The calling
 * thread waits for exactly one answer, but the process's other threads keep running.
 */
public final class Call implements AutoCloseable {
  /** The size and the offsets of {@code struct question} in {@code sockets.c}. */
  private static final int SIZE = 768;

  private static final int SOCKET_INODE = 80;
  private static final int ADDRESS_SIZE = 88;
  private static final int ADDRESS = 96;
  private static final int HAS_SOCKET = 224;
  private static final int HAS_FILE = 228;
  private static final int CALLER = 232;
  private static final int QUERY_SIZE = 252;
  private static final int QUERY = 256;

  /** The size of {@code struct caller} in {@code broker.h}. */
  public static final int CALLER_SIZE = 20;

  private static final Map<Integer, Syscall> BY_NUMBER = new HashMap<>();
  private static final long SEND = 0xc0182101L;
  private static final long ID_VALID = 0x40082102L;
  private static final long ADD_DESCRIPTOR = 0x40182103L;
  private static final int CONTINUE = 1;
  private static final int AT_NUMBER = 1;
  private static final int AND_SEND = 2;

  static {
    for (Syscall call : Syscall.values()) {
      BY_NUMBER.put(call.number(Architecture.NATIVE), call);
    }
  }

  public final Syscall syscall;

  /** An id of the launch's PID namespace, so it is of use only if that is the JVM's. */
  public final int thread;

  private final Listener listener;
  private final ByteBuffer question;
  private final @Nullable Descriptor socket;
  private final @Nullable Descriptor file;

  private Call(Listener listener, ByteBuffer question, List<Descriptor> attached) {
    this.listener = listener;
    this.question = question;
    thread = question.getInt(8);
    syscall = Objects.requireNonNull(BY_NUMBER.get(question.getInt(16)));
    // The kernel drops the descriptors for which the JVM has no room.
    boolean whole = attached.size() == question.getInt(HAS_SOCKET) + question.getInt(HAS_FILE);
    socket = whole && question.getInt(HAS_SOCKET) != 0 ? attached.get(0) : null;
    file = whole && question.getInt(HAS_FILE) != 0 ? attached.get(attached.size() - 1) : null;
    if (!whole) {
      attached.forEach(Descriptor::close);
    }
  }

  /** Takes the next call from the broker's socket, if there is one. */
  public static Optional<Call> receive(Descriptor broker, Listener listener) throws Errno {
    ByteBuffer question = Kernel.struct(SIZE);
    return Kernel.receive(broker, question).map(attached -> new Call(listener, question, attached));
  }

  public long pointer(int argument) {
    return question.getLong(32 + 8 * argument);
  }

  public int number(int argument) {
    return (int) pointer(argument);
  }

  public ByteBuffer caller() {
    return question.slice(CALLER, CALLER_SIZE);
  }

  /** The address that was given to {@code bind}, {@code connect} or {@code sendto}. */
  public Address address() throws Errno {
    int size = (int) numberOrError(ADDRESS_SIZE);
    return Address.parse(Kernel.struct(size).put(0, question, ADDRESS, size));
  }

  /** What a {@code sendto} would send to a name server from the launch's own network. */
  public ByteBuffer query() {
    return question.slice(QUERY, question.getInt(QUERY_SIZE));
  }

  /** The inode of the socket that the first argument names. */
  public int socketInode() throws Errno {
    return (int) numberOrError(SOCKET_INODE);
  }

  private long numberOrError(int offset) throws Errno {
    long value = question.getLong(offset);
    if (value < 0) {
      throw new Errno((int) -value);
    }
    return value;
  }

  /** A new copy of that socket, if the broker had one. */
  public Optional<Descriptor> copyOfSocket() throws Errno {
    return socket == null ? Optional.empty() : Optional.of(socket.duplicate());
  }

  /** The same for the file that a Unix socket's address leads to. */
  public Optional<Descriptor> copyOfFile() throws Errno {
    return file == null ? Optional.empty() : Optional.of(file.duplicate());
  }

  /** The link in /proc to the socket that the first argument names. */
  public String socketLink() {
    return proc("fd/" + number(0));
  }

  public String proc(String entry) {
    return "/proc/" + thread + "/" + entry;
  }

  /**
   * Copies the caller's memory. A restricted pod refuses process_vm_readv, but allows this file.
   */
  public ByteBuffer read(long address, int size) throws Errno {
    try (RandomAccessFile memory = new RandomAccessFile(proc("mem"), "r")) {
      // Once the file is open, this proves that it is the caller's.
      expectWaiting();
      byte[] bytes = new byte[size];
      memory.seek(address);
      memory.readFully(bytes);
      return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    } catch (IOException e) {
      throw new Errno(EFAULT);
    }
  }

  public void writeInt(long address, int value) throws Errno {
    try (RandomAccessFile memory = new RandomAccessFile(proc("mem"), "rw")) {
      expectWaiting();
      memory.seek(address);
      memory.writeInt(Integer.reverseBytes(value));
    } catch (IOException e) {
      throw new Errno(EFAULT);
    }
  }

  /** Throws unless the call still waits, which proves that its thread's id was not reused. */
  public void expectWaiting() throws Errno {
    listener.control(ID_VALID, request(8));
  }

  /** Lets the kernel run the call. By then the child may have changed memory and descriptors. */
  public void proceed() {
    answer(0, 0, CONTINUE);
  }

  /** Ends the call with this error, or with success for 0. */
  public void finish(int errno) {
    answer(0, errno, 0);
  }

  public void finish(int errno, int result) {
    answer(result, errno, 0);
  }

  private void answer(int result, int errno, int flags) {
    try {
      listener.control(SEND, request(24).putLong(8, result).putInt(16, -errno).putInt(20, flags));
    } catch (Errno callerWasKilled) {
      // Nobody is left to tell.
    }
  }

  /**
   * Answers the call with a copy of the descriptor, and returns its number in the caller: the one
   * that is asked for, or with 0 the lowest that is free.
   */
  public int give(Descriptor descriptor, int flags, int number) throws Errno {
    ByteBuffer request = request(24).putInt(8, AND_SEND | (number == 0 ? 0 : AT_NUMBER));
    request.putInt(12, descriptor.number).putInt(16, number).putInt(20, flags & O_CLOEXEC);
    return (int) listener.control(ADD_DESCRIPTOR, request);
  }

  /** Each request about a call starts with its id. */
  private ByteBuffer request(int size) {
    return Kernel.struct(size).putLong(0, question.getLong(0));
  }

  /** Closes what came with the call. It can still be answered. */
  @Override
  public void close() {
    Stream.of(socket, file).filter(Objects::nonNull).forEach(Descriptor::close);
  }
}
