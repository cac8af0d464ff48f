import org.jspecify.annotations.NullMarked;

/** An allow-list proxy: the only way out of a sandbox, also usable alone. */
@NullMarked
@SuppressWarnings("module") // fence-tls is built later.
module dev.fence4j.proxy {
  requires transitive dev.fence4j;
  requires dev.fence4j.shaded.guava;
  requires dev.fence4j.shaded.netty;
  // RE2/J declares no module name, so some build tools leave it on the class path.
  requires static re2j;

  exports dev.fence4j.proxy;
  exports dev.fence4j.proxy.internal.spi to
      dev.fence4j.tls;

  uses dev.fence4j.proxy.internal.spi.TlsProvider;

  provides dev.fence4j.spi.Egress with
      dev.fence4j.proxy.internal.DefaultEgress;
}
