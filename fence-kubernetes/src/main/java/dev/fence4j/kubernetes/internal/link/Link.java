package dev.fence4j.kubernetes.internal.link;

import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * The JVM's end of {@code pod/link.c}. A frame is a channel's number in four bytes, a type in one,
 * the payload's length in three, and the payload. The pod opens the odd channels. Thread-safe.
 *
 * <p>The pod is not trusted. A frame that breaks the rules ends the link, and none can make this
 * hold more than a window for each channel.
 */
public final class Link {
  /** The kinds of channel. The pod opens the first three. */
  public static final char CONTROL = 'o';

  public static final char PROXY = 'x';
  public static final char TRIAL = 't';
  public static final char SCRIPT = 's';
  public static final char FILES = 'f';
  public static final char COMMANDS = 'c';
  public static final char PORTS = 'p';

  static final int MAX_PAYLOAD = 64 << 10;
  private static final int HEADER = 8;
  private static final int MAX_OPENED_BY_POD = 1_024;
  private static final int MESSAGE_BYTES = 128 << 10;
  private static final int ROOM_FOR_DATA = 1 << 20;
  private static final int MAX_QUEUED_FRAMES = 1 << 17;

  /** Load balancers cut a stream that is idle for a minute. */
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

  /** On the wire, a type is its position in this list. */
  enum Frame {
    /** The payload is the channel's kind. */
    OPEN,
    DATA,
    /** The sender will send no more data. */
    END,
    /** The sender wants no more data. */
    STOP,
    /** The payload says how many more bytes of data may be sent. */
    CREDIT,
    /** The JVM's heartbeat, which the pod answers. */
    PING
  }

  /** The stream to the pod. */
  public interface Transport {
    /** Only one thread calls it. It may block. */
    void send(ByteBuffer bytes) throws IOException;

    /** Also ends a call to {@link #send}. */
    void close();
  }

  /** Takes a channel that the pod has opened. It must not block. */
  public interface Acceptor {
    void accept(char kind, Channel channel);
  }

  /** Completes with the reason once the link has ended. */
  public final CompletableFuture<String> ended = new CompletableFuture<>();

  private final Acceptor acceptor;
  private final Duration patience;
  private final Map<Integer, Channel> channels = new ConcurrentHashMap<>();
  private final AtomicInteger lastId = new AtomicInteger();
  private final AtomicInteger openedByPod = new AtomicInteger();
  private final ByteBuffer incoming = ByteBuffer.allocate(2 * (HEADER + MAX_PAYLOAD));
  private final Deque<ByteBuffer> outgoing = new ArrayDeque<>();
  private final Object opening = new Object();
  private int outgoingBytes;
  private boolean isHeld;
  private volatile long heardAt = System.nanoTime();

  /** The link ends if the pod is silent for {@code patience}. */
  public Link(Acceptor acceptor, Duration patience) {
    this.acceptor = acceptor;
    this.patience = patience;
  }

  public void start(Transport transport, Executor threads) {
    heardAt = System.nanoTime();
    threads.execute(() -> sendAll(transport));
    threads.execute(() -> keepAlive(transport));
  }

  /**
   * Has all that the task queues go in one message, since each costs the API server and the node
   * time. One task runs at a time.
   */
  public <T> T together(Supplier<T> task) {
    synchronized (opening) {
      hold(true);
      try {
        return task.get();
      } finally {
        hold(false);
      }
    }
  }

  private void hold(boolean isOn) {
    synchronized (outgoing) {
      isHeld = isOn;
      outgoing.notifyAll();
    }
  }

  public Channel open(char kind) {
    Channel channel = add(lastId.addAndGet(2));
    queue(channel.id, Frame.OPEN, ByteBuffer.wrap(new byte[] {(byte) kind}));
    return channel;
  }

  private Channel add(int id) {
    Channel channel = new Channel(this, id);
    channels.put(id, channel);
    if (ended.isDone()) {
      channel.cut();
    }
    return channel;
  }

  void remove(Channel channel) {
    if (channels.remove(channel.id) != null && channel.id % 2 != 0) {
      openedByPod.decrementAndGet();
    }
  }

  /** Only the first reason counts. */
  public void end(String reason) {
    if (ended.complete(reason)) {
      channels.values().forEach(Channel::cut);
      synchronized (outgoing) {
        outgoing.clear();
        outgoing.notifyAll();
      }
    }
  }

  /** Takes the next bytes of the stream, from one thread at a time. It never blocks. */
  public void receive(ByteBuffer bytes) {
    heardAt = System.nanoTime();
    try {
      while (bytes.hasRemaining() && !ended.isDone()) {
        int count = Math.min(bytes.remaining(), incoming.remaining());
        incoming.put(bytes.slice(bytes.position(), count)).flip();
        bytes.position(bytes.position() + count);
        takeFrames();
        incoming.compact();
      }
    } catch (ProtocolException e) {
      end("it sent " + e.getMessage());
    }
  }

  private void takeFrames() throws ProtocolException {
    while (incoming.remaining() >= HEADER) {
      int at = incoming.position();
      int type = incoming.getInt(at + Integer.BYTES) >>> 24;
      int length = incoming.getInt(at + Integer.BYTES) & 0xffffff;
      if (type >= Frame.values().length || length > MAX_PAYLOAD) {
        throw new ProtocolException("a malformed frame");
      } else if (incoming.remaining() < HEADER + length) {
        return;
      }
      take(incoming.getInt(at), Frame.values()[type], incoming.slice(at + HEADER, length));
      incoming.position(at + HEADER + length);
    }
  }

  private void take(int id, Frame type, ByteBuffer payload) throws ProtocolException {
    Channel channel = channels.get(id);
    if (type == Frame.OPEN) {
      if (channel != null
          || id % 2 == 0
          || payload.remaining() != 1
          || openedByPod.incrementAndGet() > MAX_OPENED_BY_POD) {
        throw new ProtocolException("a channel that it may not open");
      }
      acceptor.accept((char) payload.get(), add(id));
    } else if (channel != null) {
      channel.take(type, payload);
    }
  }

  /** Waits until the stream has room. A pod that gives credit need not be reading. */
  void awaitRoom() throws InterruptedException {
    synchronized (outgoing) {
      while (outgoingBytes > ROOM_FOR_DATA && !ended.isDone()) {
        outgoing.wait();
      }
    }
  }

  void queue(int id, Frame type) {
    queue(id, type, ByteBuffer.allocate(0));
  }

  @SuppressWarnings("EnumOrdinal") // link.c has the same list.
  void queue(int id, Frame type, ByteBuffer payload) {
    ByteBuffer frame = ByteBuffer.allocate(HEADER + payload.remaining());
    frame.putInt(id).putInt(type.ordinal() << 24 | payload.remaining()).put(payload).flip();
    synchronized (outgoing) {
      if (!ended.isDone() && outgoing.size() < MAX_QUEUED_FRAMES) {
        outgoing.add(frame);
        outgoingBytes += frame.remaining();
        outgoing.notifyAll();
      }
    }
  }

  private void sendAll(Transport transport) {
    try {
      while (!ended.isDone()) {
        transport.send(nextMessage());
      }
    } catch (IOException | InterruptedException e) {
      end(String.valueOf(e.getMessage()));
    }
  }

  private ByteBuffer nextMessage() throws InterruptedException, IOException {
    synchronized (outgoing) {
      while ((outgoing.isEmpty() || (isHeld && outgoingBytes < MESSAGE_BYTES)) && !ended.isDone()) {
        outgoing.wait();
      }
      if (ended.isDone() || outgoing.size() == MAX_QUEUED_FRAMES) {
        throw new IOException("it has stopped reading");
      }
      ByteBuffer message = ByteBuffer.allocate(Math.min(outgoingBytes, MESSAGE_BYTES));
      while (!outgoing.isEmpty() && outgoing.element().remaining() <= message.remaining()) {
        message.put(outgoing.remove());
      }
      outgoingBytes -= message.position();
      outgoing.notifyAll();
      return message.flip();
    }
  }

  private void keepAlive(Transport transport) {
    Duration pause = Collections.min(List.of(patience.dividedBy(4), LONGEST_PAUSE));
    while (!ended.isDone()) {
      queue(0, Frame.PING);
      try {
        Waits.forResult(ended, pause);
      } catch (TimeoutException | ExecutionException stillOpen) {
        if (System.nanoTime() - heardAt > patience.toNanos()) {
          end("nothing was heard from it for " + patience.toSeconds() + " s");
        }
      }
    }
    transport.close();
  }
}
