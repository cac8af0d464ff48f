package dev.fence4j.tls.internal;

import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/** Gives a server engine the leaf of the host that it was made for. An alias is that host. */
final class LeafKeyManager extends X509ExtendedKeyManager {
  private final CertificateAuthority authority;

  LeafKeyManager(CertificateAuthority authority) {
    this.authority = authority;
  }

  @Override
  public @Nullable String chooseEngineServerAlias(
      String type, Principal[] issuers, SSLEngine engine) {
    return type.equals("EC") ? engine.getPeerHost() : null;
  }

  @Override
  public X509Certificate[] getCertificateChain(String host) {
    try {
      return authority.chainFor(host);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Cannot sign a certificate", e);
    }
  }

  @Override
  public PrivateKey getPrivateKey(String host) {
    return authority.leafKey();
  }

  @Override
  public String[] getServerAliases(String type, Principal[] issuers) {
    return new String[0];
  }

  @Override
  public @Nullable String chooseServerAlias(String type, Principal[] issuers, Socket socket) {
    return null;
  }

  @Override
  public String[] getClientAliases(String type, Principal[] issuers) {
    return new String[0];
  }

  @Override
  public @Nullable String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
    return null;
  }
}
