package dev.fence4j.tls.internal;

import dev.fence4j.shaded.bouncycastle.asn1.x509.AlgorithmIdentifier;
import dev.fence4j.shaded.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import dev.fence4j.shaded.bouncycastle.operator.ContentSigner;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;

/**
 * Signs one certificate with the JDK's ECDSA. Bouncy Castle's own adapter needs most of that
 * library.
 */
final class EcdsaSigner implements ContentSigner {
  private final ByteArrayOutputStream content = new ByteArrayOutputStream();
  private final PrivateKey key;

  EcdsaSigner(PrivateKey key) {
    this.key = key;
  }

  @Override
  public AlgorithmIdentifier getAlgorithmIdentifier() {
    return new AlgorithmIdentifier(X9ObjectIdentifiers.ecdsa_with_SHA256);
  }

  @Override
  public OutputStream getOutputStream() {
    return content;
  }

  @Override
  public byte[] getSignature() {
    try {
      Signature signature = Signature.getInstance("SHA256withECDSA");
      signature.initSign(key);
      signature.update(content.toByteArray());
      return signature.sign();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("The JDK cannot sign with its own key", e);
    }
  }
}
