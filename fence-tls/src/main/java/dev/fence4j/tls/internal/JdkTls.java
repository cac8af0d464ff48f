package dev.fence4j.tls.internal;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.proxy.internal.spi.TlsProvider;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.time.InstantSource;
import java.util.Collection;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** The provider that {@link java.util.ServiceLoader} finds. */
public final class JdkTls implements TlsProvider {
  /** The child decides how many sessions are made, so the JDK's 20,480 would be its to fill. */
  private static final int MAX_SESSIONS = 256;

  @Override
  public Engines open(Collection<HostPattern> hosts, @Nullable KeyStore trusted)
      throws GeneralSecurityException {
    CertificateAuthority authority = new CertificateAuthority(hosts, InstantSource.system());
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(trusted);
    // Not the JVM's default context, which could show the host's own certificate for the child.
    return new Contexts(
        authority.root(),
        context(new KeyManager[] {new LeafKeyManager(authority)}, new TrustManager[0]),
        context(new KeyManager[0], trust.getTrustManagers()));
  }

  private static SSLContext context(KeyManager[] keys, TrustManager[] trust)
      throws GeneralSecurityException {
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys, trust, null);
    context.getServerSessionContext().setSessionCacheSize(MAX_SESSIONS);
    context.getClientSessionContext().setSessionCacheSize(MAX_SESSIONS);
    return context;
  }

  private record Contexts(@Override X509Certificate root, SSLContext server, SSLContext client)
      implements Engines {
    @Override
    public SSLEngine forClient(Endpoint target) {
      SSLEngine engine = server.createSSLEngine(target.host(), target.port());
      engine.setUseClientMode(false);
      return engine;
    }

    @Override
    public SSLEngine forOrigin(Endpoint target) {
      SSLEngine engine = client.createSSLEngine(target.host(), target.port());
      engine.setUseClientMode(true);
      SSLParameters parameters = engine.getSSLParameters();
      // An engine checks no name unless it is told to.
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      parameters.setApplicationProtocols(new String[] {"http/1.1"});
      engine.setSSLParameters(parameters);
      return engine;
    }
  }
}
