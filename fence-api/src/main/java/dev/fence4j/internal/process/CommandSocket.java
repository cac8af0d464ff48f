package dev.fence4j.internal.process;

import dev.fence4j.internal.util.Log;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The client of a session's command server, which {@code server.c} describes. Starting a command
 * this way spawns nothing and writes no file. Thread-safe.
 */
public final class CommandSocket {
  /** The status of a command whose shim was killed before it could report one. */
  public static final int KILLED = 137;

  private static final int GREETING_BYTES = 16;

  private final UnixDomainSocketAddress address;

  public CommandSocket(Path socket) {
    address = UnixDomainSocketAddress.of(socket);
  }

  /** Whether a command with these streams can do without a process of its own on the host. */
  public static boolean canStart(CommandSpec command) {
    return !command.terminal() && !command.streams().inheritsAny();
  }

  private SocketChannel connect(char kind, List<SocketChannel> opened) throws IOException {
    SocketChannel channel = SocketChannel.open(address);
    opened.add(channel);
    channel.write(ByteBuffer.allocate(GREETING_BYTES).put(0, (byte) kind));
    return channel;
  }

  /** Whether the server answers. */
  public boolean isAlive() {
    // An interrupt would close the channel, and so make the server seem dead.
    boolean interrupted = Thread.interrupted();
    List<SocketChannel> opened = new ArrayList<>();
    try (Closeable all = () -> closeAll(opened)) {
      return connect('p', opened).read(ByteBuffer.allocate(1)) == 1;
    } catch (IOException e) {
      return e instanceof ClosedByInterruptException;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Sends a command's script. The caller closes the result. */
  public Connection start(byte[] script, CommandSpec command) throws IOException {
    List<SocketChannel> opened = new ArrayList<>();
    try {
      SocketChannel shim;
      // The server takes the connections in a row for one command's.
      synchronized (this) {
        connect('i', opened);
        connect('o', opened);
        if (!command.streams().mergeErrors()) {
          connect('e', opened);
        }
        shim = connect('c', opened);
      }
      ByteBuffer message = ByteBuffer.allocate(Integer.BYTES + script.length);
      shim.write(message.order(ByteOrder.nativeOrder()).putInt(script.length).put(script).flip());
      return new Connection(new SocketControl(shim), opened.subList(0, opened.size() - 1));
    } catch (IOException | RuntimeException e) {
      closeAll(opened);
      throw e;
    }
  }

  private static void closeAll(List<SocketChannel> channels) throws IOException {
    for (SocketChannel channel : channels) {
      channel.close();
    }
  }

  /** One command, as a process with no id. Its output streams are closed by whoever reads them. */
  public static final class Connection extends Process implements Closeable {
    public final SocketControl control;
    private final List<SocketChannel> streams;

    private Connection(SocketControl control, List<SocketChannel> streams) {
      this.control = control;
      this.streams = streams;
    }

    @Override
    public OutputStream getOutputStream() {
      return Channels.newOutputStream(streams.get(0));
    }

    @Override
    public InputStream getInputStream() {
      return Channels.newInputStream(streams.get(1));
    }

    @Override
    public InputStream getErrorStream() {
      return streams.size() > 2
          ? Channels.newInputStream(streams.get(2))
          : InputStream.nullInputStream();
    }

    @Override
    public boolean isAlive() {
      return !control.hasEnded();
    }

    /** Call it once the control has seen the end, or has been closed. */
    @Override
    public int waitFor() {
      return exitValue();
    }

    @Override
    public int exitValue() {
      return control.status().orElse(KILLED);
    }

    /** For a command that never started, so that nobody will read its output. */
    @Override
    public void destroy() {
      try {
        closeAll(streams);
      } catch (IOException e) {
        Log.debug("could not close a command's streams:", e);
      }
    }

    /** Also ends a write to the input, which a background process may hold and never read. */
    @Override
    public void close() throws IOException {
      try (control) {
        streams.get(0).close();
      }
    }
  }
}
