package dev.fence4j.proxy.internal;

import dev.fence4j.FenceException;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.proxy.AllowListProxy;
import dev.fence4j.proxy.internal.spi.TlsProvider;
import java.io.IOException;

/** The provider that {@link java.util.ServiceLoader} finds: the proxy with default settings. */
public final class DefaultEgress implements ProxyProvider {
  @Override
  public Session open(ProxyRequest request) throws IOException {
    return ((ProxyProvider) AllowListProxy.builder().toEgress()).open(request);
  }

  @Override
  public void requireTls() throws FenceException {
    TlsProvider.find();
  }
}
