/** Part of Bouncy Castle under Fence's own package names. It is no part of Fence's API. */
@SuppressWarnings("module") // The module that it names is built later.
module dev.fence4j.shaded.bouncycastle {
  exports dev.fence4j.shaded.bouncycastle.asn1 to
      dev.fence4j.tls;
  exports dev.fence4j.shaded.bouncycastle.asn1.x500 to
      dev.fence4j.tls;
  exports dev.fence4j.shaded.bouncycastle.asn1.x509 to
      dev.fence4j.tls;
  exports dev.fence4j.shaded.bouncycastle.asn1.x9 to
      dev.fence4j.tls;
  exports dev.fence4j.shaded.bouncycastle.cert to
      dev.fence4j.tls;
  exports dev.fence4j.shaded.bouncycastle.operator to
      dev.fence4j.tls;
  exports dev.fence4j.shaded.bouncycastle.util to
      dev.fence4j.tls;
}
