import org.jspecify.annotations.NullMarked;

/** Lets the proxy open TLS, for the hosts that have a key or a request rule. */
@NullMarked
module dev.fence4j.tls {
  requires dev.fence4j.proxy;
  requires dev.fence4j.shaded.bouncycastle;

  provides dev.fence4j.proxy.internal.spi.TlsProvider with
      dev.fence4j.tls.internal.JdkTls;
}
