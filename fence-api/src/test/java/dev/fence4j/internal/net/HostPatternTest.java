package dev.fence4j.internal.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.Locale;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostPatternTest {
  @Provide
  Arbitrary<List<String>> labels() {
    return Arbitraries.of("a", "b", "ab", "a-b", "i_1").list().ofMinSize(1).ofMaxSize(4);
  }

  @Provide
  Arbitrary<String> scraps() {
    return Arbitraries.of(
            "a", "I", "1", "0x", "127", ".", ":", "::", "*", "[", "]", "@", "/", "%", " ", "é",
            "\r\n", "-")
        .list()
        .ofMaxSize(8)
        .map(parts -> String.join("", parts));
  }

  private static String name(List<String> labels) {
    return String.join(".", labels) + ".test";
  }

  @Property(seed = "1")
  void namesMatchByWholeLabels(
      @ForAll("labels") List<String> rule, @ForAll("labels") List<String> host) {
    Endpoint endpoint = Endpoint.of(name(host), 443);
    int extra = host.size() - rule.size();
    assertThat(HostPattern.parse(name(rule)).matches(endpoint)).isEqualTo(host.equals(rule));
    assertThat(HostPattern.parse("*." + name(rule)).matches(endpoint))
        .isEqualTo(extra > 0 && host.subList(extra, host.size()).equals(rule));
  }

  @Property(seed = "2")
  void aPortNarrowsAndSpellingDoesNotMatter(
      @ForAll("labels") List<String> labels, @ForAll @IntRange(min = 1, max = 65_534) int port) {
    HostPattern pattern = HostPattern.parse(name(labels).toUpperCase(Locale.ROOT) + ".:" + port);
    assertThat(pattern.matches(Endpoint.of(name(labels), port))).isTrue();
    assertThat(pattern.matches(Endpoint.of(name(labels), port + 1))).isFalse();
  }

  @Property(seed = "3")
  void aDenyAlwaysWins(@ForAll("labels") List<String> allow, @ForAll("labels") List<String> host) {
    List<HostPattern> exact = List.of(HostPattern.parse(name(host)));
    HostPattern wide = HostPattern.parse("*." + name(allow));
    Endpoint endpoint = Endpoint.of(name(host), 80);
    assertThat(HostRules.of(List.of(wide, exact.get(0)), exact).allows(endpoint)).isFalse();
    assertThat(HostRules.of(exact, List.of(wide)).allows(endpoint))
        .isEqualTo(!wide.matches(endpoint));
  }

  @Property(seed = "4", tries = 5_000)
  void anyTextIsRefusedOrBecomesACanonicalEntry(@ForAll("scraps") String text) {
    HostPattern pattern;
    try {
      pattern = HostPattern.parse(text);
    } catch (IllegalArgumentException e) {
      assertThat(e).hasMessageStartingWith("Invalid host \"").hasMessageNotContaining("\n");
      return;
    }
    assertThat(pattern.toString()).matches("(\\*\\.)?[a-z0-9_.:\\[\\]-]+");
    assertThat(HostPattern.parse(pattern.toString())).isEqualTo(pattern);
  }

  @ParameterizedTest
  @CsvSource({
    "*, allowAllNetwork",
    "*:443, allowAllNetwork",
    "*.com, anyone can register",
    "*.co.uk, anyone can register",
    "*.ck, anyone can register",
    "a.*.test, first label",
    "*.127.0.0.1, not an address",
    "https://a.test, no scheme",
    "10.0.0.0/8, no scheme or path",
    "a.test:0, 1 to 65535",
    "a.test:+443, 1 to 65535",
    "a.test:73636, 1 to 65535",
    "0177.0.0.1, four plain decimal",
    "127.1, four plain decimal",
    "0x7f000001, four plain decimal",
    "::1, brackets",
    "[fe80::1%eth0], no zone",
    "faß.test, xn--",
    "me@a.test, letters",
    "a..test, letters"
  })
  void aBadEntryIsNamedWithItsRemedy(String entry, String remedy) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> HostPattern.parse(entry))
        .withMessageContainingAll(entry, remedy);
  }

  @ParameterizedTest
  @CsvSource({
    "[::ffff:127.0.0.1]:80, 127.0.0.1:80",
    "[0:0::1], [::1]",
    "*.Example.co.uk., *.example.co.uk"
  })
  void spellingsOfOneHostAreOneEntry(String entry, String canonical) {
    assertThat(HostPattern.parse(entry)).hasToString(canonical);
  }
}
