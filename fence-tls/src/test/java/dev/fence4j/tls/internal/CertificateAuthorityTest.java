package dev.fence4j.tls.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.internal.net.HostPattern;
import java.security.cert.CertPath;
import java.security.cert.CertPathValidator;
import java.security.cert.CertificateFactory;
import java.security.cert.PKIXParameters;
import java.security.cert.TrustAnchor;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@SuppressWarnings("JavaUtilDate") // The validator takes nothing else.
class CertificateAuthorityTest {
  private static void verify(CertificateAuthority authority, String host, Instant at)
      throws Exception {
    PKIXParameters parameters = new PKIXParameters(Set.of(new TrustAnchor(authority.root(), null)));
    parameters.setRevocationEnabled(false);
    parameters.setDate(Date.from(at));
    CertPath path =
        CertificateFactory.getInstance("X.509").generateCertPath(List.of(authority.chainFor(host)));
    CertPathValidator.getInstance("PKIX").validate(path, parameters);
  }

  @ParameterizedTest
  @CsvSource({
    "api.test, api.test, other.test",
    "api.test, api.test, 127.0.0.1",
    "api.test, api.test, ::1",
    "*.api.test, a.b.api.test, xapi.test",
    "127.0.0.1:8443, 127.0.0.1, api.test",
    "127.0.0.1:8443, 127.0.0.1, 127.0.0.2",
    "[2001:db8::1]:8443, 2001:db8::1, 127.0.0.1",
    "203.0.113.7, 203.0.113.7, api.test"
  })
  void evenItsKeyCannotSignForAnotherHost(String entry, String own, String other) throws Exception {
    CertificateAuthority authority = Rig.authority(entry);
    verify(authority, own, Instant.now());
    assertThatThrownBy(() -> verify(authority, other, Instant.now()))
        .hasMessageContaining("name constraints");
  }

  @Test
  void leavesAreBackdatedAndRenewedForAsLongAsABoundaryLives() throws Exception {
    Instant start = Instant.now();
    AtomicReference<Instant> now = new AtomicReference<>(start);
    CertificateAuthority authority =
        new CertificateAuthority(List.of(HostPattern.parse("api.test")), now::get);
    verify(authority, "api.test", start.minus(Duration.ofHours(23)));
    assertThat(authority.chainFor("api.test")[0]).isSameAs(authority.chainFor("api.test")[0]);
    for (int days : List.of(14, 29, 31, 3_000)) {
      now.set(start.plus(Duration.ofDays(days)));
      verify(authority, "api.test", now.get().plus(Duration.ofDays(1)));
    }
  }
}
