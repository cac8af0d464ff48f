package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.Event;
import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.spi.Caller;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Takes one broker's questions about git's files, on a Unix socket: see {@code git_questions.c}.
 */
final class BrokerQuestions implements Closeable {
  /** As in {@code broker.h}. */
  private enum Question {
    MAY_BECOME_GIT_FOLDER,
    WRITE_GIT_FILE,
    LEFT_OUT
  }

  private static final int HEADER = 20;

  private final ServerSocketChannel server;
  private final GitWrites writes;

  /** Held while a question is answered, and while a session's repositories are checked. */
  private final Object lock;

  private volatile @Nullable SocketChannel broker;
  private boolean closed;

  /** Whose question is being answered. */
  private Caller caller = Caller.UNKNOWN;

  BrokerQuestions(
      Path socket,
      Function<Consumer<Event>, GitWrites> newWrites,
      BiConsumer<Caller, Event> events,
      Object lock,
      Executor threads)
      throws IOException {
    writes = newWrites.apply(event -> events.accept(caller, event));
    this.lock = lock;
    server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    try {
      server.bind(UnixDomainSocketAddress.of(socket));
      threads.execute(this::serve);
    } catch (IOException | RuntimeException e) {
      server.close();
      throw e;
    }
  }

  /** However this ends, the broker refuses from then on what it would have asked. */
  private void serve() {
    try (SocketChannel accepted = server.accept()) {
      broker = accepted;
      InputStream in = Channels.newInputStream(accepted);
      for (byte[] header = in.readNBytes(HEADER);
          header.length == HEADER;
          header = in.readNBytes(HEADER)) {
        ByteBuffer fields = ByteBuffer.wrap(header).order(ByteOrder.nativeOrder());
        Question question = Question.values()[fields.getInt()];
        String path = new String(in.readNBytes(fields.getInt()), ISO_8859_1);
        String indexLock = new String(in.readNBytes(fields.getInt()), ISO_8859_1);
        int size = fields.getInt();
        byte[] content = in.readNBytes(size);
        if (content.length < size) {
          return;
        }
        caller = new Caller(Optional.empty(), fields.getInt());
        char answer;
        synchronized (lock) {
          answer = closed ? 'n' : answer(question, path, indexLock, content);
        }
        accepted.write(ByteBuffer.wrap(new byte[] {(byte) answer}));
      }
    } catch (IOException ended) {
      // The launch is over, or was never spawned.
    }
  }

  private char answer(Question question, String path, String lock, byte[] content) {
    Path file = FileNames.ofBytes(path);
    try {
      return switch (question) {
        case MAY_BECOME_GIT_FOLDER ->
            writes.adopt(
                    file, Optional.of(lock).filter(text -> !text.isEmpty()).map(FileNames::ofBytes))
                ? 'y'
                : 'n';
        case LEFT_OUT -> writes.leaveOut(file, FileNames.ofBytes(lock)) ? 'y' : 'n';
        case WRITE_GIT_FILE ->
            writes.isLeftToBroker(file) ? 'p' : writes.write(file, content) ? 'y' : 'n';
      };
    } catch (IOException e) {
      writes.refuse(file, "Fence could not write it: " + e);
      return 'n';
    }
  }

  /** Waits for an answer that is being worked out. */
  @Override
  public void close() throws IOException {
    synchronized (lock) {
      closed = true;
    }
    try (server;
        SocketChannel accepted = broker) {
      // Closing them ends the thread.
    }
  }
}
