package dev.fence4j.seatbelt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Watching;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What only this backend has, on the real mechanism. */
@EnabledOnOs(value = OS.MAC, disabledReason = "Seatbelt and its log need macOS")
class OnAMacTest {
  @TempDir Path folder;

  private Outcome run(Seatbelt.Builder backend, Policy.Builder policy, String... argv)
      throws Exception {
    try (Sandbox sandbox = Sandbox.builder().backend(backend.build()).build()) {
      return sandbox.run(policy.build(), Command.of(argv).withDirectory(folder));
    }
  }

  @ParameterizedTest
  @EnumSource(Mode.class)
  void theLogReportsAWriteOutsideTheGrants(Mode mode) throws Exception {
    Path file = folder.toRealPath().resolve("file");
    Outcome outcome = run(Seatbelt.builder(), Policy.builder().mode(mode), "touch", "file");
    assertThat(Files.exists(file)).isEqualTo(mode == Mode.MONITOR);
    StandIns.need(
        outcome.watching().status() != Watching.Status.UNAVAILABLE,
        "a log stream: " + outcome.watching());
    assertThat(mode == Mode.MONITOR ? outcome.activity() : outcome.refusals())
        .filteredOn(event -> event.source() == Event.Source.KERNEL)
        .filteredOn(event -> event.verdict() != Event.Verdict.ALLOWED)
        .extracting(Event::target)
        .contains(file.toString());
  }

  @Test
  void aRegexDenyHoldsForItsMatchesAlone() throws Exception {
    Seatbelt.Builder backend = Seatbelt.builder().denyWriteMatching("^/.*\\.(pem|key)$");
    run(backend, Policy.builder().allowWrite(folder.toRealPath()), "touch", "a.pem", "a.txt");
    assertThat(folder.toFile().list()).containsExactly("a.txt");
  }

  @Test
  void aDenyHoldsInAnotherCase() throws Exception {
    Path real = folder.toRealPath();
    Policy.Builder policy = Policy.builder().allowWrite(real).denyWrite(real.resolve("denied"));
    run(Seatbelt.builder(), policy, "touch", "DENIED", "free");
    assertThat(folder.resolve("denied")).doesNotExist();
    assertThat(folder.resolve("free")).exists();
  }

  @Test
  void theOptionsCompileAndOwnServersWork() throws Exception {
    String servers =
        """
        use IO::Socket;
        $tcp = IO::Socket::INET->new(Listen => 1, LocalAddr => '127.0.0.1') or die $!;
        IO::Socket::INET->new('127.0.0.1:' . $tcp->sockport) or die $!;
        $unix = IO::Socket::UNIX->new(Listen => 1, Local => "$ENV{TMPDIR}/s") or die $!;
        IO::Socket::UNIX->new("$ENV{TMPDIR}/s") or die $!;
        """;
    Seatbelt.Builder backend = Seatbelt.builder().allowLocalServers().allowKeychain();
    Outcome outcome = run(backend, Policy.builder(), "/usr/bin/perl", "-e", servers);
    assertThat(outcome.exitCode()).as(outcome.stderr()).isZero();
    assertThat(run(Seatbelt.builder(), Policy.builder(), "/usr/bin/perl", "-e", servers).exitCode())
        .isNotZero();
  }

  @Test
  void applesToolsPoolsAndNewTerminalsWorkWithConfinedReads() throws Exception {
    String script =
        """
        import concurrent.futures, os, subprocess
        main, child = os.openpty()
        os.write(child, b"x")
        assert os.read(main, 1) == b"x"
        concurrent.futures.ProcessPoolExecutor(1).shutdown()
        subprocess.run(["/usr/bin/git", "--version"], check=True)
        """;
    Policy.Builder policy = Policy.builder().confineReads().allowRead(folder.toRealPath());
    Outcome outcome = run(Seatbelt.builder(), policy, "/usr/bin/python3", "-c", script);
    assertThat(outcome.exitCode()).as(outcome.stderr()).isZero();
    assertThat(outcome.stderr()).doesNotContain("xcrun_db");
  }
}
