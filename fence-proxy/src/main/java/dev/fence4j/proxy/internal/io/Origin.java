package dev.fence4j.proxy.internal.io;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.proxy.internal.rules.Ruling;
import dev.fence4j.proxy.internal.rules.Upstream;
import java.net.InetAddress;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A connection that was approved and made.
 *
 * @param address where the target was found; empty if an upstream looks it up
 * @param upstream the company's proxy, if that is what {@code wire} leads to
 * @param used whether it has carried a request
 */
record Origin(
    Wire wire,
    Endpoint target,
    Optional<InetAddress> address,
    Ruling ruling,
    @Nullable Upstream upstream,
    AtomicBoolean used) {
  Origin(
      Wire wire,
      Endpoint target,
      Optional<InetAddress> address,
      Ruling ruling,
      @Nullable Upstream upstream) {
    this(wire, target, address, ruling, upstream, new AtomicBoolean());
  }
}
