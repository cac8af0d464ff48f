package dev.fence4j.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The launcher on scripts that are written by hand, with no wrapper between its two sides. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "The launcher is a Linux program")
@Timeout(60)
class ScriptTest {
  private static final String START = "descriptors control control ";
  private static final String TOUCH = "broker command exec touch ran ";

  @TempDir Path folder;
  private String launcher;
  private ServerSocketChannel control;

  @BeforeEach
  void listen() throws IOException {
    folder = folder.toRealPath();
    launcher = Launcher.extractTo(folder).toString();
    control = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    control.bind(UnixDomainSocketAddress.of(folder.resolve("control")));
  }

  @AfterEach
  void closeControl() throws IOException {
    control.close();
  }

  /** Each space ends a word, and @ stands for the test's folder. */
  private void write(String words) throws IOException {
    String script = words.replace(' ', '\0').replace("@", folder.toString());
    Files.writeString(folder.resolve("script"), script);
  }

  private Process start(String... arguments) throws IOException {
    List<String> argv = new ArrayList<>(List.of(arguments));
    argv.add(0, launcher);
    return new ProcessBuilder(argv).directory(folder.toFile()).start();
  }

  private Process run(String words, String... route) throws IOException {
    write(words);
    List<String> arguments = new ArrayList<>(List.of("outside", "script", launcher, "inside"));
    arguments.addAll(List.of(route));
    return start(arguments.toArray(String[]::new));
  }

  private void assertRefused(Process process, String reason) throws Exception {
    assertThat(new String(process.getErrorStream().readAllBytes(), UTF_8)).contains(reason);
    assertThat(process.waitFor()).isEqualTo(125);
    assertThat(folder.resolve("ran")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({
    "'mount verify restrict later-directive command exec touch ran ', unknown directive",
    "'mount verify seal /absent restrict broker command exec touch ran ', unknown directive",
    "'mount restrict verify command exec touch ran ', unknown directive",
    "'mount verify restrict broker command command exec touch ran ', unknown directive",
    "'exec touch ran ', unknown directive",
    "'mount verify restrict broker command exec touch ran', cut short",
    "'mount verify restrict broker command env A=b ', a word is missing",
    "'mount verify restrict broker command exec ', a word is missing",
    "'mount verify restrict allow-entries / 4 4 99 broker command exec touch ran ', a word is"
        + " missing",
    "'mount verify restrict landlock x 0 0 broker command exec touch ran ', not a number",
    "'mount verify restrict seccomp 06 broker command exec touch ran ', seccomp program",
    "'mount verify restrict seccomp ffffffffffffffff broker command exec touch ran ', cannot apply",
    "'mount verify restrict allow / 2 broker command exec touch ran ', Landlock rule",
    "'mount verify restrict broker command directory absent exec touch ran ', cannot enter",
    "'mount pin-link @ verify restrict broker command exec touch ran ', fence-launcher:",
    "'mount verify bound @ restrict broker command exec touch ran ', does not suit the route",
    "'mount verify covered @ hidden restrict broker command exec touch ran ', does not suit the"
        + " route",
    "'via-inheritance mount verify same @ @ restrict broker command exec touch ran ', does not"
        + " suit",
    "'via-inheritance mount verify bound @ restrict broker command exec touch ran ', changed while"
  })
  void aScriptThatItCannotCarryOutInFullRunsNothing(String script, String reason) throws Exception {
    assertRefused(run(START + script), reason);
  }

  @Test
  void aScriptMustStartWithItsDescriptors() throws Exception {
    assertRefused(run(TOUCH), "does not start with its descriptors");
  }

  @Test
  void aScriptMustNameAControlSocket() throws Exception {
    assertRefused(run("descriptors mount verify restrict " + TOUCH), "no control socket");
  }

  @Test
  void aWholeScriptRunsOnceAndLeavesNoSecretOnDisk() throws Exception {
    assertThat(run(START + "mount verify restrict " + TOUCH).waitFor()).isZero();
    assertThat(folder.resolve("script")).doesNotExist();
    Files.delete(folder.resolve("ran"));
    assertRefused(start("outside", "script", launcher, "inside"), "already spawned");
  }

  @Test
  void operandsAndArgumentsAreNeverTakenForSections() throws Exception {
    String directives = "mount verify restrict allow-entries /absent 4 4 1 command ";
    Process process = run(START + directives + "broker command exec echo mount exec command ");
    assertThat(process.getInputStream()).hasContent("mount exec command");
  }

  @Test
  void aWrapperThatMadeNoMountNamespaceIsRefused() throws Exception {
    String script = START + "via-channel mount verify restrict " + TOUCH;
    Process process = run(script, "via-channel");
    assertThat(process.getErrorStream()).asString(UTF_8).contains("shares the host's mounts");
    // Either the guard's exit or that of inside is seen first.
    assertThat(process.waitFor()).isIn(125, 137);
    assertThat(folder.resolve("ran")).doesNotExist();
  }

  private Process runViaSocket(String checks) throws IOException {
    String script =
        "via-socket link mount verify " + checks + "restrict broker command under-init ";
    return run(START + script + "exec touch ran ", "via-socket", "link");
  }

  @Test
  void aContainerGetsItsDescriptorsOnceItsMountsAreVerified() throws Exception {
    Process process = runViaSocket("same @ @ covered-if-present @/absent hidden ");
    assertThat(process.waitFor()).isZero();
    assertThat(folder.resolve("ran")).exists();
    assertThat(folder.resolve("link")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({
    "'same @ / '",
    "'covered @/absent hidden '",
    "'covered-if-present @/control hidden '"
  })
  void aContainerWithAWrongMountRunsNothing(String check) throws Exception {
    assertRefused(runViaSocket(check), "changed while it was being mounted");
  }

  @Test
  void withNoOutsideItReportsTheStartInAFile() throws Exception {
    write("descriptors mount verify restrict broker command under-init exec touch ran ");
    Path report = Files.createFile(folder.resolve("report"));
    assertThat(start("inside", "via-files", "report", "script").waitFor()).isZero();
    assertThat(report).content().matches("\0\nreaped exited \\d+ \\d+\n");
    assertThat(folder.resolve("ran")).exists();
  }

  @ParameterizedTest
  @CsvSource({"other", "outside script", "inside via-socket", "inside other", "dial 127.0.0.1"})
  void wrongArgumentsGetTheUsage(String arguments) throws Exception {
    assertRefused(start(arguments.split(" ", -1)), "usage");
  }
}
