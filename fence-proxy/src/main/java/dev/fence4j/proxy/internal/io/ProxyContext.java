package dev.fence4j.proxy.internal.io;

import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.proxy.internal.rules.DecisionCache;
import dev.fence4j.proxy.internal.rules.HostFilter;
import dev.fence4j.proxy.internal.rules.Upstreams;
import java.util.concurrent.ThreadPoolExecutor;

/** What the connections of one proxy share. */
public record ProxyContext(
    ProxyRequest request,
    Settings settings,
    Upstreams upstreams,
    HostFilter filter,
    DecisionCache decisions,
    ThreadPoolExecutor lookups,
    Budget budget) {}
