package dev.fence4j.internal.session;

import dev.fence4j.internal.boundary.ProxyRouting;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Waits;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/** A listener on the host's loopback, whose connections go to one port of a session's. */
final class PublishedPort implements Closeable {
  /** Each takes two threads. Further clients wait in the backlog. */
  private static final int MAX_CONNECTIONS = 256;

  private static final int BACKLOG = 1_024;
  private static final Duration PAUSE_AFTER_ERROR = Duration.ofMillis(100);

  /** Connects to the server, if it is listening. */
  interface Dialer {
    Optional<SocketChannel> dial();
  }

  final InetSocketAddress address;
  private final ServerSocketChannel listener;
  private final Dialer dialer;
  private final Executor threads;
  private final Semaphore room = new Semaphore(MAX_CONNECTIONS);
  private final Map<SocketChannel, Forwarding> open = new ConcurrentHashMap<>();
  private final CountDownLatch stopped = new CountDownLatch(1);

  PublishedPort(int hostPort, Dialer dialer, Executor threads) throws IOException {
    this.dialer = dialer;
    this.threads = threads;
    listener = ServerSocketChannel.open(StandardProtocolFamily.INET);
    try {
      listener.bind(new InetSocketAddress(ProxyRouting.LOOPBACK, hostPort), BACKLOG);
      address = (InetSocketAddress) listener.getLocalAddress();
      threads.execute(this::accept);
    } catch (IOException | RuntimeException e) {
      listener.close();
      throw e;
    }
  }

  private void accept() {
    try {
      while (listener.isOpen()) {
        room.acquireUninterruptibly();
        acceptOne();
      }
    } finally {
      stopped.countDown();
    }
  }

  private void acceptOne() {
    try {
      SocketChannel client = listener.accept();
      threads.execute(() -> serve(client));
    } catch (IOException closedOrOutOfDescriptors) {
      room.release();
      LockSupport.parkNanos(listener.isOpen() ? PAUSE_AFTER_ERROR.toNanos() : 0);
    }
  }

  private void serve(SocketChannel client) {
    Optional<SocketChannel> server = dialer.dial();
    if (server.isEmpty()) {
      Forwarding.close(client, true);
      room.release();
      return;
    }
    Forwarding forwarding =
        new Forwarding(
            client,
            server.get(),
            () -> {
              open.remove(client);
              room.release();
            });
    open.put(client, forwarding);
    if (!listener.isOpen()) {
      forwarding.reset();
    }
    forwarding.run(threads);
  }

  /** Returns once the port is free. Open connections are reset. */
  @Override
  public void close() {
    try {
      listener.close();
    } catch (IOException e) {
      Log.warn("Could not close the published port " + address.getPort() + ": " + e);
    }
    room.release();
    // The socket stays bound until the thread has left its call to accept.
    Waits.uninterruptibly(stopped::await);
    open.values().forEach(Forwarding::reset);
  }
}
