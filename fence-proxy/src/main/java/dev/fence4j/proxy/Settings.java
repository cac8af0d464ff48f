package dev.fence4j.proxy;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a host configures once, as against what each launch brings.
 *
 * @param upstreams null to follow the host's environment
 */
record Settings(
    List<HostRegex> allowedRegexes,
    List<HostRegex> deniedRegexes,
    List<AddressRange> privateRanges,
    @Nullable Decider decider,
    @Nullable Upstreams upstreams,
    @Nullable Token token,
    Dialer dialer,
    Duration deciderTimeout,
    Duration headTimeout,
    Duration connectTimeout,
    int maxConnections) {}
