package dev.fence4j.kubernetes.internal.link;

import dev.fence4j.kubernetes.internal.link.Link.Frame;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** One connection of a {@link Link}. Each direction ends by itself. Thread-safe. */
public final class Channel {
  /** As in {@code link.c}. */
  static final int WINDOW = 512 << 10;

  /** More than a pod's socket can hold. */
  private static final int THE_REST = 4 << 20;

  /** Closing it tells the pod that nothing more is wanted. */
  public final InputStream in = new In();

  /** Closing it ends this direction. */
  public final OutputStream out = new Out();

  final int id;
  private final Link link;
  private final Object writing = new Object();
  private byte[] arrived = new byte[0];
  private int start;
  private int end;

  /** How much more each side may send, and how much was read since the pod was last told. */
  private int credit = WINDOW;

  private int podsCredit = WINDOW;
  private int read;
  private boolean sentEnd;
  private boolean sentStop;
  private boolean gotEnd;
  private boolean isCut;
  private boolean isEndedByUs;

  /** Completes when the pod wants no more, or cannot be reached. */
  final CompletableFuture<Boolean> unwanted = new CompletableFuture<>();

  Channel(Link link, int id) {
    this.link = link;
    this.id = id;
  }

  void take(Frame type, ByteBuffer payload) throws ProtocolException {
    if (type == Frame.STOP) {
      unwanted.complete(true);
    }
    synchronized (this) {
      if (type == Frame.DATA) {
        takeData(payload);
      } else if (type == Frame.CREDIT) {
        int more = payload.remaining() == Integer.BYTES ? payload.getInt() : -1;
        if (more < 0 || more > WINDOW - credit) {
          throw new ProtocolException("credit beyond the window");
        }
        credit += more;
      } else if (type == Frame.END) {
        gotEnd = true;
        removeIfEnded();
      }
      notifyAll();
    }
  }

  private void takeData(ByteBuffer payload) throws ProtocolException {
    int count = payload.remaining();
    if (gotEnd || count > podsCredit) {
      throw new ProtocolException("data beyond the window");
    }
    podsCredit -= count;
    if (sentStop) {
      return;
    } else if (end + count > arrived.length) {
      int held = end - start;
      int wanted = held + count + Math.min(held + count, podsCredit);
      byte[] room = wanted > arrived.length ? new byte[wanted] : arrived;
      System.arraycopy(arrived, start, room, 0, held);
      arrived = room;
      start = 0;
      end = held;
    }
    payload.get(arrived, end, count);
    end += count;
  }

  void cut() {
    unwanted.complete(true);
    synchronized (this) {
      isCut = true;
      notifyAll();
    }
  }

  private void removeIfEnded() {
    if (sentEnd && gotEnd) {
      link.remove(this);
    }
  }

  private void giveCredit(int bytes) {
    podsCredit += bytes;
    link.queue(id, Frame.CREDIT, ByteBuffer.allocate(Integer.BYTES).putInt(0, bytes));
  }

  /**
   * For an output whose writer has ended: waits until all of it is here, whether or not it is being
   * read, so that the pod can go.
   */
  public synchronized void awaitTheRest() throws InterruptedException {
    if (!gotEnd) {
      giveCredit(THE_REST);
    }
    while (!gotEnd && !isCut) {
      wait();
    }
  }

  private synchronized int read(byte[] bytes, int offset, int length)
      throws IOException, InterruptedException {
    while (start == end && !gotEnd && !isCut && !sentStop) {
      wait();
    }
    if (start == end && !gotEnd) {
      throw new IOException("The connection to the pod has ended");
    } else if (start == end) {
      return -1;
    }
    int count = Math.min(length, end - start);
    System.arraycopy(arrived, start, bytes, offset, count);
    start += count;
    read += count;
    if (read >= WINDOW / 4 && !gotEnd) {
      giveCredit(read);
      read = 0;
    }
    return count;
  }

  private synchronized int writeSome(byte[] bytes, int offset, int length)
      throws IOException, InterruptedException {
    while (credit == 0 && !unwanted.isDone() && !sentEnd) {
      wait();
    }
    if (unwanted.isDone() || sentEnd) {
      throw new IOException("The pod takes no more on this connection");
    }
    int count = Math.min(Math.min(length, credit), Link.MAX_PAYLOAD);
    credit -= count;
    link.queue(id, Frame.DATA, ByteBuffer.wrap(bytes, offset, count));
    return count;
  }

  public synchronized void stopReading() {
    if (!sentStop && !gotEnd) {
      link.queue(id, Frame.STOP);
    }
    sentStop = true;
    start = end;
    notifyAll();
  }

  public synchronized void endWriting() {
    if (!sentEnd) {
      isEndedByUs = !unwanted.isDone();
      link.queue(id, Frame.END);
    }
    sentEnd = true;
    removeIfEnded();
    notifyAll();
  }

  /** Whether the host ended its direction while the pod still wanted more. */
  public synchronized boolean isEndedByUs() {
    return isEndedByUs;
  }

  public void close() {
    stopReading();
    endWriting();
  }

  private static InterruptedIOException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException("interrupted");
  }

  private final class In extends InputStream {
    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      try {
        return length == 0 ? 0 : Channel.this.read(bytes, offset, length);
      } catch (InterruptedException e) {
        throw interrupted();
      }
    }

    @Override
    public void close() {
      stopReading();
    }
  }

  private final class Out extends OutputStream {
    @Override
    public void write(int one) throws IOException {
      write(new byte[] {(byte) one}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      synchronized (writing) {
        try {
          for (int done = 0; done < length; ) {
            link.awaitRoom();
            done += writeSome(bytes, offset + done, length - done);
          }
        } catch (InterruptedException e) {
          throw interrupted();
        }
      }
    }

    @Override
    public void close() {
      endWriting();
    }
  }
}
