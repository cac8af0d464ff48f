package dev.fence4j.kubernetes.internal.pod;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;

/**
 * The process that stands for a pod's command where one is needed: for another spawner, a terminal
 * or an inherited stream. It does what the launcher's {@code join} does, on macOS too. It runs from
 * a jar that holds this one class file, so it uses only the JDK and has no nested class.
 */
public final class SpawnedClient {
  private static final int EXIT_LAUNCHER = 125;
  private static final int EXIT_KILLED = 137;
  private static final int SIGWINCH = 28;
  private static final int NO_TERMINAL = -1;

  /** How long a reader that has stalled can hold up a command that was stopped. */
  private static final long LAST_OUTPUT_MILLIS = 1_000;

  /** With the numbers that they have in the pod. */
  private static final Map<String, Integer> FORWARDED =
      Map.of("HUP", 1, "INT", 2, "USR1", 10, "TERM", 15);

  private final UnixDomainSocketAddress server;
  private final List<Thread> outputs = new ArrayList<>();
  private volatile boolean hasLostData;
  private volatile boolean wasSignalled;

  private SpawnedClient(Path server) {
    this.server = UnixDomainSocketAddress.of(server);
  }

  /**
   * The arguments are the server's socket, the control socket, the script, and whether a terminal
   * is wanted.
   */
  public static void main(String[] args) throws InterruptedException {
    int status = EXIT_LAUNCHER;
    String modes = "";
    try {
      byte[] script = Files.readAllBytes(Path.of(args[2]));
      // The script holds the command's secrets, which need not stay on disk.
      Files.delete(Path.of(args[2]));
      boolean wantsTerminal = Boolean.parseBoolean(args[3]);
      modes = wantsTerminal ? shell("[ -t 0 ] && [ -t 1 ] && stty -g >&2 && stty raw -echo") : "";
      status =
          new SpawnedClient(Path.of(args[0])).run(args[1], script, wantsTerminal, !modes.isEmpty());
    } catch (IOException e) {
      System.err.println("fence: the launch is closed or was already spawned: " + e);
    } finally {
      if (!modes.isEmpty()) {
        shell("stty " + modes);
      }
    }
    Runtime.getRuntime().halt(status);
  }

  /**
   * Java cannot ask about a terminal or set its modes. Returns the script's standard error, or ""
   * if it fails.
   */
  private static String shell(String script) throws InterruptedException {
    try {
      Process shell =
          new ProcessBuilder("/bin/sh", "-c", script)
              .inheritIO()
              .redirectError(ProcessBuilder.Redirect.PIPE)
              .start();
      String said = new String(shell.getErrorStream().readAllBytes(), US_ASCII).strip();
      return shell.waitFor() == 0 ? said : "";
    } catch (IOException e) {
      return "";
    }
  }

  /** The rows and the columns, in two bytes each. */
  private static int size() throws InterruptedException {
    String[] sides = shell("stty size >&2").split(" ", -1);
    return sides.length == 2 ? Integer.parseInt(sides[0]) << 16 | Integer.parseInt(sides[1]) : 0;
  }

  private SocketChannel connect(char kind) throws IOException {
    SocketChannel channel = SocketChannel.open(server);
    channel.write(
        ByteBuffer.allocate(16).put(0, (byte) kind).putLong(8, ProcessHandle.current().pid()));
    return channel;
  }

  private int run(String control, byte[] script, boolean wantsTerminal, boolean hasTerminal)
      throws IOException, InterruptedException {
    SocketChannel input = connect('i');
    copyOut(connect('o'), FileDescriptor.out);
    // One stream for one file, so that output and errors stay in order.
    if (!isSameFile("/dev/fd/1", "/dev/fd/2")) {
      copyOut(connect('e'), FileDescriptor.err);
    }
    SocketChannel channel = connect('j');
    ByteArrayOutputStream message = new ByteArrayOutputStream();
    DataOutputStream data = new DataOutputStream(message);
    data.writeUTF(control);
    data.writeInt(Integer.reverseBytes(script.length));
    data.write(script);
    if (wantsTerminal) {
      data.writeInt(hasTerminal ? size() : NO_TERMINAL);
    }
    send(channel, ByteBuffer.wrap(message.toByteArray()));
    for (Map.Entry<String, Integer> signal : FORWARDED.entrySet()) {
      onSignal(
          signal.getKey(),
          () -> {
            wasSignalled |= List.of("TERM", "HUP").contains(signal.getKey());
            return send(channel, ByteBuffer.wrap(new byte[] {signal.getValue().byteValue()}));
          });
    }
    if (hasTerminal) {
      onSignal(
          "WINCH",
          () -> send(channel, ByteBuffer.allocate(5).put((byte) SIGWINCH).putInt(size()).flip()));
    }
    new Thread(() -> copy(new FileInputStream(FileDescriptor.in).getChannel(), input)).start();
    return await(channel);
  }

  private static boolean isSameFile(String one, String other) {
    try {
      return Files.isSameFile(Path.of(one), Path.of(other));
    } catch (IOException closed) {
      return false;
    }
  }

  private static boolean send(SocketChannel channel, ByteBuffer bytes) {
    try {
      channel.write(bytes);
      return true;
    } catch (IOException hasEnded) {
      return false;
    }
  }

  private void copyOut(SocketChannel from, FileDescriptor to) {
    Thread thread = new Thread(() -> copy(from, new FileOutputStream(to).getChannel()));
    outputs.add(thread);
    thread.start();
  }

  /** Closes the socket at the end, and leaves this process's own stream open. */
  private void copy(ByteChannel from, ByteChannel to) {
    try (ByteChannel socket = from instanceof SocketChannel ? from : to) {
      for (ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 16);
          from.read(buffer.clear()) >= 0; ) {
        for (buffer.flip(); buffer.hasRemaining(); ) {
          if (to.write(buffer) == 0) {
            // A spawner may have made its stream non-blocking.
            LockSupport.parkNanos(1_000_000);
          }
        }
      }
    } catch (IOException e) {
      hasLostData |=
          !(to instanceof SocketChannel) && !String.valueOf(e.getMessage()).contains("Broken pipe");
    }
  }

  private int await(SocketChannel channel) throws IOException, InterruptedException {
    ByteArrayOutputStream said = new ByteArrayOutputStream();
    try {
      for (ByteBuffer buffer = ByteBuffer.allocate(512); channel.read(buffer.clear()) >= 0; ) {
        said.write(buffer.array(), 0, buffer.position());
      }
    } catch (SocketException reset) {
      // The host has closed it with a signal unread.
    }
    String[] parts = said.toString(ISO_8859_1).split("\0", 3);
    System.err.write(parts[0].getBytes(ISO_8859_1));
    System.err.flush();
    int status =
        parts.length == 1
            ? EXIT_LAUNCHER
            : parts.length == 3 && !parts[2].isEmpty() ? parts[2].charAt(0) : EXIT_KILLED;
    for (Thread output : outputs) {
      output.join(
          wasSignalled || (parts.length == 3 && parts[2].length() > 1) ? LAST_OUTPUT_MILLIS : 0);
    }
    return status == 0 && hasLostData ? EXIT_LAUNCHER : status;
  }

  /**
   * By reflection, because the compiler warns of each use of this class, and nothing has replaced
   * it.
   */
  private static void onSignal(String name, Callable<Boolean> action) throws IOException {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      Object calling =
          Proxy.newProxyInstance(
              SpawnedClient.class.getClassLoader(),
              new Class<?>[] {handler},
              (proxy, method, arguments) -> action.call());
      signal
          .getMethod("handle", signal, handler)
          .invoke(null, signal.getConstructor(String.class).newInstance(name), calling);
    } catch (ReflectiveOperationException e) {
      throw new IOException("This Java runtime lacks the module jdk.unsupported", e);
    }
  }
}
