package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.proxy.internal.io.Failure;
import dev.fence4j.proxy.internal.io.Heads;
import dev.fence4j.proxy.internal.io.Request;
import dev.fence4j.proxy.internal.io.RequestReader;
import dev.fence4j.proxy.internal.rules.AddressRange;
import dev.fence4j.shaded.guava.net.InetAddresses;
import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.List;
import java.util.function.UnaryOperator;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.lifecycle.BeforeProperty;
import net.jqwik.api.statistics.Statistics;

/** Near misses of valid input, which reach deeper than noise does. */
class ParserPropertiesTest {
  private static final List<String> SPLICES =
      List.of(
          "",
          "\r\n",
          "\n",
          "\r",
          " ",
          "\t",
          "\0",
          ".",
          ":",
          "@",
          "/",
          "%",
          "#",
          "[",
          "]",
          "-",
          "0",
          "2",
          "x",
          "\u00ff",
          "\5",
          "bad.",
          "other.test",
          "99999999999999999999");

  private Gauntlet gauntlet;

  @BeforeProperty
  void start() throws IOException {
    gauntlet = new Gauntlet();
  }

  @AfterProperty
  void stop() throws IOException {
    gauntlet.close();
  }

  private static Arbitrary<String> damaged(List<String> samples) {
    Arbitrary<UnaryOperator<String>> edit =
        Combinators.combine(
                Arbitraries.integers().between(0, 9999),
                Arbitraries.integers().between(0, 2),
                Arbitraries.of(SPLICES))
            .as(
                (position, removed, splice) ->
                    text -> {
                      int at = position % (text.length() + 1);
                      return text.substring(0, at)
                          + splice
                          + text.substring(Math.min(at + removed, text.length()));
                    });
    return Combinators.combine(Arbitraries.of(samples), edit.list().ofMaxSize(3))
        .as(
            (sample, edits) -> {
              String text = sample;
              for (UnaryOperator<String> each : edits) {
                text = each.apply(text);
              }
              return text;
            });
  }

  @Provide
  Arbitrary<String> requests() {
    return damaged(Gauntlet.REQUESTS);
  }

  @Provide
  Arbitrary<String> responses() {
    return damaged(Gauntlet.RESPONSES);
  }

  @Provide
  Arbitrary<String> settings() {
    return damaged(Gauntlet.SETTINGS);
  }

  private static void expectBothOutcomes(boolean outcome) {
    Statistics.collect(outcome);
    Statistics.coverage(
        coverage -> {
          coverage.check(true).percentage(share -> share > 10);
          coverage.check(false).percentage(share -> share > 10);
        });
  }

  /** jqwik has no time limit of its own, and a hang is one of the faults sought. */
  private int play(byte[] request, byte[] response) throws Exception {
    return Rig.background(() -> gauntlet.play(request, response)).get(20, SECONDS);
  }

  @Property(seed = "1", tries = 3000)
  void noConversationCrashesHangsOrDialsARefusedHost(
      @ForAll("requests") String request, @ForAll("responses") String response) throws Exception {
    expectBothOutcomes(play(request.getBytes(ISO_8859_1), response.getBytes(ISO_8859_1)) > 0);
  }

  @Property(seed = "2", tries = 300)
  void noiseDialsNothing(@ForAll @Size(max = 300) byte[] noise) throws Exception {
    assertThat(play(noise, noise)).isZero();
  }

  @Property(seed = "3", tries = 2000)
  void howAHeadIsCutIntoPacketsChangesNothing(
      @ForAll("requests") String request, @ForAll @IntRange(min = 1, max = 9) int packet) {
    String whole = parse(request, request.length());
    assertThat(parse(request, packet)).isEqualTo(whole);
    expectBothOutcomes(whole.contains(" HTTP/1.1\r\n"));
  }

  private static String parse(String request, int packet) {
    RequestReader reader = new RequestReader();
    ByteBuf in = Unpooled.buffer();
    try {
      for (int at = 0; at < request.length(); at += packet) {
        in.writeCharSequence(
            request.substring(at, Math.min(at + packet, request.length())), ISO_8859_1);
        Request parsed = reader.readHead(in);
        if (parsed != null) {
          return in.readerIndex() + " " + Heads.request(parsed, null, false);
        }
      }
      return "incomplete";
    } catch (Failure failure) {
      return failure.reason();
    }
  }

  @Property(seed = "4", tries = 2000)
  void aSettingIsAcceptedOrClearlyRefused(@ForAll("settings") String text) {
    expectBothOutcomes(Gauntlet.settingsAccepting(text) > 0);
  }

  @Property(seed = "5", tries = 500)
  void aRangeHoldsTheAddressesThatShareItsPrefix(
      @ForAll int base,
      @ForAll @IntRange(max = 32) int length,
      @ForAll @IntRange(max = 31) int flipped) {
    AddressRange range =
        AddressRange.parse(InetAddresses.fromInteger(base).getHostAddress() + "/" + length);
    assertThat(range.contains(InetAddresses.fromInteger(base ^ (Integer.MIN_VALUE >>> flipped))))
        .isEqualTo(flipped >= length);
  }
}
