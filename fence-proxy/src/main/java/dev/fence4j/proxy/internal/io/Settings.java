package dev.fence4j.proxy.internal.io;

import dev.fence4j.proxy.internal.rules.FilterSettings;
import dev.fence4j.proxy.internal.rules.Token;
import dev.fence4j.proxy.internal.rules.Upstreams;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.security.KeyStore;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a host gives once, and that are the same for every launch.
 *
 * @param upstreams null to follow the host's environment
 * @param trustStore null for the JVM's
 */
public record Settings(
    FilterSettings filter,
    @Nullable Upstreams upstreams,
    @Nullable Token token,
    @Nullable KeyStore trustStore,
    Connector dialer,
    Duration deciderTimeout,
    Duration headTimeout,
    Duration connectTimeout,
    int maxConnections) {
  /** The public {@code Dialer}, which this package does not depend on. */
  public interface Connector {
    SocketChannel dial(InetSocketAddress address) throws IOException;
  }
}
