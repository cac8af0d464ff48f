package dev.fence4j.proxy;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.nio.NioSelectableChannelIoHandle;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.lang.System.Logger;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;

/** The one thread that serves every proxy in the JVM. It starts with the first, and is a daemon. */
final class Loop {
  static final Logger LOG = System.getLogger("dev.fence4j.proxy");

  private Loop() {}

  /** A class of its own, so that logging does not load Netty. */
  private static final class Lazy {
    static final IoEventLoop LOOP =
        new SingleThreadIoEventLoop(
            null, new DefaultThreadFactory("fence-proxy", true), NioIoHandler.newFactory());
  }

  static void execute(Runnable task) {
    Lazy.LOOP.execute(task);
  }

  static Future<?> after(long nanos, Runnable task) {
    return Lazy.LOOP.schedule(task, nanos, NANOSECONDS);
  }

  static boolean isCurrentThread() {
    return Lazy.LOOP.inEventLoop();
  }

  /** Has {@code onReady} take the channel's ready operations. Call it on the loop. */
  static IoRegistration register(SelectableChannel channel, IntConsumer onReady) {
    var handle =
        new NioSelectableChannelIoHandle<SelectableChannel>(channel) {
          @Override
          protected void handle(SelectableChannel ignored, SelectionKey key) {
            onReady.accept(key.readyOps());
          }
        };
    return Lazy.LOOP.register(handle).syncUninterruptibly().getNow();
  }
}
