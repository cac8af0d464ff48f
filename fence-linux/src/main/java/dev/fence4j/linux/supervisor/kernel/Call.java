package dev.fence4j.linux.supervisor.kernel;

import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.EACCES;
import static dev.fence4j.launcher.kernel.Abi.EBADF;
import static dev.fence4j.launcher.kernel.Abi.EFAULT;
import static dev.fence4j.launcher.kernel.Abi.ENAMETOOLONG;
import static dev.fence4j.launcher.kernel.Abi.ENOENT;
import static dev.fence4j.launcher.kernel.Abi.ENOTSOCK;
import static dev.fence4j.launcher.kernel.Abi.EPERM;
import static dev.fence4j.launcher.kernel.Abi.O_CLOEXEC;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.launcher.kernel.Syscall;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One trapped call. The calling thread waits for exactly one answer, but the process's other
 * threads keep running.
 */
public final class Call {
  private static final Map<Integer, Syscall> BY_NUMBER = new HashMap<>();
  private static final List<String> STREAMS = List.of("/dev/stdin", "/dev/stdout", "/dev/stderr");
  private static final Pattern OWN_LINK =
      Pattern.compile(
          "/(?:dev(?=/fd/)|proc/self|proc/thread-self|(proc/\\d+))/(fd/\\d+|cwd|root)(?:/(.*))?",
          Pattern.DOTALL);
  private static final String SOCKET = "socket:[";
  private static final int SHORT_READ = 256;
  private static final long SEND = 0xc0182101L;
  private static final long ID_VALID = 0x40082102L;
  private static final long ADD_DESCRIPTOR = 0x40182103L;
  private static final int CONTINUE = 1;
  private static final int AND_SEND = 2;

  static {
    for (Syscall call : Syscall.values()) {
      BY_NUMBER.put(call.number(Architecture.NATIVE), call);
    }
  }

  /** A path as the supervisor can reach it: {@code rest} beneath a link in /proc, if any. */
  public record Place(String link, String rest) {
    /** Whether it names an open file itself. */
    public boolean isDescriptor() {
      return !link.isEmpty() && rest.isEmpty();
    }

    public String throughLink() {
      return link.isEmpty() || rest.isEmpty() ? link + rest : link + "/" + rest;
    }
  }

  public final Syscall syscall;
  public final int thread;
  private final Listener listener;
  private final ByteBuffer notice;
  private boolean hidden;

  /** Takes the next call, once {@code poll} says that one is waiting. */
  public Call(Listener listener) throws Errno {
    this.listener = listener;
    notice = listener.receive();
    thread = notice.getInt(8);
    syscall = Objects.requireNonNull(BY_NUMBER.get(notice.getInt(16)));
  }

  public long pointer(int argument) {
    return notice.getLong(32 + 8 * argument);
  }

  public int number(int argument) {
    return (int) pointer(argument);
  }

  /** Copies the caller's memory. */
  public ByteBuffer struct(int argument, int size) throws Errno {
    byte[] bytes = read(pointer(argument), size);
    if (bytes.length < size) {
      throw new Errno(EFAULT);
    }
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  public String string(int argument) throws Errno {
    String text = "";
    while (text.length() < Kernel.PATH_MAX) {
      long at = pointer(argument) + text.length();
      // A read that reaches into an unmapped page may fail as a whole.
      int size = SHORT_READ - (int) (at & (SHORT_READ - 1));
      String part = new String(read(at, size), ISO_8859_1);
      int end = part.indexOf('\0');
      if (end >= 0) {
        return text.concat(part.substring(0, end));
      }
      text = text.concat(part);
    }
    throw new Errno(ENAMETOOLONG);
  }

  private byte[] read(long address, int size) throws Errno {
    try {
      return Kernel.readMemory(thread, address, size);
    } catch (Errno e) {
      hidden |= e.number == EPERM;
      throw e;
    }
  }

  /** Reads a link in the caller's /proc entry. */
  String follow(String link) throws Errno {
    try {
      return Kernel.readLink(link);
    } catch (Errno e) {
      hidden |= e.number == EACCES;
      throw e.number == ENOENT ? new Errno(EBADF) : e;
    }
  }

  /** Returns the place as an absolute path, or as the name of a pipe or a socket. */
  public String spell(Place place) throws Errno {
    return place.link().isEmpty()
        ? place.rest()
        : new Place(follow(place.link()), place.rest()).throughLink();
  }

  /** Whether the kernel would not let the supervisor look at the caller. */
  public boolean isHidden() {
    return hidden;
  }

  /** The inode of the socket that the first argument names. */
  public int socketInode() throws Errno {
    String name = follow(proc("fd/" + number(0)));
    if (!name.startsWith(SOCKET)) {
      throw new Errno(ENOTSOCK);
    }
    return Integer.parseUnsignedInt(name, SOCKET.length(), name.length() - 1, 10);
  }

  public String proc(String entry) {
    return "/proc/" + thread + "/" + entry;
  }

  /** Whether the place is one of the caller's own descriptors, and not another process's. */
  public boolean holds(Place place) {
    return place.isDescriptor() && place.link().startsWith(proc("fd/"));
  }

  /** Where a path leads for the caller. To the supervisor, "self" would mean the JVM. */
  public Place place(int folder, String path) {
    if (!path.startsWith("/")) {
      return new Place(proc(folder == AT_FDCWD ? "cwd" : "fd/" + folder), path);
    }
    if (path.startsWith("/dev/") || path.startsWith("/proc/")) {
      Matcher own = OWN_LINK.matcher(path);
      if (own.matches()) {
        // An id is one of the caller's namespace, so it is looked up in the caller's /proc.
        String process = own.group(1) == null ? "" : "root/" + own.group(1) + "/";
        return new Place(
            proc(process + own.group(2)), Objects.requireNonNullElse(own.group(3), ""));
      } else if (STREAMS.contains(path)) {
        return new Place(proc("fd/" + STREAMS.indexOf(path)), "");
      }
    }
    return new Place("", path);
  }

  /** Throws unless the call still waits, which proves that its thread's id was not reused. */
  public void expectWaiting() throws Errno {
    listener.control(ID_VALID, request(8));
  }

  /** Lets the kernel run the call. By then the child may have changed memory and descriptors. */
  public void proceed() {
    answer(0, CONTINUE);
  }

  /** Ends the call with this error, or with success for 0. */
  public void finish(int errno) {
    answer(errno, 0);
  }

  private void answer(int errno, int flags) {
    try {
      listener.control(SEND, request(24).putInt(16, -errno).putInt(20, flags));
    } catch (Errno callerWasKilled) {
      // Nobody is left to tell.
    }
  }

  /** Answers the call with a copy of the descriptor, and returns its number in the caller. */
  public int give(Descriptor descriptor, int flags) throws Errno {
    ByteBuffer request = request(24).putInt(8, AND_SEND).putInt(12, descriptor.number);
    return (int) listener.control(ADD_DESCRIPTOR, request.putInt(20, flags & O_CLOEXEC));
  }

  /** Each request about a call starts with its id. */
  private ByteBuffer request(int size) {
    return Kernel.struct(size).putLong(0, notice.getLong(0));
  }
}
