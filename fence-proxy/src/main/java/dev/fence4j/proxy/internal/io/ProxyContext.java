package dev.fence4j.proxy.internal.io;

import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.proxy.internal.rules.DecisionCache;
import dev.fence4j.proxy.internal.rules.HostFilter;
import dev.fence4j.proxy.internal.rules.KnownValues;
import dev.fence4j.proxy.internal.rules.Upstreams;
import dev.fence4j.proxy.internal.spi.TlsProvider;
import java.util.Optional;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What the connections of one proxy share.
 *
 * @param lookups threads for names, and for the slow steps of TLS handshakes
 * @param suppliers threads for the keys' suppliers
 * @param inspected counts the requests to the hosts of keys and request rules
 * @param engines present if there is a key or a request rule
 */
public record ProxyContext(
    ProxyRequest request,
    Settings settings,
    Upstreams upstreams,
    HostFilter filter,
    DecisionCache decisions,
    ThreadPoolExecutor lookups,
    ThreadPoolExecutor suppliers,
    KnownValues values,
    AtomicLong inspected,
    Optional<TlsProvider.Engines> engines,
    Budget budget) {
  TlsProvider.Engines tls() {
    return engines.orElseThrow();
  }
}
