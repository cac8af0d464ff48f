package dev.fence4j.linux.supervisor.report;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResolverTest {
  private final Resolver resolver =
      new Resolver(
          """
          # nameserver 192.0.2.1
          nameserver 192.0.2.2
          nameserver fe80::1%eth0
          nameserver not-an-address
          search pods.test. corp.test
          """,
          "box\n");

  private static byte[] query(String name, int type) {
    StringBuilder text = new StringBuilder("id\1\0\0\1\0\0\0\0\0\0");
    for (String label : name.split("\\.", -1)) {
      text.append((char) label.length()).append(label);
    }
    return text.append("\0\0").append((char) type).append("\0\1").toString().getBytes(ISO_8859_1);
  }

  @ParameterizedTest
  @CsvSource({
    "A.test, 1, a.test",
    "a.test, 28, a.test",
    "a.test.pods.test, 1, a.test",
    "db.corp.test, 1, db.corp.test",
    "a.test, 12, ",
    "box, 1, ",
    "box.pods.test, 1, ",
    "*.test, 1, ",
    "a b.test, 1, "
  })
  void aQueryGivesTheNameAsItWasTyped(String name, int type, String host) {
    assertThat(resolver.hostIn(ByteBuffer.wrap(query(name, type))).orElse(null)).isEqualTo(host);
  }

  @ParameterizedTest
  @CsvSource({"192.0.2.1, false", "192.0.2.2, true", "fe80::1, true", "127.0.0.53, true"})
  void onlyLoopbackAndTheListedAddressesAreServers(String ip, boolean isServer) throws Exception {
    assertThat(resolver.isServer(InetAddress.getByName(ip))).isEqualTo(isServer);
  }

  @Test
  void aDamagedQueryGivesAPlainNameOrNone() {
    Random random = new Random(1);
    byte[] whole = query("one.two.test", 1);
    int named = 0;
    for (int round = 0; round < 20_000; round++) {
      byte[] damaged = Arrays.copyOf(whole, 1 + random.nextInt(whole.length + 8));
      damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
      for (String name : resolver.hostIn(ByteBuffer.wrap(damaged)).stream().toList()) {
        assertThat(name).matches("[a-z0-9_-]+(\\.[a-z0-9_-]+)*");
        named++;
      }
    }
    assertThat(named).isBetween(1, 10_000);
  }
}
