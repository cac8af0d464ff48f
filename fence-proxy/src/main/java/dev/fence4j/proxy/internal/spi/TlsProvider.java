package dev.fence4j.proxy.internal.spi;

import dev.fence4j.FenceException;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.ServiceLoader;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/** Makes what a proxy needs to open TLS. */
public interface TlsProvider {
  /**
   * Makes a new authority that can sign for these hosts alone.
   *
   * @param trusted the roots that origins are verified by; null for the JVM's
   */
  Engines open(Collection<HostPattern> hosts, @Nullable KeyStore trusted)
      throws GeneralSecurityException;

  /** One proxy's. Making an engine is quick: the slow work is in its delegated tasks. */
  interface Engines {
    /** What the clients must trust. */
    X509Certificate root();

    /** A server that has a certificate for the target, whatever name the client asks for. */
    SSLEngine forClient(Endpoint target);

    /** A client that verifies the origin's chain and name, and offers HTTP/1.1 alone. */
    SSLEngine forOrigin(Endpoint target);
  }

  static TlsProvider find() throws FenceException {
    return ServiceLoader.load(TlsProvider.class, TlsProvider.class.getClassLoader())
        .findFirst()
        .orElseThrow(
            () ->
                new FenceException(
                    FenceException.PROXY_FAILED,
                    "Keys and request rules need the proxy to open TLS, and fence-tls is missing.",
                    "Add dev.fence4j:fence-tls beside fence-proxy."));
  }
}
