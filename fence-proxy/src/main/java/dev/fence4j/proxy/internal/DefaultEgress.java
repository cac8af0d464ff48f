package dev.fence4j.proxy.internal;

import dev.fence4j.proxy.AllowListProxy;
import dev.fence4j.spi.Egress;
import dev.fence4j.spi.EgressRequest;
import java.io.IOException;

/** The provider that {@link java.util.ServiceLoader} finds: the proxy with default settings. */
public final class DefaultEgress implements Egress {
  @Override
  public Session open(EgressRequest request) throws IOException {
    return AllowListProxy.builder().toEgress().open(request);
  }
}
