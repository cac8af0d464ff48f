package dev.fence4j.tls.internal;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.util.Recent;
import dev.fence4j.shaded.bouncycastle.asn1.DEROctetString;
import dev.fence4j.shaded.bouncycastle.asn1.x500.X500Name;
import dev.fence4j.shaded.bouncycastle.asn1.x509.AuthorityKeyIdentifier;
import dev.fence4j.shaded.bouncycastle.asn1.x509.BasicConstraints;
import dev.fence4j.shaded.bouncycastle.asn1.x509.ExtendedKeyUsage;
import dev.fence4j.shaded.bouncycastle.asn1.x509.Extension;
import dev.fence4j.shaded.bouncycastle.asn1.x509.GeneralName;
import dev.fence4j.shaded.bouncycastle.asn1.x509.GeneralNames;
import dev.fence4j.shaded.bouncycastle.asn1.x509.GeneralSubtree;
import dev.fence4j.shaded.bouncycastle.asn1.x509.KeyPurposeId;
import dev.fence4j.shaded.bouncycastle.asn1.x509.KeyUsage;
import dev.fence4j.shaded.bouncycastle.asn1.x509.NameConstraints;
import dev.fence4j.shaded.bouncycastle.asn1.x509.SubjectKeyIdentifier;
import dev.fence4j.shaded.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import dev.fence4j.shaded.bouncycastle.cert.X509v3CertificateBuilder;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A root, an intermediate that may sign for some hosts alone, and their leaves. Thread-safe.
 *
 * <p>There is an intermediate because the JDK ignores the name constraints of a root. The root's
 * key is dropped once it has signed, and no key leaves memory.
 */
final class CertificateAuthority {
  /** A container's clock may be behind the host's. */
  private static final Duration BACKDATED = Duration.ofDays(1);

  private static final Duration AUTHORITY_LIFE = Duration.ofDays(3_650);
  private static final Duration LEAF_LIFE = Duration.ofDays(30);

  /** Under a wildcard, the child chooses the names. */
  private static final int MAX_LEAVES = 256;

  private static final int KEY_ID_BYTES = 20;

  private record Party(X500Name name, KeyPair keys) {}

  private final InstantSource clock;
  private final Party issuer;
  private final Party leaf;
  private final X509Certificate root;
  private final X509Certificate intermediate;
  private final Recent<String, X509Certificate> leaves = new Recent<>(MAX_LEAVES);

  CertificateAuthority(Collection<HostPattern> hosts, InstantSource clock)
      throws GeneralSecurityException {
    this.clock = clock;
    // Clients look an issuer up by its name, and a nested boundary's file holds two of these.
    String id = HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    Party top = party("O=Fence,OU=Root " + id);
    issuer = party("O=Fence,OU=Issuer " + id);
    leaf = party("O=Fence");
    root = sign(top, top, AUTHORITY_LIFE, authority(1, hosts));
    intermediate = sign(top, issuer, AUTHORITY_LIFE, authority(0, hosts));
  }

  X509Certificate root() {
    return root;
  }

  PrivateKey leafKey() {
    return leaf.keys().getPrivate();
  }

  /** A leaf for a canonical name or address, renewed at half its life, and the intermediate. */
  X509Certificate[] chainFor(String host) throws GeneralSecurityException {
    Instant needed = clock.instant().plus(LEAF_LIFE.dividedBy(2));
    Optional<X509Certificate> fresh =
        leaves.get(host).filter(known -> known.getNotAfter().toInstant().isAfter(needed));
    X509Certificate own =
        fresh.isPresent() ? fresh.get() : sign(issuer, leaf, LEAF_LIFE, server(host));
    leaves.put(host, own);
    return new X509Certificate[] {own, intermediate};
  }

  private interface Extensions {
    void addTo(X509v3CertificateBuilder certificate) throws IOException;
  }

  private static Extensions authority(int depth, Collection<HostPattern> hosts) {
    return certificate ->
        certificate
            .addExtension(Extension.basicConstraints, true, new BasicConstraints(depth))
            .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign))
            .addExtension(Extension.nameConstraints, true, constraints(hosts));
  }

  /** A kind of name that the constraints do not mention would be free. */
  private static NameConstraints constraints(Collection<HostPattern> hosts) {
    List<String> all = hosts.stream().flatMap(host -> spellings(host.host())).distinct().toList();
    List<GeneralName> permitted = new ArrayList<>();
    for (String host : all) {
      permitted.add(addressOf(host).map(CertificateAuthority::only).orElseGet(() -> name(host)));
    }
    if (all.stream().allMatch(CertificateAuthority::isAddress)) {
      permitted.add(name("invalid"));
    }
    return new NameConstraints(
        subtrees(permitted),
        all.stream().anyMatch(CertificateAuthority::isAddress)
            ? null
            : subtrees(List.of(address(new byte[2 * 4]), address(new byte[2 * 16]))));
  }

  private static GeneralSubtree[] subtrees(List<GeneralName> names) {
    return names.stream().map(GeneralSubtree::new).toArray(GeneralSubtree[]::new);
  }

  private static Extensions server(String host) {
    return certificate ->
        certificate
            .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
            .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
            .addExtension(
                Extension.extendedKeyUsage,
                false,
                new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
            .addExtension(
                Extension.subjectAlternativeName,
                false,
                new GeneralNames(
                    spellings(host)
                        .map(
                            each ->
                                addressOf(each)
                                    .map(CertificateAuthority::address)
                                    .orElseGet(() -> name(each)))
                        .toArray(GeneralName[]::new)));
  }

  /** A child that connects to a listed port of its loopback may use any of these for it. */
  private static Stream<String> spellings(String host) {
    List<String> localhost = List.of("localhost", "127.0.0.1", "::1");
    return localhost.contains(host) ? localhost.stream() : Stream.of(host);
  }

  private static Optional<byte[]> addressOf(String host) {
    return Endpoint.of(host, 1).address().map(InetAddress::getAddress);
  }

  private static boolean isAddress(String host) {
    return addressOf(host).isPresent();
  }

  private static GeneralName name(String host) {
    return new GeneralName(GeneralName.dNSName, host);
  }

  private static GeneralName address(byte[] bytes) {
    return new GeneralName(GeneralName.iPAddress, new DEROctetString(bytes));
  }

  /** In a constraint, a mask follows the address. With both zero it stands for every address. */
  private static GeneralName only(byte[] bytes) {
    byte[] masked = Arrays.copyOf(bytes, 2 * bytes.length);
    Arrays.fill(masked, bytes.length, masked.length, (byte) 0xff);
    return address(masked);
  }

  private static Party party(String name) throws GeneralSecurityException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(new ECGenParameterSpec("secp256r1"));
    return new Party(new X500Name(name), generator.generateKeyPair());
  }

  @SuppressWarnings("JavaUtilDate") // The library takes nothing else.
  private X509Certificate sign(Party signer, Party subject, Duration life, Extensions extensions)
      throws GeneralSecurityException {
    Instant now = clock.instant();
    X509v3CertificateBuilder certificate =
        new X509v3CertificateBuilder(
            signer.name(),
            new BigInteger(127, new SecureRandom()).add(BigInteger.ONE),
            Date.from(now.minus(BACKDATED)),
            Date.from(now.plus(life)),
            subject.name(),
            SubjectPublicKeyInfo.getInstance(subject.keys().getPublic().getEncoded()));
    try {
      // Python refuses a chain without these two.
      certificate
          .addExtension(
              Extension.subjectKeyIdentifier, false, new SubjectKeyIdentifier(id(subject)))
          .addExtension(
              Extension.authorityKeyIdentifier, false, new AuthorityKeyIdentifier(id(signer)));
      extensions.addTo(certificate);
      byte[] encoded = certificate.build(new EcdsaSigner(signer.keys().getPrivate())).getEncoded();
      return (X509Certificate)
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(encoded));
    } catch (IOException e) {
      throw new GeneralSecurityException(e);
    }
  }

  private static byte[] id(Party party) throws GeneralSecurityException {
    byte[] key = party.keys().getPublic().getEncoded();
    return Arrays.copyOf(MessageDigest.getInstance("SHA-256").digest(key), KEY_ID_BYTES);
  }
}
