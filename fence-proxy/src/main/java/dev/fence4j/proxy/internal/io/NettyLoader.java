package dev.fence4j.proxy.internal.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.fence4j.internal.util.Daemons;
import dev.fence4j.internal.util.Log;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import dev.fence4j.shaded.netty.handler.codec.socksx.v5.Socks5CommandRequestDecoder;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Loads Netty once, on a thread of its own, because that takes longer than all the rest of a first
 * start. No client is accepted until it is done, so two threads never initialise Netty's classes at
 * once. The thread then ends, and the thread-local values that Netty leaves go with it.
 */
final class NettyLoader {
  private static @Nullable CompletableFuture<?> done;

  private NettyLoader() {}

  /** Throws if Netty is missing, so that a broken class path fails the start, not each request. */
  static synchronized CompletableFuture<?> start() throws IOException {
    if (done == null) {
      try {
        requireNonNull(Socks5CommandRequestDecoder.class);
      } catch (LinkageError e) {
        throw new IOException(
            "The proxy cannot load its parsers ("
                + e
                + "); put fence-shaded-netty, of the same version as fence-proxy, on the class"
                + " path",
            e);
      }
      // This also starts SLF4J here. If Netty did so on the other thread while this one logs,
      // SLF4J would print a warning.
      Log.debug("proxy: loading its parsers");
      done =
          CompletableFuture.runAsync(
              NettyLoader::load, work -> Daemons.start("fence-proxy-loader", work));
    }
    return done;
  }

  private static void load() {
    try {
      byte[] sample = "CONNECT a:1 HTTP/1.1\r\nHost: a\r\n\r\n".getBytes(ISO_8859_1);
      new RequestReader().readHead(Unpooled.wrappedBuffer(sample));
    } catch (Failure | RuntimeException | Error e) {
      Loop.warn("The proxy cannot load its HTTP parser", e);
    }
  }
}
