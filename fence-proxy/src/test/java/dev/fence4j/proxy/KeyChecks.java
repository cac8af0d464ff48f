package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.net.BoundaryKey;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.RequestPath;
import dev.fence4j.internal.net.RequestRule;
import dev.fence4j.proxy.internal.io.Failure;
import dev.fence4j.proxy.internal.io.Heads;
import dev.fence4j.proxy.internal.io.Request;
import dev.fence4j.proxy.internal.io.RequestReader;
import dev.fence4j.proxy.internal.io.ScrubbedStream;
import dev.fence4j.proxy.internal.io.WebSocketScrubber;
import dev.fence4j.proxy.internal.rules.Credential;
import dev.fence4j.proxy.internal.rules.Scrubber;
import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What must hold for any text in the parsers that keys and request rules add. The property tests
 * and the fuzzer share it. In a text, {@code $} stands for the key or its stand-in.
 */
final class KeyChecks {
  static final List<String> SEEDS =
      List.of(
          "/public/a%2Fb/c.txt",
          "/public/%2e%2e/secret",
          "Bearer $",
          "Token token=\"$\"",
          Base64.getEncoder().encodeToString("a:b".getBytes(ISO_8859_1)),
          "\u0081\u0005hello\u0001\u0003dum\u0089\u0000\u0080\u0015my-real-value-0123456",
          "\u0082~\u0000\u0018$",
          "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n");

  private static final String VALUE = "dummy-real-value-0123456";
  private static final String STAND_IN = "standIn01234567890123456";
  private static final Scrubber SCRUBBER =
      new Scrubber(Map.of(VALUE, STAND_IN, "second/value", "x"));
  private static final RequestRule RULE = RequestRule.parse("GET a.test/public/**");
  private static final List<BoundaryKey> KEYS =
      List.of(new BoundaryKey("KEY", STAND_IN, List.of(), List.of(), VALUE, () -> VALUE));

  private KeyChecks() {}

  /** Returns how many of the parsers accepted it. {@code step} is the size of its pieces. */
  static int check(String text, int step) {
    String echo = text.replace("$", VALUE);
    scrubsInPiecesAsInOne(echo, step);
    return (matchesOnlyBelowPublic(text) ? 1 : 0)
        + (swapsOnlyTheStandIn(text.replace("$", STAND_IN)) ? 1 : 0)
        + (swapsOnlyTheStandIn(
                "Basic "
                    + Base64.getEncoder()
                        .encodeToString(text.replace("$", STAND_IN).getBytes(ISO_8859_1)))
            ? 1
            : 0)
        + (staysInItsTunnel(text) ? 1 : 0)
        + (keepsFramesAndDropsTheValue(echo, step) ? 1 : 0);
  }

  private static ByteBuf bytes(String text) {
    return Unpooled.wrappedBuffer(text.getBytes(ISO_8859_1));
  }

  private static void scrubsInPiecesAsInOne(String text, int step) {
    ScrubbedStream stream = new ScrubbedStream(() -> SCRUBBER);
    StringBuilder out = new StringBuilder();
    for (int at = 0; at < text.length(); at += step) {
      int end = Math.min(at + step, text.length());
      out.append(
          stream.next(bytes(text.substring(at, end)), end == text.length()).toString(ISO_8859_1));
    }
    assertThat(out.toString())
        .hasSameSizeAs(text)
        .doesNotContain(VALUE, "second/value")
        .isEqualTo(SCRUBBER.scrub(text));
  }

  /** Judged by a server that decodes twice, takes a backslash for a slash and drops parameters. */
  private static boolean matchesOnlyBelowPublic(String path) {
    try {
      if (!RULE.matches("GET", RequestPath.parse(path))) {
        return false;
      }
    } catch (IllegalArgumentException refused) {
      return false;
    }
    String decoded = URLDecoder.decode(URLDecoder.decode(path, ISO_8859_1), ISO_8859_1);
    String plain = decoded.replace('\\', '/').replaceAll(";[^/]*", "").replaceAll("[^ -~]", "x");
    assertThat(Path.of(plain).normalize().startsWith("/public")).as(path).isTrue();
    return true;
  }

  private static boolean swapsOnlyTheStandIn(String header) {
    Optional<Credential> credential = Credential.read(header, KEYS);
    credential.ifPresent(
        found -> {
          assertThat(found.keys).isEqualTo(KEYS);
          assertThat(found.with(Map.of(STAND_IN, VALUE)))
              .isNotEqualTo(found.with(Map.of()))
              .hasSameSizeAs(found.with(Map.of()));
        });
    return credential.isPresent();
  }

  private static boolean staysInItsTunnel(String text) {
    try {
      Request request = new RequestReader(Endpoint.parse("a.test:443")).readHead(bytes(text));
      if (request != null) {
        assertThat(Heads.request(request, null, true))
            .containsPattern("^\\S+ \\S+ HTTP/1.1\r\nHost: a.test\r\n")
            .containsOnlyOnce("\r\n\r\n");
      }
      return request != null;
    } catch (Failure refused) {
      return false;
    }
  }

  private static boolean keepsFramesAndDropsTheValue(String frames, int step) {
    WebSocketScrubber scrubber = new WebSocketScrubber(() -> SCRUBBER);
    ByteBuf in = Unpooled.buffer();
    ByteBuf out = Unpooled.buffer();
    try {
      for (int at = 0; at < frames.length(); at += step) {
        scrubber.relay(
            in.writeBytes(bytes(frames.substring(at, Math.min(at + step, frames.length())))),
            out::writeBytes);
      }
    } catch (Failure refused) {
      return false;
    }
    List<String> sent = messages(frames);
    assertThat(messages(out.toString(ISO_8859_1)))
        .isEqualTo(sent.stream().map(SCRUBBER::scrub).toList());
    return !sent.isEmpty();
  }

  /** The whole data messages, read apart from the code under test. */
  private static List<String> messages(String frames) {
    List<String> all = new ArrayList<>();
    StringBuilder message = new StringBuilder();
    for (int at = 0; at + 2 <= frames.length(); ) {
      int first = frames.charAt(at++);
      long length = frames.charAt(at++);
      int extra = length == 126 ? 2 : length == 127 ? 8 : 0;
      for (length = extra > 0 ? 0 : length; extra > 0 && at < frames.length(); extra--) {
        length = length << 8 | frames.charAt(at++);
      }
      if (extra > 0 || length > frames.length() - at) {
        break;
      }
      if ((first & 8) == 0) {
        message.append(frames, at, at + (int) length);
        if (first >= 0x80) {
          all.add(message.toString());
          message.setLength(0);
        }
      }
      at += (int) length;
    }
    return all;
  }
}
