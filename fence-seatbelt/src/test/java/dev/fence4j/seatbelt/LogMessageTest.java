package dev.fence4j.seatbelt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Event;
import dev.fence4j.shaded.jackson.databind.node.JsonNodeFactory;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The shapes are those that Macs are reported to log; the values are invented. */
class LogMessageTest {
  private static final String KERNEL_IMAGE =
      "/System/Library/Extensions/Sandbox.kext/Contents/MacOS/Sandbox";
  private static final String DENIAL = "Sandbox: cat(501) deny(1) file-read-data /a";

  static String entry(String message) {
    return entry(message, 0, KERNEL_IMAGE);
  }

  static String entry(String message, int process, String sender) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("timestamp", "2026-10-01 13:26:44.249120+0200")
        .put("processID", process)
        .put("senderImagePath", sender)
        .put("eventMessage", message)
        .toString();
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Sandbox: cat(501) deny(1) file-read-data /Users/ann/.ssh/id_ed25519 | refused read /Users/ann/.ssh/id_ed25519 by cat
          Sandbox: touch(502) deny(1) file-write-create /Users/ann/My Notes/a (1).txt | refused write /Users/ann/My Notes/a (1).txt by touch
          Sandbox: mv(503) deny(1) file-write-unlink /Users/ann/app/.git | refused write /Users/ann/app/.git by mv
          Sandbox: claude 2.1.144(504) deny(1) file-read-metadata /Users/ann/.aws | refused read /Users/ann/.aws by claude 2.1.144
          Sandbox: Helper (GPU)(504) deny(1) file-read-data /a(7) allow b | refused read /a(7) allow b by Helper (GPU)
          Sandbox: curl(505) deny(1) network-outbound remote:*:443 | refused connect *:443 by curl
          Sandbox: node(506) deny(1) network-bind local:*:3000 | refused network-bind local:*:3000 by node
          Sandbox: nc(507) deny(1) network-outbound /private/tmp/agent | refused socket /private/tmp/agent by nc
          Sandbox: go(508) deny(1) mach-lookup com.apple.trustd.agent | refused mach-lookup com.apple.trustd.agent by go
          Sandbox: cat(510) allow file-read-data /private/etc/hosts | allowed read /private/etc/hosts by cat
          Sandbox: sh(511) allow process-fork | allowed process-fork  by sh
          Sandbox: sh(511) allow process-exec* /bin/cat | allowed read /bin/cat by sh
          Sandbox: zsh(512) allow file-ioctl path:/dev/ttys003 ioctl-command:(_IO "t" 19) | allowed file-ioctl /dev/ttys003 by zsh
          1 duplicate report for Sandbox: cat(510) allow file-read-data /bin/cat | allowed read /bin/cat by cat
          3 duplicate reports for Sandbox: git(513) deny(1) file-read-data /Users/ann/.netrc | refused read /Users/ann/.netrc by git, 3 times
          Sandbox: nc(507) deny(1) network-outbound /private/var/run/mDNSResponder | noise
          Sandbox: bash(509) deny(1) sysctl-read kern.iossupportversion | noise
          Sandbox: bash(509) deny(1) mach-lookup com.apple.diagnosticd | noise
          Sandbox: bash(509) deny(1) mach-lookup com.apple.analyticsd | noise
          Sandbox: bash(509) deny(1) file-write-data /dev/dtracehelper | noise
          Sandbox: bash(509) deny(1) file-read-data /Users/ann/.CFUserTextEncoding | noise
          """)
  void everyShapeParsesWithAndWithoutATag(String message, String expected) {
    for (String line : List.of(entry(message + "\nTAG"), entry(message))) {
      LogMessage parsed = LogMessage.parse(line).orElseThrow();
      Event.Verdict verdict = parsed.denied() ? Event.Verdict.REFUSED : Event.Verdict.ALLOWED;
      assertThat(LogEvents.event(parsed, verdict).map(Event::toString).orElse("noise [KERNEL]"))
          .isEqualTo(expected + " [KERNEL]");
    }
  }

  @Test
  void onlyTheLastLineIsTheTag() {
    LogMessage parsed = LogMessage.parse(entry(DENIAL + "\nFORGED\nb\nTAG")).orElseThrow();
    assertThat(parsed.tag()).isEqualTo("TAG");
    assertThat(parsed.target()).isEqualTo("/a\nFORGED\nb");
    assertThat(parsed.time()).isEqualTo(Instant.parse("2026-10-01T11:26:44.249120Z"));
  }

  @Test
  void onlyTheKernelIsBelieved() {
    assertThat(LogMessage.parse(entry(DENIAL))).isPresent();
    assertThat(LogMessage.parse(entry(DENIAL, 501, KERNEL_IMAGE))).isEmpty();
    assertThat(LogMessage.parse(entry(DENIAL, 0, "/kernel"))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "Filtering the log data using \"processID == 0\"",
        "{\"count\":3,\"finished\":1}",
        "{\"processID\":0,\"senderImagePath\":\"/Sandbox\",\"eventMessage\":\"Sandbox: cat(",
        "{\"processID\":0,\"senderImagePath\":\"/Sandbox\",\"eventMessage\":null}",
        "{\"senderImagePath\":\"/Sandbox\",\"eventMessage\":\"" + DENIAL + "\"}",
        "2026-10-01 11:26:44.249 E  logger[501:d31a6f5] (Sandbox) " + DENIAL,
        DENIAL
      })
  void otherLinesAreSkipped(String line) {
    assertThat(LogMessage.parse(line)).isEmpty();
  }
}
