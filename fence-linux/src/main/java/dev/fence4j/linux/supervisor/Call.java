package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.EACCES;
import static dev.fence4j.launcher.kernel.Abi.EBADF;
import static dev.fence4j.launcher.kernel.Abi.EFAULT;
import static dev.fence4j.launcher.kernel.Abi.ENAMETOOLONG;
import static dev.fence4j.launcher.kernel.Abi.ENOENT;
import static dev.fence4j.launcher.kernel.Abi.ENOTSOCK;
import static dev.fence4j.launcher.kernel.Abi.EPERM;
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

/** One trapped call. Its thread waits for exactly one answer; its other threads do not. */
final class Call {
  private static final Map<Integer, Syscall> BY_NUMBER = new HashMap<>();
  private static final List<String> STREAMS = List.of("/dev/stdin", "/dev/stdout", "/dev/stderr");
  private static final Pattern OWN_LINK =
      Pattern.compile(
          "/(?:dev(?=/fd/)|proc/self|proc/thread-self|(proc/\\d+))/(fd/\\d+|cwd|root)(?:/(.*))?",
          Pattern.DOTALL);
  private static final String SOCKET = "socket:[";
  private static final int SHORT_READ = 256;

  static {
    for (Syscall call : Syscall.values()) {
      BY_NUMBER.put(call.number(Architecture.NATIVE), call);
    }
  }

  /** A path as the supervisor can reach it: {@code rest} beneath a link in /proc, if any. */
  record Place(String link, String rest) {
    /** Whether it names an open file itself. */
    boolean isDescriptor() {
      return !link.isEmpty() && rest.isEmpty();
    }

    String throughLink() {
      return link.isEmpty() || rest.isEmpty() ? link + rest : link + "/" + rest;
    }
  }

  final Syscall syscall;
  final int thread;
  private final Listener listener;
  private final ByteBuffer notice;
  private boolean hidden;

  Call(Listener listener, ByteBuffer notice) {
    this.listener = listener;
    this.notice = notice;
    thread = notice.getInt(8);
    syscall = Objects.requireNonNull(BY_NUMBER.get(notice.getInt(16)));
  }

  long pointer(int argument) {
    return notice.getLong(32 + 8 * argument);
  }

  int number(int argument) {
    return (int) pointer(argument);
  }

  /** Copies the caller's memory. */
  ByteBuffer struct(int argument, int size) throws Errno {
    byte[] bytes = read(pointer(argument), size);
    if (bytes.length < size) {
      throw new Errno(EFAULT);
    }
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  String string(int argument) throws Errno {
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

  /** A link's text. */
  String follow(String link) throws Errno {
    try {
      return Kernel.readLink(link);
    } catch (Errno e) {
      hidden |= e.number == EACCES;
      throw e.number == ENOENT ? new Errno(EBADF) : e;
    }
  }

  /** An absolute path, or the name of a pipe or a socket. */
  String spell(Place place) throws Errno {
    return place.link().isEmpty()
        ? place.rest()
        : new Place(follow(place.link()), place.rest()).throughLink();
  }

  /** Whether the kernel would not let the supervisor look at the caller. */
  boolean isHidden() {
    return hidden;
  }

  /** The inode of the socket that the first argument names. */
  int socketInode() throws Errno {
    String name = follow(proc("fd/" + number(0)));
    if (!name.startsWith(SOCKET)) {
      throw new Errno(ENOTSOCK);
    }
    return Integer.parseUnsignedInt(name, SOCKET.length(), name.length() - 1, 10);
  }

  String proc(String entry) {
    return "/proc/" + thread + "/" + entry;
  }

  /** Whether the place is one of the caller's own descriptors, and not another process's. */
  boolean holds(Place place) {
    return place.isDescriptor() && place.link().startsWith(proc("fd/"));
  }

  /** Where a path leads for the caller. To the supervisor, "self" would mean the JVM. */
  Place place(int folder, String path) {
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

  /** Shows that the thread's id has not passed to another process since the call was made. */
  void expectWaiting() throws Errno {
    listener.expectWaiting(id());
  }

  /** Lets the kernel go on, with whatever the memory and the descriptors are by then. */
  void proceed() {
    listener.answer(id(), 0, true);
  }

  /** Ends the call with this error, or with success for 0. */
  void finish(int errno) {
    listener.answer(id(), errno, false);
  }

  int give(Descriptor descriptor, int flags) throws Errno {
    return listener.give(id(), descriptor, flags);
  }

  private long id() {
    return notice.getLong(0);
  }
}
