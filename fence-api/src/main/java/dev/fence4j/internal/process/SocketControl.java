package dev.fence4j.internal.process;

import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Control through the socket that {@code Wrapping.Builder.controlSocket} describes. It needs no
 * process id, so it also reaches a wrapper that another spawner started.
 *
 * <p>The channels never block: an interrupt would close a blocking one, and so kill the tree.
 */
public final class SocketControl implements Control {
  private static final byte SIGTERM = 15;

  /** As in {@code launcher.h}. */
  private static final byte CATCH_UP = 126;

  private static final int MAX_LINE = 128;
  private static final int MAX_DIAGNOSTICS = 4_096;

  /** How often to check for a deadline, or for a wrapper that died before it connected. */
  private static final long STARTING_TICK_MILLIS = 20;

  private static final long RUNNING_TICK_MILLIS = 1_000;
  private static final Duration KILL_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration START_TIMEOUT = Duration.ofMinutes(2);

  private final @Nullable Path socket;
  private final @Nullable ServerSocketChannel server;
  private final Selector selector;
  private final Capture diagnostics = new Capture(MAX_DIAGNOSTICS, 0);
  private @Nullable SocketChannel wrapper;
  private volatile boolean started;
  private final StringBuilder line = new StringBuilder();
  private volatile Consumer<List<String>> reader = words -> {};
  private boolean statusFollows;
  private volatile int status = -1;
  private volatile boolean ended;
  private volatile boolean killed;
  private volatile long killDeadline;

  public SocketControl(Path socket) throws IOException {
    this.socket = socket;
    selector = Selector.open();
    try {
      server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    } catch (IOException e) {
      selector.close();
      throw e;
    }
    try {
      server.bind(UnixDomainSocketAddress.of(socket)).configureBlocking(false);
      server.register(selector, SelectionKey.OP_ACCEPT);
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  /** For a shim's channel, which {@code shim.c} describes. There is no wrapper. */
  SocketControl(SocketChannel shim) throws IOException {
    socket = null;
    server = null;
    selector = Selector.open();
    wrapper = shim;
    try {
      shim.configureBlocking(false).register(selector, SelectionKey.OP_READ);
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  boolean hasEnded() {
    return ended;
  }

  /** The exit status, if a shim has reported it. */
  OptionalInt status() {
    return status < 0 ? OptionalInt.empty() : OptionalInt.of(status);
  }

  @Override
  public Optional<String> awaitStart(Process process) throws IOException {
    boolean inTime = await(START_TIMEOUT, () -> started || ended || !process.isAlive());
    receive();
    if (started) {
      return Optional.empty();
    }
    String said = diagnostics.text().strip();
    return Optional.of(
        !inTime
            ? "it took over two minutes"
            : said.isEmpty() ? "it ended and gave no reason" : said);
  }

  @Override
  public void awaitCommand(Process process) {
    try {
      await(
          CommandSpec.FOREVER,
          () -> ended || !process.isAlive() || (killed && System.nanoTime() - killDeadline > 0));
      if (!ended && server != null) {
        // A wrapper that was sent SIGSTOP reads nothing from the socket. Its tree dies with it.
        process.toHandle().destroyForcibly();
      }
    } catch (IOException | ClosedSelectorException closedMeanwhile) {
      Waits.uninterruptibly(process::waitFor);
    }
  }

  @Override
  public synchronized void terminate() {
    send(channel -> channel.write(ByteBuffer.wrap(new byte[] {SIGTERM})));
  }

  @Override
  public synchronized void kill() {
    send(SocketChannel::shutdownOutput);
    if (!killed) {
      killDeadline = System.nanoTime() + KILL_TIMEOUT.toNanos();
      killed = true;
    }
  }

  private interface Message {
    void sendOn(SocketChannel channel) throws IOException;
  }

  private void send(Message message) {
    try {
      if (wrapper == null && !ended) {
        removeSocket();
      }
      receive();
      if (wrapper == null) {
        ended = true;
        closeServer();
      } else if (!ended) {
        message.sendOn(wrapper);
      }
    } catch (IOException wrapperIsGone) {
      // awaitEnd sees the end of its stream.
    }
  }

  /**
   * A wrapper that is spawned from now on cannot connect, and so never runs the command. Closing
   * the server would not do: it goes on listening until the selector next selects.
   */
  private void removeSocket() {
    try {
      if (socket != null) {
        Files.deleteIfExists(socket);
      }
    } catch (IOException leftToCleanUp) {
      // Closing the selector at clean-up cuts a late wrapper off, and the clean-up reports the
      // file.
    }
  }

  @Override
  public boolean awaitEnd(Duration timeout) throws IOException {
    return await(timeout, () -> ended);
  }

  private boolean await(Duration timeout, BooleanSupplier condition) throws IOException {
    long deadline = System.nanoTime() + timeout.toNanos();
    boolean interrupted = false;
    try {
      for (receive(); !condition.getAsBoolean(); receive()) {
        if (System.nanoTime() - deadline >= 0) {
          return false;
        }
        interrupted |= Thread.interrupted();
        selector.select(key -> {}, started ? RUNNING_TICK_MILLIS : STARTING_TICK_MILLIS);
      }
      return true;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Takes in whatever has arrived. */
  private synchronized void receive() throws IOException {
    if (ended) {
      return;
    }
    if (wrapper == null) {
      wrapper = server == null ? null : server.accept();
      if (wrapper == null) {
        return;
      }
      closeServer();
      wrapper.configureBlocking(false).register(selector, SelectionKey.OP_READ);
    }
    ByteBuffer buffer = ByteBuffer.allocate(512);
    int count;
    while ((count = read(wrapper, buffer)) > 0) {
      for (int i = 0; i < count; i++) {
        take(buffer.get(i));
      }
    }
    ended = count < 0 || status >= 0;
  }

  private void take(byte next) {
    if (!started) {
      started = next == 0;
      diagnostics.write(next);
    } else if (statusFollows) {
      status = Byte.toUnsignedInt(next);
    } else {
      statusFollows = next == 0 && server == null;
      takeText(next);
    }
  }

  private void takeText(byte next) {
    if (next == '\n' && !line.isEmpty()) {
      List<String> words = List.of(line.toString().split(" ", -1));
      line.setLength(0);
      reader.accept(words);
    } else if (next >= ' ' && line.length() < MAX_LINE) {
      line.append((char) next);
    }
  }

  @Override
  public void reportTo(Consumer<List<String>> reader) {
    this.reader = reader;
  }

  @Override
  public synchronized void takeReports() {
    try {
      receive();
    } catch (IOException | ClosedSelectorException wrapperIsGone) {
      // awaitEnd sees the end of its stream.
    }
  }

  @Override
  public synchronized void askToCatchUp() {
    send(channel -> channel.write(ByteBuffer.wrap(new byte[] {CATCH_UP})));
  }

  private void closeServer() throws IOException {
    if (server != null) {
      server.close();
    }
  }

  private static int read(SocketChannel channel, ByteBuffer buffer) {
    try {
      return channel.read(buffer.clear());
    } catch (IOException reset) {
      // A wrapper that exits with a signal unread resets the connection.
      return -1;
    }
  }

  @Override
  public synchronized void close() throws IOException {
    ended = true;
    try (selector;
        server;
        SocketChannel connected = wrapper) {
      wrapper = null;
    }
  }
}
